#pragma once

#include <set>

#include "import/model_import.h"

namespace aclbench {

/// What became of one node of the file, or of a function or a branch that it calls.
struct NodeOutcome {
    SourceNode source;
    /// Why it has no translation. Empty if it has one.
    std::string refusal = {};
    /// The refusal only follows from that of an earlier node.
    bool follows_another = false;
    /// Its outputs depend on the values of the model's inputs.
    bool varies = true;
    /// The nodes of the graph that it became.
    size_t begin = 0;
    size_t end = 0;
};

struct ReadModel {
    Graph graph;
    std::vector<NodeOutcome> outcomes = {};
    std::set<std::string> unknown_operators = {};
    std::set<std::string> unknown_types = {};
    std::vector<std::string> remarks = {};
};

enum class ReadPurpose {
    run,
    /// No values of inputs and no weights are needed, and the shapes that the model declares bridge refused nodes.
    list_cases,
};

/// Translates every node that it can. Throws InputError for what is wrong with the file as a whole.
ReadModel read_model(const ModelRequest& request, const Catalogue& catalogue, ReadPurpose purpose);

}  // namespace aclbench

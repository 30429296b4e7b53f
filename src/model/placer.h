#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/rewriter.h"
#include "session/case_runner.h"
#include "sweep/pinned_keys.h"

namespace aclbench {

/// One `--assign`.
class AssignRule {
public:
    /// Throws InputError if the pattern is no regular expression.
    AssignRule(std::string pattern, std::vector<size_t> targets);

    const std::string& pattern() const { return pattern_; }
    const std::vector<size_t>& targets() const { return targets_; }
    /// Whether it is found in a name or a type of the node's sources, or in the name of its operator.
    bool matches(const Node& node) const;

private:
    std::string pattern_;
    std::vector<size_t> targets_;
    std::function<bool(const std::string&)> finds_in_;
};

/// The options that decide which backend gets a node, and what case the node is.
struct PlacementRules {
    /// Indices of targets, in order.
    std::vector<size_t> fallbacks;
    std::vector<AssignRule> assignments;
    /// Each is `KEY=YAML`.
    std::vector<std::string> overrides;
    /// Gives an offered outcome its tuned parameters. It may be empty.
    std::function<void(CaseRunner&, const Case&, Outcome&)> tuner;
    /// See Baseline::is_control.
    bool is_control = false;
};

/// Throws InputError for a `--set` of a key that the model decides.
void require_settable(const std::vector<std::string>& overrides);

/// A node on a backend.
struct NodePlacement {
    Case checked;
    /// As `validate` gave it. If every backend refuses the node, it is the first one's, with all the reasons.
    Outcome outcome;
    /// With the padding and the formats that the kernel asks for.
    Problem problem;
    Requirements needs;
    /// With no `--set`, so their memory orders are those of the graph's tensors.
    std::vector<TensorDesc> plain_tensors = {};

    bool is_refused() const { return outcome.verdict.status == CaseStatus::unsupported; }
};

/// Finds each node's backend, for one backend under test.
class Placer {
public:
    /// The runner and the rules must outlive it.
    Placer(CaseRunner& runner, const PlacementRules& rules, size_t under_test)
        : runner_(runner), rules_(rules), under_test_(under_test) {}

    /// See Preference.
    int preference(const Graph& graph, const Node& node);
    NodePlacement place(const Graph& graph, const Node& node);
    /// Gives the node's tensors these paddings, unless its backend refuses them.
    void pad(const Graph& graph, const Node& node, const std::vector<Padding>& paddings, NodePlacement& placed);

private:
    struct Candidate {
        size_t target = 0;
        int preference = 0;
    };

    std::vector<Candidate> candidates_for(const Node& node) const;
    Value settings_for(const Graph& graph, const Node& node);
    Case case_of(const Graph& graph, const Node& node, const Value& settings) const;
    const Outcome& offer(size_t target, const Case& checked);
    const NodePlacement& configure(size_t target, const Case& checked);

    CaseRunner& runner_;
    const PlacementRules& rules_;
    size_t under_test_;
    std::map<std::string, PinnedKeys> pins_by_operator_;
    // By target and case id. A model repeats most of its cases.
    std::map<std::pair<size_t, uint64_t>, Outcome> offers_;
    std::map<std::pair<size_t, uint64_t>, NodePlacement> placements_;
};

}  // namespace aclbench

#include "import/model_import.h"

#include <algorithm>

#include "base/text.h"
#include "import/reader/model_reader.h"

namespace aclbench {
namespace {

void list_unknown(const std::set<std::string>& names, const char* noun, std::vector<std::string>& faults) {
    if (!names.empty()) {
        faults.push_back(fmt::format("aclbench does not know the {}{} {}", noun, names.size() > 1 ? "s" : "",
                                     join(std::vector(names.begin(), names.end()))));
    }
}

/// A line for each type of node and reason, which names the first such node.
void list_refused(const std::vector<NodeOutcome>& outcomes, std::vector<std::string>& faults) {
    std::set<std::pair<std::string, std::string>> listed;
    for (const NodeOutcome& outcome : outcomes) {
        if (!outcome.refusal.empty() && !outcome.follows_another &&
            listed.emplace(outcome.source.type, outcome.refusal).second) {
            faults.push_back(
                fmt::format("the node '{}' ({}): {}", outcome.source.name, outcome.source.type, outcome.refusal));
        }
    }
}

}  // namespace

Graph import_model(const ModelRequest& request, const Catalogue& catalogue) {
    ReadModel read = read_model(request, catalogue, ReadPurpose::run);
    std::vector<std::string> faults;
    list_unknown(read.unknown_operators, "operator", faults);
    list_unknown(read.unknown_types, "type", faults);
    list_refused(read.outcomes, faults);
    if (faults.empty() && read.graph.outputs().empty()) {
        faults.emplace_back("it has no outputs");
    }
    if (!faults.empty()) {
        // A model's names may hold any bytes, and these go to a terminal.
        for (std::string& fault : faults) {
            std::ranges::replace_if(
                fault, [](unsigned char byte) { return byte < ' '; }, '?');
        }
        throw InputError(fmt::format("{}: {}", request.path, join(faults, "\n  ")));
    }
    return std::move(read.graph);
}

}  // namespace aclbench

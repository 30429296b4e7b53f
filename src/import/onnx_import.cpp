// A model's nodes as the cases of a sweep.

#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "import/imported_sweep.h"
#include "import/reader/model_reader.h"

namespace aclbench {
namespace {

std::vector<Value> cases_of(const Graph& graph, const NodeOutcome& outcome) {
    std::vector<Value> cases;
    for (size_t index = outcome.begin; index < outcome.end; ++index) {
        if (const Node& node = graph.nodes()[index]; graph.varies(node)) {
            // With the model's own scales, no two layers would be equal.
            cases.emplace_back(graph.case_of(node).mapping).erase("quant");
        }
    }
    return cases;
}

void add_outcome(const Graph& graph, const NodeOutcome& outcome, ImportedSweep& sweep) {
    require(outcome.varies, "it computes weights or shapes ahead of a run");
    require(outcome.refusal.empty(), "{}", outcome.refusal);
    const std::vector<Value> cases = cases_of(graph, outcome);
    require(!cases.empty(), "it computes nothing");
    sweep.add(outcome.source.type, outcome.source.name, cases);
}

}  // namespace

ImportedSweep import_onnx(const std::string& path, const std::vector<std::string>& dimensions,
                          const Catalogue& catalogue) {
    const ReadModel read = read_model({path, dimensions}, catalogue, ReadPurpose::list_cases);
    ImportedSweep sweep(catalogue, "node");
    for (const std::string& remark : read.remarks) {
        sweep.remark(remark);
    }
    for (const NodeOutcome& outcome : read.outcomes) {
        const Status added = verdict_of([&] { add_outcome(read.graph, outcome, sweep); });
        if (!added.ok() && outcome.source.type != "Constant") {
            sweep.leave_out(outcome.source.type, added.reason());
        }
    }
    return sweep;
}

bool looks_like_onnx(const std::string& path) {
    constexpr int ir_version_tag = 8;
    std::error_code ignored;
    return lowercase(path).ends_with(".onnx") ||
           (std::filesystem::is_regular_file(path, ignored) && std::ifstream(path).peek() == ir_version_tag);
}

}  // namespace aclbench

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/model_records.h"
#include "results/results_file.h"

namespace aclbench {

struct ModelSettings {
    /// The first so many targets are under test, the baseline's among them. The others only take nodes from them.
    size_t columns = 0;
    Baseline baseline;
    PlacementRules rules;
    /// Empty runs the nodes as they stand.
    Passes passes;
    CheckSettings checks;
    TimingSettings timing;
    /// For the expected outputs.
    std::optional<Tolerance> tolerance;
    /// Where the results go.
    std::string folder;
};

/// A model with one set of inputs.
struct ModelJob {
    std::string name;
    Graph graph;
    /// By the output's index: the file's path, and its items.
    std::map<size_t, std::pair<std::string, Items>> expected = {};
    bool is_timed = true;
    /// Empty for nowhere.
    std::string outputs_folder = {};
};

/// Takes a model through every backend under test. Its functions throw InputError and Interrupted.
class ModelRun {
public:
    /// The arguments must outlive it.
    ModelRun(const std::vector<Target>& targets, const ModelSettings& settings, const ModelJob& job);

    /// Checks and times. What is known is appended even if it throws.
    void run(ModelRecorder& recorder, ResultsWriter& writer);

private:
    void check(ModelColumn& column);
    void save_outputs(const ModelColumn& column);

    const std::vector<Target>& targets_;
    const ModelSettings& settings_;
    const ModelJob& job_;
    std::optional<CaseRunner> runner_;
    std::vector<ModelColumn> columns_;
};

}  // namespace aclbench

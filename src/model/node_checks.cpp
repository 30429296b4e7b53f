#include "model/node_checks.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>

#include "base/random.h"
#include "base/text.h"
#include "check/case_data.h"
#include "model/model_worker.h"
#include "results/results_file.h"
#include "session/progress.h"
#include "tensor/npy.h"

namespace aclbench {
namespace {

/// A faulty kernel may fail hundreds of nodes, whose inputs would fill the disk.
constexpr int most_nodes_saved = 10;

class NodeChecker {
public:
    NodeChecker(const PlacedModel& model, CaseRunner& runner, std::string folder, ModelResult& result)
        : model_(model),
          graph_(model.graph),
          runner_(runner),
          folder_(std::move(folder)),
          result_(result),
          worker_(model, runner.executor()),
          readers_left_(graph_.use_counts()) {}

    void run() {
        Progress progress("check");
        const std::vector<PlanStep>& steps = model_.plan().steps;
        for (size_t step = 0; step < steps.size(); ++step) {
            if (steps[step].kind == PlanStep::Kind::node) {
                check_node(step);
            } else {
                check_copy(step);
            }
            progress.show(static_cast<double>(step + 1) / static_cast<double>(steps.size()),
                          fmt::format("{}/{} nodes, {} failed", result_.nodes.size(), model_.nodes.size(), failures_));
        }
        for (const TensorId output : graph_.outputs()) {
            result_.outputs.push_back(*items_of(output));
        }
        if (const std::optional<Verdict> fault = failure_of([&] { worker_.finish(); }); fault && failures_ == 0) {
            result_.verdict = *fault;
        }
    }

private:
    SharedItems items_of(TensorId id) const {
        const auto found = computed_.find(graph_.storage_of(id));
        return found != computed_.end() ? found->second : graph_.evaluate(id);
    }

    /// After a failure the worker's memory cannot be trusted, so it is replaced.
    std::optional<Verdict> failure_of(const std::function<void()>& action) {
        std::optional<Verdict> failure = verdict_on_model_worker(action);
        if (failure) {
            worker_.restart();
        }
        return failure;
    }

    void check_copy(size_t step) {
        const PlanStep& planned = model_.plan().steps[step];
        const TensorId tensor = model_.plan().slots[planned.inputs[0]].tensor;
        const std::optional<Verdict> fault = failure_of([&] {
            const SharedItems items = items_of(tensor);
            if (!worker_.holds(planned.inputs[0])) {
                worker_.write(planned.inputs[0], *items);
            }
            worker_.run_once(step);
            require(worker_.read(planned.outputs[0]) == *items, "the copy differs from the tensor");
        });
        if (fault && !is_failure(result_.verdict.status)) {
            result_.verdict = *fault;
            result_.verdict.detail.insert(0, fmt::format("copying {} failed: ", graph_.tensor(tensor).name));
        }
    }

    /// Gives the outputs in the graph's order of items, unless the outcome turns into a failure.
    std::vector<Items> run_in_model(size_t step, const Case& checked, const std::vector<SharedItems>& inputs,
                                    Outcome& outcome) {
        const PlanStep& planned = model_.plan().steps[step];
        std::vector<Items> outputs;
        std::optional<Verdict> fault = failure_of([&] {
            for (size_t index = 0; index < inputs.size(); ++index) {
                if (!worker_.holds(planned.inputs[index])) {
                    worker_.write(planned.inputs[index], *inputs[index]);
                }
            }
            worker_.run_once(step);
            for (const size_t slot : planned.outputs) {
                outputs.push_back(worker_.read(slot));
            }
        });
        if (!fault) {
            fault = compare_with_reference(checked, model_.nodes[planned.node], outcome, outputs);
        }
        if (fault) {
            worker_.restart();
            fault->detail +=
                "; the node passes alone, and failed on the buffers that it shares with the model's others";
            fault->tensors = std::move(outcome.verdict.tensors);
            fault->liberties = outcome.verdict.liberties;
            outcome.verdict = std::move(*fault);
        }
        return outputs;
    }

    std::optional<Verdict> compare_with_reference(const Case& checked, const NodePlacement& placed,
                                                  const Outcome& outcome, const std::vector<Items>& outputs) {
        std::vector<SharedItems> logical;
        std::vector<const std::byte*> starts;
        for (size_t index = 0; index < outputs.size(); ++index) {
            const SharedItems borrowed(SharedItems(), &outputs[index]);
            logical.push_back(in_logical_order(placed.plain_tensors[checked.inputs.size() + index], borrowed));
            starts.push_back(logical.back()->data());
        }
        const std::vector<Comparison> comparisons =
            runner_.executor().compare(checked, starts, Allowance{checked.tolerance, outcome.verdict.liberties});
        for (size_t index = 0; index < comparisons.size(); ++index) {
            const TensorDesc& output = checked.problem.output(index);
            if (const Comparison& found = comparisons[index]; !found.wrong.empty()) {
                return Verdict{CaseStatus::fail, Reason::mismatch,
                               fmt::format("{} of {} wrong, the first at [{}]: expected {}, got {}",
                                           plural(std::ssize(found.wrong), "element"), output.name,
                                           join(coordinates_of(found.wrong.front(), output.shape), ","),
                                           found.first_wrong.expected, found.first_wrong.actual),
                               output.name};
            }
        }
        return std::nullopt;
    }

    Value save_inputs(const Case& checked) {
        const std::filesystem::path folder = std::filesystem::absolute(folder_) / std::to_string(result_.nodes.size());
        create_folder(folder);
        Value files = Value::mapping();
        for (size_t index = 0; index < checked.inputs.size(); ++index) {
            const TensorDesc& tensor = checked.problem.tensors[index];
            const std::string path = folder / (tensor.name + ".npy");
            write_npy(path, tensor, checked.inputs[index].items.value());
            files.set(tensor.name, path);
        }
        return files;
    }

    void check_node(size_t step) {
        const size_t index = model_.plan().steps[step].node;
        const Node& node = graph_.nodes()[index];
        const NodePlacement& placed = model_.nodes[index];
        Case checked = placed.checked;
        // The executor caches a case's data under these two ids, so each node needs ids of its own.
        static std::atomic<uint64_t> nodes_checked = 0;
        checked.logical_id = hash_combine(checked.logical_id, ++nodes_checked);
        checked.id = hash_combine(checked.id, checked.logical_id);
        std::vector<SharedItems> inputs;
        std::vector<SharedItems> logical;
        for (size_t input = 0; input < node.inputs.size(); ++input) {
            inputs.push_back(items_of(node.inputs[input]));
            logical.push_back(in_logical_order(placed.plain_tensors[input], inputs.back()));
            checked.inputs[input].items = logical.back()->data();
        }

        ModelResult::CheckedNode made{placed.outcome};
        Verdict& verdict = made.outcome.verdict;
        runner_.check(checked, made.outcome);
        if (verdict.status == CaseStatus::skipped && !verdict.tensors.empty()) {
            // The model's values can make a pass meaningless, as when large terms cancel. So use generated data.
            made.outcome = placed.outcome;
            runner_.check(placed.checked, made.outcome);
        }
        std::vector<Items> outputs;
        if (verdict.status == CaseStatus::pass) {
            outputs = run_in_model(step, checked, inputs, made.outcome);
        }
        if (verdict.status != CaseStatus::pass) {
            // Later nodes get right values, so that they are not judged on garbage.
            outputs = reference_outputs(graph_.case_of(node), logical);
        }
        if (is_failure(verdict.status) && ++failures_ <= most_nodes_saved) {
            made.data = save_inputs(checked);
        }
        result_.nodes.push_back(std::move(made));

        for (size_t output = 0; output < outputs.size(); ++output) {
            if (readers_left_[node.outputs[output]] > 0) {
                computed_[node.outputs[output]] = std::make_shared<const Items>(std::move(outputs[output]));
            }
        }
        for (const TensorId input : node.inputs) {
            if (const TensorId storage = graph_.storage_of(input); --readers_left_[storage] == 0) {
                computed_.erase(storage);
            }
        }
    }

    const PlacedModel& model_;
    const Graph& graph_;
    CaseRunner& runner_;
    std::string folder_;
    ModelResult& result_;
    ModelWorker worker_;
    std::vector<int64_t> readers_left_;
    /// What the nodes wrote, for as long as another still reads it.
    std::map<TensorId, SharedItems> computed_;
    int failures_ = 0;
};

}  // namespace

bool ModelResult::all_passed() const {
    return verdict.status == CaseStatus::pass && std::ranges::all_of(nodes, [](const CheckedNode& node) {
               return node.outcome.verdict.status == CaseStatus::pass;
           });
}

void check_nodes(const PlacedModel& model, CaseRunner& runner, const std::string& folder, ModelResult& result) {
    NodeChecker(model, runner, folder, result).run();
}

}  // namespace aclbench

#pragma once

#include <memory>
#include <vector>

#include "model/placed_model.h"
#include "worker/worker_process.h"

namespace aclbench {

/// The supervisor's end of the worker that runs a whole model. Its functions throw as WorkerProcess::ask does, and
/// InputError if a device has no room for the model.
class ModelWorker {
public:
    /// Both must outlive it. The process starts with the first request.
    ModelWorker(const PlacedModel& model, const Executor& executor);

    /// Ends the process. The next request starts another, whose slots are all empty.
    void restart();
    /// Lets the backends release what they set up, and ends the process.
    void finish();

    bool holds(size_t slot) const { return is_filled_[slot]; }
    void write(size_t slot, const Items& items);
    Items read(size_t slot);
    /// Configures, runs and frees one step. Its inputs must be held.
    void run_once(size_t step);
    /// Writes every weight and input, and configures every step.
    void bind_all();
    /// Runs one inference on poisoned buffers, after `bind_all`.
    std::vector<Items> infer_outputs();

    template <class... Parts>
    Wire ask(ModelAction action, const Parts&... parts) {
        return send(Wire::of(Request::model, action, parts...), whole_limits_);
    }

private:
    Wire send(const Wire& request, const CallLimits& limits);
    void ask_step(ModelAction action, size_t step);

    const PlacedModel& model_;
    const Executor& executor_;
    SharedMemory block_;
    std::unique_ptr<WorkerProcess> process_;
    std::vector<bool> is_filled_;
    std::vector<CallLimits> node_limits_;
    /// A device may put off all its work until the end of an inference.
    CallLimits whole_limits_;
};

/// Runs requests to a ModelWorker, and gives the verdict that a crash, a hang or an error in them earns. `step` gets
/// the step at which the worker was lost, if it was.
std::optional<Verdict> verdict_on_model_worker(const std::function<void()>& requests, int64_t* step = nullptr);

}  // namespace aclbench

#pragma once

#include "device/devices.h"
#include "graph/plan.h"
#include "worker/protocol.h"

namespace aclbench {

/// Follows Request::model. One worker runs a whole model, with all of its backends, so tensors stay where they are
/// written. What follows the request, and the reply:
enum class ModelAction : uint8_t {
    load,     ///< LoadedModel -> nothing. No backend is set up before a step needs it.
    write,    ///< slot -> nothing. The items are in the shared block.
    read,     ///< slot -> Items
    bind,     ///< step -> nothing. Configures and prepares, so its constants must have been written.
    run,      ///< step -> nothing. Waits for the device.
    unbind,   ///< step -> nothing. Frees its kernel and the constants that are its alone.
    infer,    ///< SampleRequest, processor or -1 -> nanoseconds of one inference for each sample
    profile,  ///< nothing -> nanoseconds for each step of one inference
    poison,   ///< nothing -> nothing. Overwrites the shared buffers.
    held,     ///< nothing -> the bytes of the constants and the workspaces
    settle,   ///< nothing -> nothing. Waits until the worker's other threads sleep.
};

struct ModelNode {
    /// In LoadedModel::backends.
    size_t backend = 0;
    /// Without data.
    Job job;
    /// An input that the kernel may pack depends on the model's inputs.
    bool prepares_each_time = false;
};

struct ModelBackend {
    BackendSpec spec;
    size_t device = host_device;
};

struct LoadedModel {
    /// Those of the plan, starting with the host.
    std::vector<DeviceAddress> devices;
    std::vector<ModelBackend> backends;
    std::vector<ModelNode> nodes;
    Plan plan;
    /// For copies between layouts.
    int threads = 1;
};

// clang-format off
inline auto fields(Slot& x) { return std::tie(x.desc, x.device, x.is_given, x.has_zero_tail, x.buffer); }
inline auto fields(PlanStep& x) { return std::tie(x.kind, x.node, x.inputs, x.outputs); }
inline auto fields(Plan& x) { return std::tie(x.slots, x.steps, x.buffers); }
inline auto fields(ModelNode& x) { return std::tie(x.backend, x.job, x.prepares_each_time); }
inline auto fields(ModelBackend& x) { return std::tie(x.spec, x.device); }
inline auto fields(LoadedModel& x) { return std::tie(x.devices, x.backends, x.nodes, x.plan, x.threads); }
// clang-format on

}  // namespace aclbench

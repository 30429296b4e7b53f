#pragma once

#include <memory>
#include <vector>

#include "check/configured_kernel.h"
#include "measure/sampling.h"
#include "worker/model_protocol.h"
#include "worker/shared_memory.h"

namespace aclbench {

/// A worker's end of running a model.
class ModelService {
public:
    /// All three must outlive it.
    ModelService(const Catalogue& catalogue, Activity& activity, SharedMemory& data)
        : catalogue_(catalogue), activity_(activity), data_(data) {}

    /// `body` starts with a ModelAction. Returns the whole reply.
    Wire answer(Wire& body);
    void release_backends();

private:
    struct OpenBackend {
        std::unique_ptr<Backend> backend;
        std::optional<WorkerContext> context;
    };

    /// A step with its kernel and its memory. A transfer has neither.
    struct BoundStep {
        std::unique_ptr<Buffer> workspace;
        TensorPack pack;
        std::unique_ptr<ConfiguredKernel> node;
        std::unique_ptr<TensorConversion> conversion;
        std::unique_ptr<Kernel> copy;
        std::vector<Window> copy_windows;
    };

    Device& device(size_t index);
    WorkerContext& context_of(size_t backend);
    Buffer& buffer_of(size_t slot);
    void free_buffer_of(size_t slot);
    void fill(size_t buffer, std::byte value);
    void write(size_t slot);
    Items read(size_t slot);
    void bind_node(const PlanStep& step, BoundStep& bound);
    void bind_copy(const PlanStep& step, BoundStep& bound);
    void unbind(size_t step);
    void launch(size_t step);
    void finish_devices();
    std::vector<double> infer(const SampleRequest& request, int processor);
    std::vector<double> profile();
    int64_t held_bytes() const;

    const Catalogue& catalogue_;
    Activity& activity_;
    SharedMemory& data_;
    Scheduler scheduler_;
    LoadedModel model_;
    // Each of these is made when it is first needed.
    std::vector<std::unique_ptr<Device>> devices_;
    std::vector<OpenBackend> backends_;
    std::vector<std::unique_ptr<Buffer>> buffers_;
    std::vector<BoundStep> steps_;
};

}  // namespace aclbench

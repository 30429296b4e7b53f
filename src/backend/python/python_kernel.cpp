#include "backend/python/python_kernel.h"

#include <dlpack/dlpack.h>

#include <algorithm>

#include "backend/python/interpreter.h"
#include "base/status.h"

namespace aclbench::python {
namespace {

GuardedAllocator* current_allocator = nullptr;

struct ManagedBytes {
    DLManagedTensor tensor;
    int64_t bytes;
    std::shared_ptr<void> owner;
};

void* manage(void* address, int64_t bytes, int cuda_device, std::shared_ptr<void> owner) {
    const DLDevice device = cuda_device < 0 ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, cuda_device};
    const auto deleter = [](DLManagedTensor* self) { delete static_cast<ManagedBytes*>(self->manager_ctx); };
    auto* managed = new ManagedBytes{
        {{address, device, 1, {kDLUInt, 8, 1}, nullptr, nullptr, 0}, nullptr, deleter}, bytes, std::move(owner)};
    managed->tensor.dl_tensor.shape = &managed->bytes;
    managed->tensor.manager_ctx = managed;
    return &managed->tensor;
}

/// A format's inner blocks become further axes. A block type becomes bytes, which run along the innermost axis.
Value describe_view(const PackedTensor& packed) {
    const TensorDesc& tensor = *packed.desc;
    Dims shape = tensor.outer_shape();
    Dims strides = tensor.strides;
    Dims order = tensor.memory_order;
    int64_t offset = tensor.offset;
    int64_t lanes = tensor.items_in_block();
    for (const InnerBlock& block : tensor.inner_blocks) {
        order.push_back(std::ssize(shape));
        shape.push_back(block.size);
        strides.push_back(lanes /= block.size);
    }
    if (is_block_type(tensor.dtype)) {
        std::ranges::for_each(strides, [&](int64_t& stride) { stride *= tensor.item_bytes(); });
        offset *= tensor.item_bytes();
        shape[order.back()] *= tensor.item_bytes();
        strides[order.back()] = 1;
    }
    if (tensor.is_scalar) {
        shape = strides = order = {};
    }
    return Value::mapping({{"name", tensor.name},
                           {"is_output", tensor.role == Role::output},
                           {"dtype", dtype_name(tensor.dtype)},
                           {"shape", shape},
                           {"strides", strides},
                           {"order", order},
                           {"offset", offset},
                           {"address", reinterpret_cast<intptr_t>(packed.buffer)},
                           {"size", tensor.buffer_bytes()}});
}

class PythonKernel final : public AllocatingKernel {
public:
    PythonKernel(const Problem& problem, Requirements requirements, DescribeCall describe_call)
        : requirements_(std::move(requirements)),
          describe_call_(std::move(describe_call)),
          call_(describe_call_(problem)) {}

    ~PythonKernel() override {
        if (!buffers_.empty()) {
            try {
                ask("unbind", Value::mapping({{"call", number()}}));
            } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the case has its verdict already.
            }
        }
    }

    Requirements requirements() const override { return requirements_; }
    void adopt_final(const Problem& problem) override { call_ = describe_call_(problem); }
    void prepare(const TensorPack& pack) override { bind(pack); }
    void use_allocator(GuardedAllocator* allocator) override { current_allocator = allocator; }
    std::vector<std::string> omitted_checks() const override { return omitted_checks_; }

    void run(const TensorPack& pack, const Window& /*window*/, int /*thread*/) const override {
        call(pack, current_allocator != nullptr ? Step::run_with_guarded_allocations : Step::run);
    }
    void run_without_copy(const TensorPack& pack) const override { call(pack, Step::run_without_copy); }
    void copy_results() const override { take_step(number(), Step::copy_results); }

private:
    int64_t number() const { return reinterpret_cast<intptr_t>(this); }

    void bind(const TensorPack& pack) const {
        Value::List views;
        buffers_.clear();
        for (const PackedTensor& tensor : pack.tensors) {
            views.push_back(describe_view(tensor));
            buffers_.push_back(tensor.buffer);
        }
        ask("bind", Value(call_).set("call", number()).set("tensors", std::move(views)));
    }

    void call(const TensorPack& pack, Step step) const {
        if (!std::ranges::equal(pack.tensors, buffers_, {}, &PackedTensor::buffer)) {
            bind(pack);
        }
        if (const Value omitted = take_step(number(), step); omitted.is(Value::Kind::text)) {
            omitted_checks_ = {omitted.text()};
        }
    }

    Requirements requirements_;
    DescribeCall describe_call_;
    Value call_;
    /// The buffers that the Python interpreter has views of.
    mutable std::vector<void*> buffers_;
    mutable std::vector<std::string> omitted_checks_;
};

}  // namespace

std::unique_ptr<AllocatingKernel> make_python_kernel(const Problem& problem, Requirements requirements,
                                                     DescribeCall describe_call) {
    return std::make_unique<PythonKernel>(problem, std::move(requirements), std::move(describe_call));
}

void require_viewable(const TensorDesc& tensor) {
    require(!is_block_type(tensor.dtype) ||
                (tensor.inner_blocks.empty() && tensor.strides[tensor.memory_order.back()] == 1),
            "the blocks of {} do not follow each other, so no array of bytes can stand for them", tensor.name);
}

void* borrow_memory(void* address, int64_t bytes, int cuda_device) {
    return manage(address, bytes, cuda_device, nullptr);
}

void* allocate_guarded_memory(DType dtype, int64_t elements, int cuda_device) {
    const std::shared_ptr<void> memory =
        current_allocator != nullptr ? current_allocator->allocate(dtype, elements) : nullptr;
    return memory ? manage(memory.get(), elements * item_size(dtype), cuda_device, memory) : nullptr;
}

}  // namespace aclbench::python

#pragma once

#include <cstring>
#include <unordered_map>
#include <vector>

#include "onednn/library.h"

namespace adapter::onednn {

using Arguments = std::unordered_map<int, dnnl::memory>;

/// A kernel made of primitives: some that `prepare` executes, and the rest, which each run does.
class Steps final : public Kernel {
public:
    enum class When { prepare, run };

    /// To be made before any primitive is described, since oneDNN plans for the threads that it then sees.
    explicit Steps(const Problem& problem);

    /// A tensor's own memory, wherever a pack has it.
    dnnl::memory view(const Tensor& tensor);
    /// The tensor in the layout `wanted`: its own memory, or else a copy that is made before the steps added next.
    dnnl::memory input(const Tensor& tensor, const Desc& wanted);
    /// Adds a step whose result has the layout `produced`, and then, if that is not the tensor's own, a reorder.
    void add_with_output(const dnnl::primitive_desc_base& primitive, Arguments arguments, const Tensor& tensor,
                         const Desc& produced);
    void add(const dnnl::primitive_desc_base& primitive, Arguments arguments, When when = When::run);
    void add_reorder(const dnnl::memory& from, const dnnl::memory& to, When when = When::run);

    void configure() override;
    void prepare(const Pack& pack) override;
    void run(const Pack& pack) override;

private:
    struct Step {
        dnnl::primitive_desc_base description;
        Arguments arguments;
        When when;
        dnnl::primitive primitive = {};
    };
    struct View {
        Tensor tensor;
        dnnl::memory memory;
    };

    void execute(const Pack& pack, When when);

    int threads_;
    dnnl::stream stream_;
    std::vector<View> views_;
    std::vector<Step> steps_;
};

template <typename T>
dnnl::memory constant(const std::vector<T>& values, DataType type) {
    dnnl::memory memory(vector_of(std::ssize(values), type), engine());
    std::memcpy(memory.get_data_handle(), values.data(), values.size() * sizeof(T));
    return memory;
}

}  // namespace adapter::onednn

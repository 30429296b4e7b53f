#include "op/catalogue.h"
#include "ops/activation/activation.h"
#include "ops/kernels/cpu/map_routines.h"

namespace aclbench::activation {
namespace {

std::unique_ptr<Kernel> configure(const Problem& problem) {
    using enum rowwise::VectorFunction;
    // In the order of Function.
    constexpr std::array functions{clip, clip, leaky_relu, sigmoid, tanh, gelu, hard_swish, swish, gelu_tanh};
    const rowwise::VectorFunction function = functions.at(static_cast<size_t>(function_of(problem)));
    return rowwise::map_kernel(problem, rowwise::vector_function(function, problem, constants_of(problem)));
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

}  // namespace aclbench::activation

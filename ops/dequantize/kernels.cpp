#include "ops/kernels/cpu/map_routines.h"
#include "ops/kernels/opencl/elementwise.h"

namespace aclbench::dequantize {
namespace {

std::unique_ptr<Kernel> configure(const Problem& problem) {
    using enum rowwise::VectorFunction;
    const rowwise::MapRoutine routine = rowwise::vector_routine(problem.flag("has_zero_point") ? dequantize : product);
    return rowwise::map_kernel(problem, {routine}, scaled_walks(problem));
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    return packets::elementwise_plan(request, style, {"dequantize.cl"}, {}, scaled_walks(request.problem));
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(nullptr);
}

}  // namespace aclbench::dequantize

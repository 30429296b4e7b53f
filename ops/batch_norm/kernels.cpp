#include "ops/kernels/cpu/map_routines.h"
#include "ops/kernels/opencl/elementwise.h"

namespace aclbench::batch_norm {
namespace {

MapConstants constants_of(const Problem& problem) {
    return {.parameter = static_cast<float>(problem.params.at("epsilon").real())};
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    const rowwise::MapRoutine routine = rowwise::vector_routine(rowwise::VectorFunction::normalize);
    return rowwise::map_kernel(problem, {routine, constants_of(problem)}, walks_along(problem, 1));
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    return packets::elementwise_plan(request, style, {"batch_norm.cl"}, constants_of(request.problem),
                                     walks_along(request.problem, 1));
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(nullptr);
}

}  // namespace aclbench::batch_norm

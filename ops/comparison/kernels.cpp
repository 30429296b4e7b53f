#include "ops/comparison/comparison.h"
#include "ops/kernels/cpu/map.h"
#include "ops/kernels/opencl/elementwise.h"

namespace aclbench::comparison {
namespace {

template <class Number>
bool holds(const MapConstants& constants, Number a, Number b) {
    const uint32_t order = (a < b ? less : 0U) | (a == b ? equal : 0U) | (a > b ? greater : 0U);
    return (constants.function & (order != 0 ? order : unordered)) != 0;
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    const DType dtype = problem.dtype();
    const rowwise::MapRoutine routine = is_float(dtype)       ? rowwise::scalar_map<holds<float>>
                                        : dtype == DType::u64 ? rowwise::scalar_map<holds<uint64_t>>
                                                              : rowwise::scalar_map<holds<int64_t>>;
    return rowwise::map_kernel(
        problem,
        {routine, {.function = true_orders(problem)}, is_float(dtype) ? DType::f32 : DType::s64, DType::boolean});
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    return packets::elementwise_plan(request, style, {"comparison.cl"}, {.function = true_orders(request.problem)});
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(nullptr);
}

}  // namespace aclbench::comparison

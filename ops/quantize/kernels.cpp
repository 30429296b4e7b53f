#include <cmath>

#include "ops/kernels/cpu/map_routines.h"
#include "ops/kernels/opencl/elementwise.h"

namespace aclbench::quantize {
namespace {

/// The parameter is the largest magnitude of an f8 result.
MapConstants constants_of(const Problem& problem) {
    const DType to = problem.output().dtype;
    return {.parameter = is_f8(to) && problem.flag("saturate") ? static_cast<float>(highest_value(to)) : INFINITY};
}

template <class... ZeroPoint>
float scaled_for_f8(const MapConstants& constants, float x, float scale, ZeroPoint... zero_point) {
    return std::clamp(((x / scale) + ... + zero_point), -constants.parameter, constants.parameter);
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    using rowwise::VectorFunction;
    const bool has_zero_point = problem.flag("has_zero_point");
    // The conversion to an integer type rounds and saturates.
    const rowwise::MapRoutine routine =
        !is_f8(problem.output().dtype)
            ? rowwise::vector_routine(has_zero_point ? VectorFunction::quantize : VectorFunction::quotient)
        : has_zero_point ? rowwise::scalar_map<scaled_for_f8<float>>
                         : rowwise::scalar_map<scaled_for_f8<>>;
    return rowwise::map_kernel(problem, {routine, constants_of(problem)}, scaled_walks(problem));
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    return packets::elementwise_plan(request, style, {"quantize.cl"}, constants_of(request.problem),
                                     scaled_walks(request.problem));
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(nullptr);
}

}  // namespace aclbench::quantize

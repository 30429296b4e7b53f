#include <cmath>
#include "ops/kernels/cpu/map_routines.h"
#include "ops/kernels/opencl/elementwise.h"

namespace aclbench::cast {
namespace {

bool saturates(const Problem& problem) {
    return is_f8(problem.output().dtype) && problem.flag("saturate");
}

double whole_part(const MapConstants& /*constants*/, double x) {
    return std::trunc(x);
}

double is_nonzero(const MapConstants& /*constants*/, double x) {
    return x != 0 ? 1 : 0;
}

rowwise::MapFunction function_for(const Problem& problem) {
    const DType from = problem.dtype();
    const DType to = problem.output().dtype;
    if (saturates(problem)) {
        const auto limit = static_cast<float>(highest_value(to));
        return {rowwise::vector_routine(rowwise::VectorFunction::clip),
                {.parameter = limit, .second_parameter = -limit}};
    }
    if (is_float(to)) {
        return {.argument = item_size(from) == 8 || to == DType::f64 ? DType::f64 : DType::f32};
    }
    if (to == DType::boolean || is_float(from)) {
        return {
            to == DType::boolean ? rowwise::scalar_map<is_nonzero> : rowwise::scalar_map<whole_part>, {}, DType::f64};
    }
    return {.argument = DType::s64};
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    return rowwise::map_kernel(problem, function_for(problem));
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    const Problem& problem = request.problem;
    require((problem.dtype() != DType::f64 && problem.output().dtype != DType::f64) ||
                request.device.info().extensions.find("cl_khr_fp64") != std::string::npos,
            "the device has no f64");
    return packets::elementwise_plan(request, style, {"cast.cl"}, {.function = saturates(problem) ? 1U : 0U});
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(nullptr);
}

}  // namespace aclbench::cast

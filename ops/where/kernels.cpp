#include "ops/kernels/cpu/map_routines.h"
#include "ops/kernels/opencl/elementwise.h"

namespace aclbench::where {
namespace {

uint64_t chosen(const MapConstants& /*constants*/, uint64_t a, uint64_t b, uint64_t condition) {
    return condition != 0 ? a : b;
}

/// Elements are only bits here.
Problem with_integer_types(Problem problem) {
    for (TensorDesc& tensor : problem.tensors) {
        tensor.dtype = tensor.item_bytes() == 8 ? DType::s64 : packets::word_for(tensor.item_bytes());
    }
    return problem;
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    const bool is_wide = problem.output().item_bytes() == 8;
    const rowwise::MapRoutine routine =
        is_wide ? rowwise::scalar_map<chosen> : rowwise::vector_routine(rowwise::VectorFunction::select);
    return rowwise::map_kernel(with_integer_types(problem), {routine, {}, is_wide ? DType::s64 : DType::u32});
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    return packets::elementwise_plan({with_integer_types(request.problem), request.device, request.tuning}, style,
                                     {"where.cl"});
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(nullptr);
}

}  // namespace aclbench::where

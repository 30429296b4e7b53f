#include "ops/binary/binary.h"
#include "ops/kernels/opencl/elementwise.h"

namespace aclbench::binary {
namespace {

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    const Function function = function_of(request.problem);
    if (has_integers(request.problem) || function == Function::pow || function == Function::fmod) {
        return packets::elementwise_plan(request, style, {"binary_general.cl"}, constants_of(request.problem));
    }
    return packets::map_plan(request, style, {"binary.cl"}, constants_of(request.problem));
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(packets::map_tunables);
}

}  // namespace aclbench::binary

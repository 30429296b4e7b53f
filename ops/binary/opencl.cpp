#include "ops/binary/binary.h"
#include "ops/kernels/opencl/packets.h"

namespace aclbench::binary {
namespace {

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    return packets::map_plan(request, style, {"binary.cl"}, constants_of(request.problem));
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(packets::map_tunables);
}

}  // namespace aclbench::binary

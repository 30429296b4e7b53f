#include "ops/kernels/opencl/fold.h"
#include "ops/reduce/reduce.h"

namespace aclbench::reduce {
namespace {

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    const Problem& problem = request.problem;
    return packets::fold_plan(request, style, fold_of(problem));
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(packets::fold_tunables);
}

}  // namespace aclbench::reduce

#include "ops/kernels/opencl/fold.h"
#include "ops/kernels/opencl/scan.h"
#include "ops/reduce/reduce.h"

namespace aclbench::reduce {
namespace {

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    const Problem& problem = request.problem;
    return is_fold(problem) ? packets::fold_plan(request, style, fold_of(problem))
                            : packets::scan_plan(request, style, scan_of(problem));
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(packets::fold_tunables);
}

}  // namespace aclbench::reduce

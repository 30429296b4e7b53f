#include "ops/kernels/cpu/scan.h"
#include "ops/kernels/opencl/scan.h"

namespace aclbench::cumsum {
namespace {

Scan scan_of(const Problem& problem) {
    Scan scan = Scan::along(problem, problem.integer("axis"), Scan::Kind::running_sum);
    scan.exclusive = problem.flag("exclusive");
    if (problem.flag("reverse")) {
        scan.reverse();
    }
    return scan;
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    return rowwise::scan_kernel(problem, scan_of(problem));
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    return packets::scan_plan(request, style, scan_of(request.problem));
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(nullptr);
}

}  // namespace aclbench::cumsum

#include "ops/kernels/cpu/scan.h"
#include "ops/kernels/opencl/scan.h"

namespace aclbench::arg_reduce {
namespace {

Scan scan_of(const Problem& problem) {
    const bool largest = problem.params.at("fn").is_word("max");
    Scan scan = Scan::along(problem, problem.integer("axis"), largest ? Scan::Kind::arg_max : Scan::Kind::arg_min);
    scan.last = problem.flag("select_last_index");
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

}  // namespace aclbench::arg_reduce

#include "ops/kernels/opencl/scan.h"

#include <cmath>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/elementwise.h"

namespace aclbench::packets {
namespace {

/// `Scan` in scan.cl.
struct ScanArgument {
    Walk kept, rows;
    PerTensor steps;
    Operand dst, src;
    indexing::Divisor lines, runs_in_row;
    uint32_t row_length, terms, runs, part_runs, parts, kind, last, exclusive;
};

/// Of `Total` in scan.cl, with its widest value.
constexpr int64_t scan_total_bytes = 16;

}  // namespace

LaunchPlan scan_plan(const PlanRequest& request, Style style, const Scan& scan) {
    const Problem& problem = request.problem;
    const StridedAxis& row = scan.folded[0];
    const int64_t lines = position_count(scan.kept);
    const uint32_t terms = indexing::counted(position_count(scan.folded), "terms");
    const int64_t runs_in_row = ceil_div(row.extent, Packing::of(style, DType::f32).lanes);
    const int64_t runs = terms / row.extent * runs_in_row;
    // Few long lines are cut into parts. The square root balances a part's terms against the parts' totals.
    const int64_t to_fill_device = request.device.info().compute_units * (style == Style::cpu ? 4 : 1024) / lines;
    const int64_t wanted = std::min(to_fill_device, static_cast<int64_t>(std::sqrt(static_cast<double>(runs))));
    const int64_t part_runs = ceil_div(runs, wanted >= 4 ? wanted : 1);
    const int64_t parts = ceil_div(runs, part_runs);
    const ValueArgument argument = ValueArgument::of(
        ScanArgument{Walk::of(scan.kept, scan.offsets), Walk::of(std::span(scan.folded).subspan(1)), row.strides,
                     Operand::of(problem.output()), Operand::of(problem.tensors[0]), indexing::Divisor::of(lines),
                     indexing::Divisor::of(runs_in_row), static_cast<uint32_t>(row.extent), terms,
                     static_cast<uint32_t>(runs), static_cast<uint32_t>(part_runs), static_cast<uint32_t>(parts),
                     static_cast<uint32_t>(scan.kind), scan.last, scan.exclusive});

    const ProgramSource program = operands_program(request, style, {"scan.cl"});
    LaunchPlan plan;
    const auto add_launch = [&](int64_t parts_of_line, uint32_t finishes) {
        const uint32_t items = indexing::counted(lines * parts_of_line, "work-items");
        plan.launches.push_back({program,
                                 "scan",
                                 {TensorArgument{1}, TensorArgument{0},
                                  parts > 1 ? Argument(WorkspaceArgument{}) : Argument(TensorArgument{}), argument,
                                  ValueArgument::of(items), ValueArgument::of(finishes)},
                                 {items},
                                 {indexing::group_size(request.device.info(), style == Style::cpu ? 1 : 64)}});
    };
    if (parts > 1) {
        plan.requirements.workspace_bytes = lines * parts * scan_total_bytes;
        add_launch(parts, 0);
    }
    add_launch(scan.kind == Scan::Kind::running_sum ? parts : 1, 1);
    return plan;
}

}  // namespace aclbench::packets

#include "base/arithmetic.h"
#include "ops/common/opencl_packets.h"
#include "ops/softmax/softmax.h"

namespace aclbench::softmax {
namespace {

/// `Softmax` in softmax.cl.
struct SoftmaxArgument {
    packets::Walk lines;
    packets::Row row;
    int64_t length, dst_step, src_step;
    uint32_t rounds, logarithm;
};

/// Registers cost work-groups in flight, but save reading a line twice, or sharing whole packets between work-items.
int64_t usual_held(const PlanRequest& request) {
    if (indexing::is_cpu(request)) {
        return 4;  // PoCL takes many seconds to build more.
    }
    const Problem& problem = request.problem;
    const Lines lines = Lines::of(problem);
    const int64_t length = lines.along.extent;
    if (lines.runs_along()) {
        const int64_t needed = (length * problem.output().item_bytes() + 16) / 4096;
        return needed < 4 ? 4 : needed < 8 || problem.dtype() != DType::f32 ? 8 : 16;
    }
    const auto team = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(ceil_div(length, 12))));
    return round_up(ceil_div(length, team), 4);
}

int64_t usual_group(const Lines& lines) {
    return lines.runs_along() ? 256 : 128;
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    using namespace packets;
    const Problem& problem = request.problem;
    const Lines lines = Lines::of(problem);
    const Packing packing = Packing::of(style, problem.dtype());
    const Placement placement = Placement::of(problem);
    const bool along = lines.runs_along();
    const auto others = std::span(lines.across).subspan(along ? 0 : 1);
    const Row row = Row::of(packing, along ? lines.along : lines.across[0], others, placement, 0);
    const int64_t count = position_count(lines.across);
    const int64_t terms = along ? row.packets.value : indexing::counted(lines.along.extent, "elements in a line");

    const int64_t held = style == Style::cpu ? 2 : request.tuned("held", usual_held(request));
    require(held >= 1 && held <= 32, "a work-item holds 1 to 32 packets, not {}", held);
    const Teams teams = Teams::of(request, style, along, along ? count : count / row.extent * row.packets.value, terms,
                                  held, usual_group(lines));
    const SoftmaxArgument argument{Walk::of(others, placement.offsets),
                                   row,
                                   lines.along.extent,
                                   lines.along.strides[0],
                                   lines.along.strides[1],
                                   static_cast<uint32_t>(ceil_div(terms, held * teams.size())),
                                   lines.logarithm};
    return {{teams.launch(packing.program(problem, {"packets.cl", "exponential.cl", "teams.cl", "softmax.cl"},
                                          fmt::format("-DALONG={:d} -DHELD={}", along, held)),
                          "softmax", {TensorArgument{1}, TensorArgument{0}, ValueArgument::of(argument)}, 1,
                          2 * (along ? 1 : packing.lanes) * int64_t{sizeof(float)})},
            {}};
}

std::vector<Tunable> tunables(const PlanRequest& request) {
    return {indexing::tunable("held", usual_held(request), {2, 4, 8, 12, 16}),
            indexing::tunable("group", usual_group(Lines::of(request.problem)), {64, 128, 256})};
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(tunables);
}

}  // namespace aclbench::softmax

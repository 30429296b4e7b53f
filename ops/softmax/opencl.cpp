#include "base/arithmetic.h"
#include "ops/kernels/opencl/packets.h"
#include "ops/softmax/softmax.h"

namespace aclbench::softmax {
namespace {

/// `Softmax` in softmax.cl.
struct SoftmaxArgument {
    packets::Walk lines;
    packets::Row row;
    int64_t length, dst_step, src_step;
    uint32_t rounds, unused;
};

/// A problem cut into packets.
struct PackedLines {
    Lines lines;
    bool along;
    packets::Packing packing;
    packets::Walk walk;
    packets::Row row;
    /// There is a team for each line, or each packet of lines, and it shares `terms` packets.
    int64_t count, terms;

    static PackedLines of(const Problem& problem, packets::Style style) {
        using namespace packets;
        const Lines lines = Lines::of(problem);
        const Placement placement = Placement::of(problem);
        const bool along = lines.runs_along();
        const StridedAxis& axis = along ? lines.along : lines.across[0];
        const auto others = std::span(lines.across).subspan(along ? 0 : 1);
        StridedAxes rows(others.begin(), others.end());
        rows.push_back(along ? StridedAxis{} : lines.along);

        Packing packing = Packing::of(style, problem.dtype());
        packing.fit = std::min(packing.best_fit(0, axis, rows, placement.offsets),
                               packing.best_fit(1, axis, rows, placement.offsets));
        if (style == Style::gpu && !along) {
            // A team's packets share their cuts, which must suit each row of the output.
            packing.fit = lines.along.strides[0] % packing.lanes == 0 ? packing.fit : Fit::spread;
            // Each lane costs a total in local memory.
            packing.lanes = packing.fit == Fit::cut ? packing.lanes : 4;
        }
        const Row row = Row::of(packing, axis, others, placement, 0);
        const int64_t count = position_count(lines.across);
        return {lines,
                along,
                packing,
                Walk::of(others, placement.offsets),
                row,
                along ? count : count / row.extent * row.packets.value,
                along ? row.packets.value : indexing::counted(lines.along.extent, "elements in a line")};
    }

    int64_t usual_group() const { return along ? 256 : 128; }
    packets::Teams teams(const PlanRequest& request, int64_t held) const {
        return packets::Teams::of(request, packing.style, along, count, terms, {held, usual_group()});
    }
};

/// Registers cost work-groups in flight, but save reading a line twice. One that no packet fills costs as much as any.
int64_t usual_held(const PlanRequest& request, const PackedLines& packed) {
    if (indexing::is_cpu(request)) {
        return 4;  // PoCL takes many seconds to build more.
    }
    const auto round_of = [&](int64_t held) { return held * packed.teams(request, held).size(); };
    const int64_t most = 64 / packed.packing.lanes;
    if (round_of(6) < packed.terms && round_of(most) >= packed.terms) {
        return round_of(8) >= packed.terms ? 8 : most;
    }
    if (round_of(most) < packed.terms && packed.along && request.problem.dtype() == DType::f32) {
        return most;
    }
    return std::min<int64_t>({4, 5, 6}, [&](int64_t a, int64_t b) {
        return round_up(packed.terms, round_of(a)) < round_up(packed.terms, round_of(b));
    });
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    const PackedLines packed = PackedLines::of(request.problem, style);
    const StridedAxis& line = packed.lines.along;
    const int64_t held = style == packets::Style::cpu ? 2 : request.tuned("held", usual_held(request, packed));
    require(held >= 1 && held <= 32, "a work-item holds 1 to 32 packets, not {}", held);
    const packets::Teams teams = packed.teams(request, held);
    const auto rounds = static_cast<uint32_t>(ceil_div(packed.terms, held * teams.size()));
    const SoftmaxArgument argument{packed.walk, packed.row, line.extent, line.strides[0], line.strides[1], rounds, 0};
    const ProgramSource program = packed.packing.program(
        request, {"packets.cl", "exponential.cl", "teams.cl", "softmax.cl"},
        fmt::format("-DALONG={:d} -DHELD={} -DLOGARITHM={:d}", packed.along, held, packed.lines.logarithm));
    return {{teams.launch(program, "softmax", {TensorArgument{1}, TensorArgument{0}, ValueArgument::of(argument)}, 1,
                          2 * (packed.along ? 1 : packed.packing.lanes) * int64_t{sizeof(float)})},
            {}};
}

std::vector<Tunable> tunables(const PlanRequest& request) {
    const PackedLines packed = PackedLines::of(request.problem, packets::Style::gpu);
    return {indexing::tunable("held", usual_held(request, packed), {2, 4, 5, 6, 8, 12, 16}),
            indexing::tunable("group", packed.usual_group(), {64, 128, 256})};
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(tunables);
}

}  // namespace aclbench::softmax

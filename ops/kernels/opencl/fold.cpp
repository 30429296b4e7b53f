#include "ops/kernels/opencl/fold.h"

#include "base/arithmetic.h"

namespace aclbench::packets {
namespace {

/// `Fold` in fold.cl.
struct FoldArgument {
    Walk kept, folded;
    Row row;
    ByteCoding src, dst;
    float sign, scale;
    uint32_t sums, terms, part_terms, parts;
};

/// Packets for each work-item, items in a work-group, and work-groups for each compute unit.
constexpr int64_t usual_share = 32;
constexpr int64_t usual_fold_group = 128;
constexpr int64_t usual_groups = 8;

int64_t part_count(const PlanRequest& request, Style style, bool along, const Teams& teams, int64_t terms) {
    const int64_t wanted_groups = request.device.info().compute_units * request.tuned("groups", usual_groups);
    const int64_t least_share = style == Style::cpu ? 256 : 16;
    const int64_t to_fill_device = std::min(wanted_groups / teams.groups.value, terms / (teams.size() * least_share));
    // A CPU walks down a column well only while the lines beside it stay in its cache for the next column.
    const int64_t longest = style == Style::cpu && !along ? 64 : exact_byte_terms;
    return std::max(to_fill_device, ceil_div(terms, longest));
}

}  // namespace

LaunchPlan fold_plan(const PlanRequest& request, Style style, const Fold& fold) {
    const Problem& problem = request.problem;
    Packing packing = Packing::of(style, problem.dtype());
    const Placement placement = Placement::of(problem);
    const bool along = fold.runs_along_terms();
    const auto kept = std::span(fold.kept).subspan(along ? 0 : 1);
    const auto folded = std::span(fold.folded).subspan(along ? 1 : 0);
    StridedAxes others(kept.begin(), kept.end());
    others.insert(others.end(), folded.begin(), along ? folded.end() : folded.begin());
    const StridedAxis& axis = along ? fold.folded[0] : fold.kept[0];
    packing.fit = std::min(packing.best_fit(1, axis, kept, placement.offsets),
                           packing.best_fit(1, axis, folded, placement.offsets));
    const Row row = Row::of(packing, axis, others, placement, 1);
    const auto in_packets = [&](int64_t count) { return count / row.extent * row.packets.value; };
    const int64_t count = along ? fold.outputs() : in_packets(fold.outputs());
    const int64_t terms = indexing::counted(along ? in_packets(fold.terms()) : fold.terms(), "terms");

    const int64_t share = request.tuned("share", usual_share);
    require(share >= 1, "a work-item takes at least 1 packet, not {}", share);
    const Teams teams = Teams::of(request, style, along, count, terms, {share, usual_fold_group});
    const int64_t part_terms =
        round_up(ceil_div(terms, part_count(request, style, along, teams, terms)), 4 * teams.size());
    const int64_t parts = ceil_div(terms, part_terms);
    const float sign = fold.kind == Fold::Kind::min ? -1 : 1;
    const ValueArgument argument = ValueArgument::of(FoldArgument{
        Walk::of(kept, placement.offsets), Walk::of(folded), row, fold.src, fold.dst, sign, sign * fold.scale,
        fold.sums(), static_cast<uint32_t>(terms), static_cast<uint32_t>(part_terms), static_cast<uint32_t>(parts)});

    const ProgramSource program =
        packing.program(request, {"packets.cl", "teams.cl", "fold.cl"}, fmt::format("-DALONG={:d}", along), row.extent);
    const int64_t total_bytes = (along ? 1 : packing.lanes) * int64_t{sizeof(float)};
    const TensorArgument dst{1};
    Argument partial = TensorArgument{};
    if (parts > 1) {
        partial = WorkspaceArgument{};
    }
    LaunchPlan plan;
    plan.launches = {teams.launch(program, "fold", {dst, TensorArgument{0}, partial, argument}, parts, total_bytes)};
    if (parts > 1) {
        plan.requirements.workspace_bytes = parts * count * total_bytes;
        plan.launches.push_back(Teams::of(request, style, along, count, parts, {4, usual_fold_group, 2})
                                    .launch(program, "fold_parts", {dst, partial, argument}, 1, total_bytes));
    }
    return plan;
}

std::vector<Tunable> fold_tunables(const PlanRequest& /*request*/) {
    return {indexing::tunable("share", usual_share, {4, 8, 16, 32}),
            indexing::tunable("groups", usual_groups, {4, 8, 16, 64}),
            indexing::tunable("group", usual_fold_group, {64, 128, 256})};
}

}  // namespace aclbench::packets

#include "base/arithmetic.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/kernels/opencl/packets.h"
#include "ops/norm/layout.h"

namespace aclbench::norm {
namespace {

using indexing::counted;
using packets::Style;

/// `Norm` in norm.cl.
struct NormArgument {
    packets::Walk lines, rows;
    packets::Row row, bias_row;
    int64_t bias_shift, parts_at, statistics_at;
    uint32_t row_count, rounds, parts, has_bias;
    float set_size, epsilon;
};

/// `Joining` in norm_stages.cl.
struct JoiningArgument {
    int64_t parts_at, statistics_at;
    uint32_t parts, lines;
    float set_size, epsilon;
};

/// `Runs` in norm_runs.cl.
struct RunsArgument {
    packets::Walk sets, rows;
    int64_t columns, bias_shift;
    uint32_t set_count, row_count, run, has_bias, centred, unused;
    float set_size, epsilon;
};

class Planner {
public:
    Planner(const PlanRequest& request, Style style)
        : request_(request),
          layout_(Layout::of(request.problem)),
          packing_(packets::Packing::of(style, request.problem.dtype())),
          with_scale_(placement_with(1)),
          with_bias_(placement_with(layout_.has_bias ? 2 : 1)) {
        const StridedAxes others = other_axes();
        choose_fit();
        row_ = packets::Row::of(packing_, layout_.row, others, with_scale_, 0);
        bias_row_ = packets::Row::of(packing_, layout_.row, others, with_bias_, 0);
        teams_ = position_count(layout_.lines) * (layout_.across ? row_.packets.value : 1);
        terms_ = position_count(layout_.rows) * (layout_.across ? 1 : row_.packets.value);
    }

    /// Few packets in a member leave room for more work-groups, and one that no packet fills costs as much as any.
    int64_t usual_held() const {
        if (indexing::is_cpu(request_)) {
            return 2;  // PoCL takes many seconds to build more.
        }
        const auto round_of = [&](int64_t held) { return held * teams_for(held).size(); };
        if (round_of(7) < terms_) {
            const bool fits = !layout_.across && round_of(most_held()) >= terms_;
            if (fits) {
                return round_up(ceil_div(terms_, round_of(8) / 8), 2);
            }
            return has_many_sets() && !layout_.across ? 7 : 4;
        }
        return std::min<int64_t>({4, 3, 5, 6, 7}, [&](int64_t a, int64_t b) {
            return round_up(terms_, round_of(a)) < round_up(terms_, round_of(b));
        });
    }

    /// A small group waits less at its barriers. A larger one is only for keeping a whole set in registers.
    int64_t usual_group() const {
        if (layout_.across) {
            return 128;
        }
        if (!has_many_sets()) {
            return 256;
        }
        if (terms_ <= 7 * 64 || terms_ > most_held() * 256) {
            return 64;
        }
        return terms_ <= 7 * 128 ? 128 : 256;
    }

    LaunchPlan plan() const {
        const bool for_cpu = packing_.style == Style::cpu;
        if (for_cpu && has_aligned_rows()) {
            return {{runs_launch()}, {}};
        }
        const int64_t held = for_cpu ? 1 : request_.tuned("held", usual_held());
        require(held >= 1 && held <= 32, "a work-item holds 1 to 32 packets, not {}", held);
        const packets::Teams teams = teams_for(held);
        const int64_t all_rounds = ceil_div(counted(terms_, "packets in a set"), held * teams.size());
        // A CPU's work-item takes a whole set, or as many pixels as stay in the cache for the teams beside it.
        const int64_t rounds = !for_cpu         ? gpu_rounds(all_rounds, teams.size())
                               : layout_.across ? std::min<int64_t>(all_rounds, 64)
                                                : all_rounds;
        const int64_t parts = ceil_div(all_rounds, rounds);
        const bool is_staged = layout_.across || (!for_cpu && all_rounds > 1);
        const int64_t lines = position_count(layout_.lines) * (layout_.across ? layout_.row.extent : 1);
        const int64_t parts_at = layout_.has_dense_weights ? 0 : 2 * weight_bytes() / 16;
        const int64_t statistics_at = 2 * (parts_at + (is_staged ? lines * parts : 0));

        LaunchPlan plan;
        plan.requirements.workspace_bytes = 8 * (statistics_at + (is_staged ? lines : 0));
        const auto program = [&](const char* file, const std::string& options) {
            return packing_.program(request_, {"packets.cl", "teams.cl", file}, options,
                                    plan.requirements.workspace_bytes);
        };
        for (int index = 1; !layout_.has_dense_weights && index <= (layout_.has_bias ? 2 : 1); ++index) {
            const TensorDesc& weights = request_.problem.tensors[index];
            const auto walk =
                packets::Walk::of(gathering_axes(weights), {placement_with(index).offsets[2], weights.offset, 0});
            plan.launches.push_back({program("norm_stages.cl", "-DALONG=1"),
                                     "gather_weights",
                                     {WorkspaceArgument{}, TensorArgument{index}, ValueArgument::of(walk),
                                      ValueArgument::of(counted(weights.count(), "weights"))},
                                     {weights.count()},
                                     {indexing::group_size(request_.device.info(), 64)}});
        }
        const NormArgument argument{packets::Walk::of(layout_.lines, with_scale_.offsets),
                                    packets::Walk::of(layout_.rows),
                                    row_,
                                    bias_row_,
                                    with_bias_.offsets[2] - with_scale_.offsets[2],
                                    parts_at,
                                    statistics_at,
                                    counted(position_count(layout_.rows), "rows in a set"),
                                    static_cast<uint32_t>(rounds),
                                    static_cast<uint32_t>(parts),
                                    layout_.has_bias ? 1U : 0U,
                                    static_cast<float>(layout_.set_size),
                                    layout_.epsilon};
        // A member whose first packet lies outside its row has fetched nothing, unless all packets are whole.
        const bool same_weights = layout_.across || (packing_.fit == packets::Fit::whole && argument.row_count == 1 &&
                                                     layout_.row.strides[2] == 0);
        const auto add_pass = [&](bool measures, bool applies) {
            const std::string options = fmt::format(
                "-DALONG={:d} -DROW_AXES={} -DSAME_WEIGHTS={:d} -DHELD={} -DCENTRED={:d} -DMEASURES={:d} "
                "-DAPPLIES={:d}",
                !layout_.across, std::min(argument.rows.rank, 2U), same_weights, held, layout_.centred, measures,
                applies);
            plan.launches.push_back(teams.launch(
                program("norm.cl", options), "norm",
                {TensorArgument{request_.problem.index_of("dst")}, TensorArgument{0}, weights_argument(1),
                 weights_argument(layout_.has_bias ? 2 : 1), WorkspaceArgument{}, ValueArgument::of(argument)},
                parts, 8 * (layout_.across ? packing_.lanes : 1)));
        };
        add_pass(true, !is_staged);
        if (is_staged) {
            const JoiningArgument joining{parts_at,
                                          statistics_at,
                                          counted(parts * layout_.lines_in_set, "parts of a set"),
                                          static_cast<uint32_t>(layout_.lines_in_set),
                                          argument.set_size,
                                          argument.epsilon};
            const auto joiners = packets::Teams::of(request_, packing_.style, true, lines / layout_.lines_in_set,
                                                    joining.parts, {2, 128});
            plan.launches.push_back(joiners.launch(program("norm_stages.cl", "-DALONG=1"), "join_parts",
                                                   {WorkspaceArgument{}, ValueArgument::of(joining)}, 1, 8));
            add_pass(false, true);
        }
        return plan;
    }

private:
    bool has_aligned_rows() const {
        const packets::Packing aligned{Style::gpu, packing_.dtype, packing_.lanes};
        return !layout_.across && layout_.has_dense_weights && common_fit(aligned) == packets::Fit::whole;
    }

    Launch runs_launch() const {
        const int64_t sets = position_count(layout_.lines);
        // A run's first set is summed with nothing to overlap, so even long sets go in runs while every core gets some.
        const int64_t run = std::max(ceil_div(65536, layout_.set_size),
                                     std::clamp<int64_t>(sets / (4 * request_.device.info().compute_units), 1, 16));
        const RunsArgument argument{packets::Walk::of(layout_.lines, with_scale_.offsets),
                                    packets::Walk::of(layout_.rows),
                                    layout_.row.extent,
                                    with_bias_.offsets[2] - with_scale_.offsets[2],
                                    counted(sets, "sets"),
                                    counted(position_count(layout_.rows), "rows in a set"),
                                    static_cast<uint32_t>(run),
                                    layout_.has_bias ? 1U : 0U,
                                    layout_.centred ? 1U : 0U,
                                    0,
                                    static_cast<float>(layout_.set_size),
                                    layout_.epsilon};
        return {packing_.program(request_, {"packets.cl", "streaming.cl", "norm_runs.cl"},
                                 fmt::format("-DSTREAMS={:d} -DSHARES_WEIGHTS={:d}",
                                             rowwise::streams_output(request_.problem), layout_.row.strides[2] == 0)),
                "norm_runs",
                {TensorArgument{request_.problem.index_of("dst")}, TensorArgument{0}, weights_argument(1),
                 weights_argument(layout_.has_bias ? 2 : 1), ValueArgument::of(argument)},
                {ceil_div(sets, run)},
                {1}};
    }

    bool has_many_sets() const {
        const DeviceInfo& device = request_.device.info();
        return indexing::has_many_registers(device) && packing_.fit == packets::Fit::whole &&
               2 * teams_ >= device.compute_units;
    }

    /// A set that stays in registers is read once, but a few sets would leave most of the device idle.
    int64_t most_held() const { return has_many_sets() ? 20 : 8; }

    /// Enough to make up for the cost of starting a team, as long as the device stays full.
    int64_t gpu_rounds(int64_t all_rounds, int64_t team_size) const {
        const int64_t spare = teams_ * team_size * all_rounds / (1024 * request_.device.info().compute_units);
        return std::min(all_rounds, std::max(std::clamp<int64_t>(spare, 1, 8), ceil_div(all_rounds, 1024)));
    }

    /// Of each dense copy in the workspace.
    int64_t weight_bytes() const { return round_up(request_.problem.tensors[1].dense_bytes(), 64); }

    Argument weights_argument(int index) const {
        return layout_.has_dense_weights ? Argument(TensorArgument{index}) : WorkspaceArgument{};
    }

    /// Of dst, src, and the scale or the bias.
    packets::Placement placement_with(int index) const {
        const TensorDesc& weights = request_.problem.tensors[index];
        packets::Placement placement = packets::Placement::of(request_.problem);
        placement.offsets[2] =
            layout_.has_dense_weights ? weights.offset : (index - 1) * weight_bytes() / weights.item_bytes();
        placement.spans[2] = layout_.has_dense_weights ? weights.span : 0;
        return placement;
    }

    StridedAxes other_axes() const {
        StridedAxes others = layout_.rows;
        others.insert(others.end(), layout_.lines.begin(), layout_.lines.end());
        return others;
    }

    packets::Fit common_fit(const packets::Packing& packing) const {
        const StridedAxes others = other_axes();
        const auto fit = [&](size_t tensor, const packets::Placement& placement) {
            return tensor == 2 && layout_.row.strides[2] == 0
                       ? packets::Fit::whole
                       : packing.best_fit(tensor, layout_.row, others, placement.offsets);
        };
        return std::min({fit(0, with_scale_), fit(1, with_scale_), fit(2, with_scale_), fit(2, with_bias_)});
    }

    void choose_fit() {
        packing_.fit = common_fit(packing_);
        if (packing_.style == Style::gpu && layout_.across) {
            // A team's packets share their cuts, which must suit each pixel of the output.
            for (const StridedAxis& axis : layout_.rows) {
                packing_.fit = axis.strides[0] % packing_.lanes == 0 ? packing_.fit : packets::Fit::spread;
            }
        }
    }

    packets::Teams teams_for(int64_t held) const {
        return packets::Teams::of(request_, packing_.style, !layout_.across, teams_, terms_, {held, usual_group(), 8});
    }

    const PlanRequest& request_;
    Layout layout_;
    packets::Packing packing_;
    packets::Placement with_scale_;
    packets::Placement with_bias_;
    packets::Row row_;
    packets::Row bias_row_;
    /// There is a team for each line, or each packet of lines, and it shares `terms_` packets.
    int64_t teams_ = 1;
    int64_t terms_ = 1;
};

LaunchPlan plan(const PlanRequest& request, Style style) {
    return Planner(request, style).plan();
}

std::vector<Tunable> tunables(const PlanRequest& request) {
    const Planner planner(request, Style::gpu);
    return {indexing::tunable("held", planner.usual_held(), {1, 2, 3, 4, 5, 6, 8, 10, 16, 20}),
            indexing::tunable("group", planner.usual_group(), {64, 128, 256})};
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(tunables);
}

}  // namespace aclbench::norm

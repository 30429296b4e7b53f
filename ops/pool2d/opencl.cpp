#include <numeric>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/fold.h"
#include "ops/pool2d/geometry.h"

namespace aclbench::pool2d {
namespace {

using indexing::Divisor;
using packets::Packing;
using packets::Style;

/// `Image`, `Slide` and `Pool` in pool2d.cl.
struct ImageArgument {
    int64_t offset;
    ImageStrides strides;
};

struct SlideArgument {
    Divisor dilation;
    uint32_t input, outputs, taps, stride, before, after;
};

struct PoolArgument {
    ImageArgument src, dst;
    SlideArgument y, x;
    Divisor channel_blocks, columns, row_blocks;
    ByteCoding src_coding, dst_coding;
    float scale;
    uint32_t items, channels, channels_first, counts_border, prefetches;
};

SlideArgument slide_of(const WindowAxis& axis, int64_t outputs) {
    for (const int64_t size : {axis.input, axis.before, axis.after, axis.stride, axis.dilation}) {
        require(size < 1 << 28, "the kernel takes images, borders, strides and dilations below 2^28, not {}", size);
    }
    const auto narrow = [](int64_t size) { return static_cast<uint32_t>(size); };
    return {Divisor::of(axis.dilation), narrow(axis.input),  narrow(outputs),   narrow(axis.kernel),
            narrow(axis.stride),        narrow(axis.before), narrow(axis.after)};
}

bool has_channel_packets(const TensorDesc& image, const Packing& packing) {
    int64_t common = std::gcd(packing.lanes, image.shape[1]);
    if (packing.style == Style::gpu) {
        for (const int64_t distance : {image.offset, image.strides[0], image.strides[2], image.strides[3]}) {
            common = std::gcd(common, distance);
        }
    }
    return image.strides[1] == 1 && common == packing.lanes;
}

/// The most pixels of a row, up to `most`, that are one aligned packet in both images, as are their inputs.
int64_t row_packet_lanes(const Problem& problem, const Geometry& g, int64_t most) {
    const WindowAxis& x = g.window.columns;
    if (g.src.x != 1 || g.dst.x != 1 || x.stride != g.window.rows.stride || g.out_w * x.stride > x.input ||
        x.before > std::min<int64_t>(x.kernel - x.stride, 1)) {
        return 1;
    }
    int64_t common = std::gcd(most, g.out_w);
    for (const TensorDesc& image : problem.tensors) {
        for (const int64_t distance : {image.offset, image.strides[0], image.strides[1], image.strides[2]}) {
            common = std::gcd(common, distance);
        }
    }
    return common;
}

/// What a work-item's lanes are. See pool2d.cl.
struct PoolLanes {
    enum class Kind { far_channels, adjacent_channels, along_x };
    Kind kind;
    Packing packing;

    static PoolLanes of(const PlanRequest& request, bool unrolled) {
        const Problem& problem = request.problem;
        Packing packing = Packing::of(indexing::is_cpu(request) ? Style::cpu : Style::gpu, problem.dtype());
        if (has_channel_packets(problem.tensors[0], packing) && has_channel_packets(problem.output(), packing)) {
            return {Kind::adjacent_channels, packing};
        }
        const int64_t pixels = unrolled ? row_packet_lanes(problem, Geometry::of(problem), packing.lanes) : 1;
        packing.lanes = std::max<int64_t>(pixels, 4);
        return {pixels >= 4 ? Kind::along_x : Kind::far_channels, packing};
    }
};

int64_t usual_rows(const Problem& problem) {
    return problem.integer("stride_h") == 1 ? 4 : 2;
}

/// `taps` is TAPS in pool2d.cl.
LaunchPlan plan_windows(const PlanRequest& request, int64_t taps, int64_t rows) {
    const Problem& problem = request.problem;
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    const Geometry g = Geometry::of(problem);
    const auto [kind, packing] = PoolLanes::of(request, taps > 0);
    const bool adjacent = kind == PoolLanes::Kind::adjacent_channels;
    const bool along_x = kind == PoolLanes::Kind::along_x;

    const int64_t channel_blocks = along_x ? g.channels : ceil_div(g.channels, packing.lanes);
    const int64_t columns = along_x ? g.out_w / packing.lanes : g.out_w;
    const int64_t row_blocks = ceil_div(g.out_h, rows);
    const int64_t items = g.images * channel_blocks * row_blocks * columns;
    const PoolArgument argument{{src.offset, g.src},
                                {dst.offset, g.dst},
                                slide_of(g.window.rows, g.out_h),
                                slide_of(g.window.columns, g.out_w),
                                Divisor::of(channel_blocks),
                                Divisor::of(columns),
                                Divisor::of(row_blocks),
                                g.src_coding,
                                g.dst_coding,
                                g.scale,
                                indexing::counted(items, "work-items"),
                                indexing::counted(g.channels, "channels"),
                                g.has_channels_innermost(),
                                g.counts_border,
                                !dst.is_dense()};
    const std::string options = fmt::format(
        "-DAVERAGE={:d} -DADJACENT={:d} -DTAPS={} -DSTRIDE={} -DROWS={} -DALONG_X={:d} -DPAD={}", g.averages, adjacent,
        taps, taps > 0 ? g.window.rows.stride : 0, rows, along_x, along_x ? g.window.columns.before : 0);
    const int64_t group = request.tuned("group", 128);
    require(group >= 1, "a work-group has at least 1 item, not {}", group);
    return {{{packing.program(request, {"pool2d.cl"}, options),
              "pool2d",
              {TensorArgument{1}, TensorArgument{0}, ValueArgument::of(argument)},
              {items},
              {indexing::group_size(request.device.info(), group)}}},
            {}};
}

LaunchPlan plan_unrolled(const PlanRequest& request) {
    const auto [y, x] = SlidingWindow::of(request.problem);
    require(y.kernel == x.kernel && y.dilation == 1 && x.dilation == 1 &&
                ((y.kernel == 2 && y.stride == 2) || (y.kernel == 3 && y.stride <= 2)),
            "it takes undilated windows of 2x2 at stride 2, and of 3x3 at stride 1 or 2");
    const int64_t rows = request.tuned("rows", usual_rows(request.problem));
    require(rows >= 1 && rows <= 8, "a work-item takes 1 to 8 rows, not {}", rows);
    return plan_windows(request, y.kernel, rows);
}

LaunchPlan plan_global(const PlanRequest& request, Style style) {
    return packets::fold_plan(request, style, global_fold(request.problem));
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    std::vector<OpenClImplementation> all = packets::in_both_styles<plan_global>(packets::fold_tunables, "global_");
    // Each window has programs of its own, which a small case does not repay.
    all.push_back({"unrolled", plan_unrolled,
                   [](const PlanRequest& request) { return request.problem.output().count() >= 16384; },
                   [](const PlanRequest& request) {
                       return std::vector{indexing::tunable("rows", usual_rows(request.problem), {1, 2, 4, 8}),
                                          Tunable{"group", {128, 64, 256}}};
                   }});
    all.push_back({"windows", [](const PlanRequest& request) { return plan_windows(request, 0, 1); }});
    return all;
}

}  // namespace aclbench::pool2d

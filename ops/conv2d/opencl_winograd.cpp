#include "base/arithmetic.h"
#include "ops/conv2d/opencl.h"

namespace aclbench::conv2d {
namespace {

constexpr int64_t winograd_matrices = 16;
/// A whole number of the larger tiles' slices, so that the products read the transformed weights where they lie.
constexpr int64_t winograd_channel_multiple = 16;

/// `Matrices` in conv2d_winograd.cl.
struct WinogradMatrices {
    int64_t offset;
    indexing::Divisor width, rows, tiles_x, tiles_y;
    uint32_t images, rows_adjoin, count;
};

product::Layout layout_of(const WinogradMatrices& m) {
    return {.offset = m.offset,
            .batch = m.count,
            .x = m.rows_adjoin != 0 ? 1 : m.width.value,
            .channel = m.rows_adjoin != 0 ? m.rows.value : 1};
}

/// The 16 products, with no place yet for their operands.
product::Product transformed(const product::Product& conv) {
    const int64_t tiles = round_up(conv.images * ceil_div(conv.y.out, 2) * ceil_div(conv.x.out, 2), 4);
    product::Product inner;
    inner.batches = winograd_matrices;
    inner.x = {tiles, tiles};
    inner.channels = round_up(conv.channels, winograd_channel_multiple);
    inner.columns = round_up(conv.columns, 4);
    return inner;
}

LaunchPlan plan_winograd(const PlanRequest& request, const product::Product& conv) {
    using indexing::Divisor;
    require(conv.dtype == DType::f32, "it takes f32, not {}", dtype_name(conv.dtype));
    require(conv.batches == 1, "it takes one group, not {}", conv.batches);
    for (const product::Slide& slide : {conv.y, conv.x}) {
        require(slide.taps == 3 && slide.stride == 1 && slide.dilation == 1,
                "it takes a 3x3 kernel with a stride and a dilation of 1");
        // Rounding errors of a whole tile reach each of its outputs, even one whose own terms are few or none.
        require(slide.pad <= 1 && slide.out + 1 <= slide.in + slide.pad,
                "it takes a border of at most 1, so that no output's own terms are dwarfed by its neighbours'");
    }
    require(conv.channels >= 8, "it takes at least 8 input channels, not {}: its error bound rests on long sums",
            conv.channels);

    product::PlanBuilder builder(request, conv);
    product::Product inner = transformed(conv);
    const auto matrices = [&](int64_t rows, int64_t width, bool rows_adjoin) {
        const uint32_t count = indexing::counted(checked_mul(rows, width), "elements in a transformed matrix");
        return WinogradMatrices{builder.reserve(winograd_matrices * count, 4),
                                Divisor::of(width),
                                Divisor::of(rows),
                                Divisor::of(ceil_div(conv.x.out, 2)),
                                Divisor::of(ceil_div(conv.y.out, 2)),
                                static_cast<uint32_t>(conv.images),
                                rows_adjoin,
                                count};
    };
    const WinogradMatrices weights = matrices(inner.channels, inner.columns, false);
    const WinogradMatrices inputs = matrices(inner.rows(), inner.channels, conv.a.layout.x < conv.a.layout.channel);
    const WinogradMatrices outputs = matrices(inner.rows(), inner.columns, conv.dst.layout.x < conv.dst.layout.channel);
    const WorkspaceArgument workspace;
    inner.a = {workspace, layout_of(inputs), {}};
    inner.b = {workspace, {.offset = weights.offset, .batch = weights.count, .image = 1, .channel = inner.columns}, {}};
    inner.dst = {workspace, layout_of(outputs), {}};
    inner.constant_b = true;

    const std::vector<std::string> file{"conv2d_winograd.cl"};
    const Argument description = builder.describe(conv, 1);
    builder
        .add(file, "", "winograd_weights", {conv.b.buffer, workspace, description, ValueArgument::of(weights)},
             weights.count)
        .once = true;
    builder.add(file, "", "winograd_inputs", {conv.a.buffer, workspace, description, ValueArgument::of(inputs)},
                inputs.count);
    builder.multiply(inner, indexing::is_cpu(request) ? blocked_kernel(request, inner) : tiled_kernel(request, inner));
    builder.add(file, "", "winograd_outputs",
                {conv.a.buffer, conv.b.buffer, TensorArgument{conv.bias}, conv.dst.buffer, workspace, description,
                 ValueArgument::of(outputs)},
                outputs.count);
    LaunchPlan plan = builder.finish();
    plan.requirements.liberties.error_factor = 8;
    return plan;
}

/// The transforms move four times the tensors' bytes, which only long sums and many tiles repay.
bool winograd_suits(const PlanRequest& request, const product::Product& conv) {
    return !indexing::is_cpu(request) && std::min(conv.channels, conv.columns) >= 128 &&
           transformed(conv).rows() >= 128;
}

std::vector<Tunable> winograd_tunables(const PlanRequest& request, const product::Product& conv) {
    return (indexing::is_cpu(request) ? product::blocked : product::tiled).tunables(request, transformed(conv));
}

}  // namespace

const product::Method winograd_method{"winograd", plan_winograd, winograd_suits, winograd_tunables};

}  // namespace aclbench::conv2d

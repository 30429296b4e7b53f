#include "base/arithmetic.h"
#include "ops/conv2d/opencl.h"

namespace aclbench::conv2d {
namespace {

/// `Blocks` in conv2d_depthwise.cl.
struct DepthwiseBlocks {
    indexing::Divisor channel_blocks, x_blocks, y_blocks, multiplier;
    uint32_t count, channels_first, prefetches;
};

bool has_channels_innermost(const product::Product& product) {
    return product.dst.layout.channel < product.dst.layout.x;
}

/// 3x3, 5x5 and 7x7 at stride 1 or 2 are nearly all the depthwise layers in use, so they alone have programs of their
/// own.
bool has_usual_window(const product::Product& product) {
    const product::Slide& y = product.y;
    const product::Slide& x = product.x;
    return (x.taps == 3 || x.taps == 5 || x.taps == 7) && y.taps == x.taps && y.dilation == 1 && x.dilation == 1 &&
           y.stride == x.stride && x.stride <= 2;
}

/// All groups' filters as the columns of one product.
product::Product ungrouped(const product::Product& grouped) {
    product::Product product = grouped;
    product.batches = 1;
    product.columns = grouped.batches * grouped.columns;
    return product;
}

bool has_aligned_rows(const product::Layout& at) {
    return at.x == 1 && (at.offset | at.image | at.channel | at.y) % 4 == 0;
}

/// What a work-item takes.
struct DepthwiseItem {
    enum class Vectors { none, of_channels, along_x };
    Vectors vectors;
    int64_t rows, columns;
};

DepthwiseItem usual_item(const DeviceInfo& device, const product::Product& grouped) {
    using Vectors = DepthwiseItem::Vectors;
    product::Product pixels = ungrouped(grouped);
    pixels.channels = grouped.batches;
    const product::Slide& x = grouped.x;
    const bool usual = has_usual_window(grouped);
    const bool overlaps = usual && x.stride == 1;
    // Larger items take fewer instructions for each output, which counts most for narrow types, but there are fewer.
    const bool large = usual && indexing::has_many_registers(device) &&
                       pixels.rows() * pixels.columns >= device.compute_units * 64 * 512;
    const bool has_quads = grouped.columns == 1 && pixels.has_aligned_a(4) && pixels.has_aligned_dst(4);
    if (usual && x.taps > 3) {
        return {has_quads ? Vectors::of_channels : Vectors::none, 1, large && x.out % 7 == 0 ? 7 : 4};
    }
    if (has_quads) {
        if (large && grouped.dtype != DType::f32) {
            return {Vectors::of_channels, overlaps ? 8 : 4, 2};
        }
        const bool wide = large && grouped.dst.layout.x == pixels.columns;
        return {Vectors::of_channels, overlaps ? 4 : 2, !overlaps ? 1 : wide ? 4 : 2};
    }
    if (usual && x.pad <= 1 && x.out % 4 == 0 && x.out * x.stride <= x.in && has_aligned_rows(grouped.a.layout) &&
        has_aligned_rows(grouped.dst.layout)) {
        return {Vectors::along_x, !overlaps ? 2 : large && grouped.dtype != DType::f32 ? 8 : 4, 4};
    }
    // Along x, two columns an item leave every other element to a second store, which only narrow types repay.
    const bool pairs = usual && (has_channels_innermost(grouped) || grouped.dtype != DType::f32);
    return {Vectors::none, large && overlaps ? 8 : 4, pairs ? 2 : 1};
}

LaunchPlan plan_depthwise(const PlanRequest& request, const product::Product& grouped) {
    using indexing::Divisor;
    require(grouped.channels == 1, "it takes one input channel in each group, not {}", grouped.channels);
    require(!grouped.gives_sums, "it gives no s32 sums");
    require(!is_quantized(grouped.dtype) || grouped.taps() <= product::longest_integer_sum,
            "a sum of {} taps could overflow 32 bits", grouped.taps());
    const DepthwiseItem item = usual_item(request.device.info(), grouped);
    const bool along_x = item.vectors == DepthwiseItem::Vectors::along_x;
    const int64_t lanes = item.vectors == DepthwiseItem::Vectors::of_channels ? 4 : 1;
    const int64_t rows = request.tuned("rows", item.rows);
    const int64_t columns = along_x ? item.columns : request.tuned("columns", item.columns);
    require(rows >= 1 && rows <= 16 && columns >= 1 && columns <= 8,
            "a work-item takes 1 to 16 rows and 1 to 8 columns, not {} and {}", rows, columns);

    const product::Product product = ungrouped(grouped);
    const int64_t x_blocks = ceil_div(product.x.out, columns);
    const int64_t y_blocks = ceil_div(product.y.out, rows);
    const int64_t count = product.images * y_blocks * x_blocks * (product.columns / lanes);
    const DepthwiseBlocks blocks{Divisor::of(product.columns / lanes),
                                 Divisor::of(x_blocks),
                                 Divisor::of(y_blocks),
                                 Divisor::of(grouped.columns),
                                 indexing::counted(count, "work-items"),
                                 has_channels_innermost(product),
                                 request.tuned("prefetch", !request.problem.output().is_dense()) != 0};
    const bool usual = has_usual_window(product);

    product::PlanBuilder builder(request, product);
    const product::Schedule weights = builder.pack_b(product, {});
    builder.add({"conv2d_depthwise.cl"},
                fmt::format("-DLANES={} -DROWS={} -DCOLUMNS={} -DTAPS={} -DSTRIDE={} -DALONG_X={:d} -DPAD={}", lanes,
                            rows, columns, usual ? product.x.taps : 0, usual ? product.x.stride : 0, along_x,
                            along_x ? product.x.pad : 0),
                "conv2d_depthwise",
                {product.a.buffer, TensorArgument{product.bias}, product.dst.buffer, WorkspaceArgument{},
                 builder.describe(product, 1), ValueArgument::of(weights), ValueArgument::of(blocks)},
                count, indexing::group_size(builder.device(), request.tuned("group", 128)));
    return builder.finish();
}

std::vector<Tunable> depthwise_tunables(const PlanRequest& request, const product::Product& product) {
    const DepthwiseItem item = usual_item(request.device.info(), product);
    return {indexing::tunable("rows", item.rows, {1, 2, 4, 8}),
            indexing::tunable("columns", item.columns, {1, 2, 4, 8}),
            {"group", {128, 64, 256}}};
}

}  // namespace

// With many filters on a channel, a product shares each input between them.
const product::Method depthwise_method{
    "depthwise", plan_depthwise,
    [](const PlanRequest&, const product::Product& product) { return product.batches > 1 && product.columns < 16; },
    depthwise_tunables};

}  // namespace aclbench::conv2d

#include "base/arithmetic.h"
#include "ops/conv2d/opencl.h"

namespace aclbench::conv2d {
namespace {

/// `Blocks` in conv2d_depthwise.cl.
struct DepthwiseBlocks {
    indexing::Divisor channel_blocks, x_blocks, y_blocks, multiplier;
    uint32_t count, channels_first;
};

constexpr int64_t depthwise_rows = 4;

bool has_channels_innermost(const product::Product& product) {
    return product.dst.layout.channel < product.dst.layout.x;
}

/// Where x is innermost, neighbouring work-items must take neighbouring pixels.
int64_t depthwise_columns(const product::Product& product) {
    return has_channels_innermost(product) && product.x.stride == 1 ? 2 : 1;
}

/// 3x3 at stride 1 or 2 is nearly every depthwise layer in use, so it alone has programs of its own.
bool has_usual_window(const product::Product& product) {
    const product::Slide& y = product.y;
    const product::Slide& x = product.x;
    return y.taps == 3 && x.taps == 3 && y.dilation == 1 && x.dilation == 1 && y.stride == x.stride && x.stride <= 2;
}

LaunchPlan plan_depthwise(const PlanRequest& request, const product::Product& grouped) {
    using indexing::Divisor;
    require(grouped.channels == 1, "it takes one input channel in each group, not {}", grouped.channels);
    require(!is_quantized(grouped.dtype) || grouped.taps() <= product::longest_integer_sum,
            "a sum of {} taps could overflow 32 bits", grouped.taps());
    const int64_t rows = request.tuned("rows", depthwise_rows);
    const int64_t columns = request.tuned("columns", depthwise_columns(grouped));
    require(rows >= 1 && rows <= 16 && columns >= 1 && columns <= 4,
            "a work-item takes 1 to 16 rows and 1 to 4 columns, not {} and {}", rows, columns);

    // All groups' filters become the columns of one product.
    product::Product product = grouped;
    product.batches = 1;
    product.columns = grouped.batches * grouped.columns;
    product::Product whole_pixels = product;
    whole_pixels.channels = grouped.batches;
    const bool vectors = grouped.columns == 1 && whole_pixels.has_aligned_a(4) &&
                         product::store_mode(product, 4) == product::Schedule::columns;
    const int64_t lanes = vectors ? 4 : 1;

    const int64_t x_blocks = ceil_div(product.x.out, columns);
    const int64_t y_blocks = ceil_div(product.y.out, rows);
    const int64_t count = product.images * y_blocks * x_blocks * (product.columns / lanes);
    const DepthwiseBlocks blocks{Divisor::of(product.columns / lanes),
                                 Divisor::of(x_blocks),
                                 Divisor::of(y_blocks),
                                 Divisor::of(grouped.columns),
                                 indexing::counted(count, "work-items"),
                                 has_channels_innermost(product)};
    const bool usual = has_usual_window(product);

    product::PlanBuilder builder(request, product);
    const product::Schedule weights = builder.pack_b(product, {});
    builder.add("conv2d_depthwise.cl",
                fmt::format("-DLANES={} -DROWS={} -DCOLUMNS={} -DTAPS={} -DSTRIDE={}", lanes, rows, columns,
                            usual ? 3 : 0, usual ? product.x.stride : 0),
                "conv2d_depthwise",
                {product.a.buffer, TensorArgument{product.bias}, product.dst.buffer, WorkspaceArgument{},
                 builder.describe(product, 1), ValueArgument::of(weights), ValueArgument::of(blocks)},
                count, indexing::group_size(builder.device(), request.tuned("group", 128)));
    return builder.finish();
}

std::vector<Tunable> depthwise_tunables(const PlanRequest& /*request*/, const product::Product& product) {
    return {indexing::tunable("rows", depthwise_rows, {1, 2, 4, 8}),
            indexing::tunable("columns", depthwise_columns(product), {1, 2, 4}),
            {"group", {128, 64, 256}}};
}

}  // namespace

// With many filters on a channel, a product shares each input between them.
const product::Method depthwise_method{
    "depthwise", plan_depthwise,
    [](const PlanRequest&, const product::Product& product) { return product.batches > 1 && product.columns < 16; },
    depthwise_tunables};

}  // namespace aclbench::conv2d

#include "ops/kernels/opencl/product_repack.h"

#include "base/arithmetic.h"

namespace aclbench::product {
namespace {

/// `Repacking` in product_repack.cl.
struct Repacking {
    int64_t offset, whole_chunks;
    indexing::Divisor chunks, width, height, images, channels;
    uint32_t taps, stride, dilation, pad, count, along_x;
};

/// With so few channels, a row of the window is laid side by side as one tap.
bool folds_taps(const Product& product) {
    const Layout& b = product.b.layout;
    return product.channels < chunk_lanes && product.x.taps > 1 && b.x == product.channels * b.channel;
}

}  // namespace

int64_t repacked_depth(const Product& product) {
    return folds_taps(product) ? product.y.taps * round_up(product.x.taps * product.channels, chunk_lanes)
                               : product.depth(chunk_lanes);
}

Product repacked(PlanBuilder& builder, const Product& product, int64_t a_span) {
    using indexing::Divisor;
    const Slide across = folds_taps(product) ? product.x : Slide{product.x.in, product.x.in};
    Product after = product;
    if (folds_taps(product)) {
        after.x = {product.x.out, product.x.out};
        after.channels *= product.x.taps;
    }
    const int64_t chunks = ceil_div(after.channels, chunk_lanes);
    Layout& layout = after.a.layout;
    layout.channel = 1;
    layout.x = chunks * chunk_lanes;
    layout.y = checked_mul(layout.x, after.x.in);
    layout.image = checked_mul(layout.y, after.y.in);
    layout.batch = checked_mul(layout.image, after.images);
    const int64_t count = checked_mul(layout.batch, after.batches) / chunk_lanes;
    layout.offset = builder.reserve(count * chunk_lanes, 2);
    after.a.buffer = WorkspaceArgument{};

    const Repacking repacking{layout.offset / chunk_lanes,
                              product.a.layout.channel == 1 && !folds_taps(product) ? a_span / chunk_lanes : 0,
                              Divisor::of(chunks),
                              Divisor::of(after.x.in),
                              Divisor::of(after.y.in),
                              Divisor::of(after.images),
                              Divisor::of(product.channels),
                              static_cast<uint32_t>(across.taps),
                              static_cast<uint32_t>(across.stride),
                              static_cast<uint32_t>(across.dilation),
                              static_cast<uint32_t>(across.pad),
                              indexing::counted(count, "chunks to repack"),
                              product.a.layout.channel != 1};
    builder.add({"product_repack.cl"}, "", "repack_a",
                {product.a.buffer, WorkspaceArgument{}, builder.describe(product, 1), ValueArgument::of(repacking)},
                count);
    return after;
}

}  // namespace aclbench::product

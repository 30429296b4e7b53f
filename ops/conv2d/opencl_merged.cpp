// The method for groups that are too small for tensor cores. See conv2d_merged.cl.

#include "base/arithmetic.h"
#include "ops/conv2d/opencl.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::conv2d {
namespace {

/// `Merging` in conv2d_merged.cl.
struct Merging {
    int64_t offset;
    indexing::Divisor channels, taps_y, filters, chunks;
    uint32_t count;
};

/// As many groups as fit 64 channels and 64 filters become one. In f32, where each term costs more, the limit is 32.
product::Product with_merged_groups(const product::Product& conv) {
    int64_t groups = std::max<int64_t>((conv.dtype == DType::f32 ? 32 : 64) / std::max(conv.channels, conv.columns), 1);
    while (conv.batches % groups != 0) {
        --groups;
    }
    product::Product merged = conv;
    merged.batches /= groups;
    merged.channels *= groups;
    merged.columns *= groups;
    merged.a.layout.batch *= groups;
    merged.dst.layout.batch *= groups;
    const int64_t terms = merged.taps() * merged.channels;
    merged.b.buffer = WorkspaceArgument{};
    merged.b.layout = {0, merged.columns * terms, terms, merged.x.taps * merged.channels, merged.channels, 1};
    return merged;
}

LaunchPlan plan_merged(const PlanRequest& request, const product::Product& conv) {
    using indexing::Divisor;
    require_hopper(request.device);
    require(is_float(conv.dtype), "it takes floats, not {}", dtype_name(conv.dtype));
    // The zero weights lose nothing to truncation, but a very short sum's bound has no room for that of its own terms.
    require(conv.dtype != DType::f32 || conv.depth(1) >= 32, "in f32 it takes sums of at least 32 terms, not {}",
            conv.depth(1));
    product::Product merged = with_merged_groups(conv);
    require(merged.batches < conv.batches, "it takes groups of which several fit 64 channels, or 32 in f32");
    require(merged.has_aligned_a(8) && merged.has_aligned_dst(8), "it takes channels in aligned chunks of 8");

    product::PlanBuilder builder(request, conv);
    const int64_t count = checked_mul(merged.batches, merged.b.layout.batch);
    merged.b.layout.offset = builder.reserve(count, item_size(conv.dtype));
    const int64_t chunks = conv.batches * conv.columns / 8;
    const Argument merging = ValueArgument::of(Merging{merged.b.layout.offset, Divisor::of(merged.channels),
                                                       Divisor::of(conv.y.taps), Divisor::of(merged.columns),
                                                       Divisor::of(chunks), indexing::counted(count, "weights")});
    const Argument given = builder.describe(conv, 1);
    builder.add({"conv2d_merged.cl"}, "", "merge_weights", {conv.b.buffer, WorkspaceArgument{}, given, merging}, count)
        .once = true;
    (conv.dtype == DType::f32 ? product::multiply_bf16x6 : product::multiply_on_hopper)(builder, request, merged);
    builder.add({"conv2d_merged.cl"}, "", "sum_nans_again",
                {conv.a.buffer, conv.b.buffer, TensorArgument{conv.bias}, conv.dst.buffer, given, merging},
                checked_mul(conv.rows(), chunks));
    return builder.finish();
}

}  // namespace

const product::Method merged_method{
    "merged", plan_merged,
    [](const PlanRequest&, const product::Product& conv) { return conv.channels < 16 || conv.columns < 16; },
    [](const PlanRequest& request, const product::Product& conv) {
        return (conv.dtype == DType::f32 ? product::bf16x6 : product::hopper)
            .tunables(request, with_merged_groups(conv));
    }};

}  // namespace aclbench::conv2d

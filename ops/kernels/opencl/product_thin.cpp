// The method for a few rows. See product_thin.cl.

#include <algorithm>
#include <map>

#include "base/arithmetic.h"
#include "ops/kernels/opencl/product.h"
#include "ops/kernels/opencl/tensor_cores.h"

namespace aclbench::product {
namespace {

constexpr int64_t most_thin_rows = 16;

const char* b_macro(DType dtype) {
    static const std::map<DType, const char*> macros{{DType::f32, "-DB_F32"},
                                                     {DType::f16, "-DB_F16"},
                                                     {DType::bf16, "-DB_BF16"},
                                                     {DType::q4_0, "-DB_Q4_0"},
                                                     {DType::q8_0, "-DB_Q8_0"}};
    const auto found = macros.find(dtype);
    return found != macros.end() ? found->second : nullptr;
}

bool decodes_b(const Product& product) {
    return !is_quantized(product.dtype) && product.b.dtype != product.dtype;
}

int64_t power_above(int64_t count) {
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
}

/// How the work is shared out. The names are those of product_thin.cl.
struct ThinShape {
    bool in_place = false;
    Contiguity b{true, true};
    int64_t piece = 1, rows = 1, group = 1, lanes = 1, held = 1, splits = 1;

    int64_t own() const { return b.along_terms ? held : piece; }
    int64_t tile_n() const { return own() * (b.along_terms ? group / lanes : lanes); }
    int64_t local_bytes() const {
        return rows * std::max(b.along_terms ? lanes * (4 * piece + 16) : 0, 4 * own() * group);
    }
    int64_t groups(const Product& product) const {
        return product.batches * ceil_div(product.rows(), rows) * ceil_div(product.columns, tile_n());
    }
};

ThinShape form_of(const Product& product) {
    const DType dtype = product.b.dtype;
    ThinShape shape;
    shape.piece = is_block_type(dtype) ? 16 * item_length(dtype) / (item_size(dtype) - 2) : 16 / item_size(dtype);
    if (const std::optional<Contiguity> b = product.contiguity_of_b(shape.piece); b && product.has_one_tap()) {
        shape.in_place = decodes_b(product) || !product.constant_b || (b->along_terms && b->aligned);
        shape.b = shape.in_place ? Contiguity{b->along_terms, b->aligned && !is_block_type(dtype)} : shape.b;
    }
    return shape;
}

void fit_to_device(ThinShape& shape, const DeviceInfo& device) {
    shape.group = indexing::group_size(device, shape.group);
    shape.lanes = std::min(shape.lanes, shape.group);
    while (shape.local_bytes() > device.local_memory_bytes && shape.group * shape.rows > 1) {
        (shape.group > 1 ? shape.group : shape.rows) /= 2;
        shape.lanes = std::min(shape.lanes, shape.group);
    }
}

ThinShape usual_thin_shape(const DeviceInfo& device, const Product& product) {
    ThinShape shape = form_of(product);
    const int64_t depth = product.depth(4);
    const int64_t pieces = power_above(ceil_div(shape.b.along_terms ? depth : product.columns, shape.piece));
    shape.rows = std::min<int64_t>({power_above(product.rows()), shape.b.along_terms ? 4 : 32 / shape.piece, 4});
    shape.held = 4;
    if (!shape.b.along_terms) {
        shape.group = 512;
        shape.lanes = std::min<int64_t>(pieces, 8);
        // Narrower tiles waste part of each cache line, but make enough groups to fill the device.
        shape.lanes = std::min<int64_t>(shape.lanes, 10 * shape.groups(product) < 9 * device.compute_units ? 4 : 8);
    } else if (is_block_type(product.b.dtype)) {
        // Sharing the terms of a costs as much as decoding several blocks, so wide tiles are better.
        shape.group = 128;
        shape.lanes = std::min<int64_t>(pieces, 32);
        while (shape.groups(product) < 3 * device.compute_units && shape.lanes < std::min(pieces, shape.group)) {
            shape.lanes *= 2;
        }
    } else {
        shape.group = 256;
        shape.lanes = std::min<int64_t>(pieces, 128);
        // With too few tiles to fill the device, each gets more lanes and so fewer rounds.
        if (shape.rows == 1 && shape.groups(product) < 2 * device.compute_units) {
            shape.lanes = std::min<int64_t>(pieces, 256);
        }
    }
    fit_to_device(shape, device);
    constexpr int64_t shortest_part = 4096;
    shape.splits = std::max<int64_t>(1, std::min(device.compute_units / shape.groups(product), depth / shortest_part));
    return shape;
}

ThinShape tuned_thin_shape(const PlanRequest& request, const Product& product) {
    ThinShape shape = usual_thin_shape(request.device.info(), product);
    const auto tuned_power = [&](const char* name, int64_t usual, int64_t most) {
        const int64_t size = request.tuned(name, usual);
        require(size >= 1 && size <= most && size == power_above(size), "{} is {}; it must be a power of two up to {}",
                name, size, most);
        return size;
    };
    const int64_t width = tuned_power("tile_n", shape.tile_n(), 4096);
    shape.group = tuned_power("group", shape.group, 4096);
    shape.rows = tuned_power("tile_m", shape.rows, 16);
    shape.held = tuned_power("held", shape.held, 16);
    shape.splits = request.tuned("splits", shape.splits);
    shape.lanes = std::max<int64_t>(shape.b.along_terms ? shape.group * shape.held / width : width / shape.piece, 1);
    fit_to_device(shape, request.device.info());
    require(shape.tile_n() >= 4, "tile_n is {}; it must be at least 4", shape.tile_n());
    return shape;
}

/// The kernel reads a block as items of two bytes.
Product in_thin_items(Product product) {
    if (is_block_type(product.b.dtype)) {
        Layout& at = product.b.layout;
        for (int64_t* step : {&at.offset, &at.batch, &at.image, &at.channel}) {
            *step *= item_size(product.b.dtype) / 2;
        }
    }
    return product;
}

LaunchPlan plan_thin(const PlanRequest& request, const Product& product) {
    require(product.rows() <= most_thin_rows, "it takes up to {} rows, or as many columns in a matmul, not {}",
            most_thin_rows, product.rows());
    PlanBuilder builder(request, product);
    builder.multiply(in_thin_items(product), thin_kernel(request, product));
    return builder.finish();
}

/// Beyond a few rows a tiled method is faster, unless the product is so small that the second launch of a split sum
/// would take much of its time.
bool thin_suits(const PlanRequest& request, const Product& product) {
    if (indexing::is_cpu(request)) {
        return false;
    }
    const int64_t depth = product.depth(1);
    const double work = static_cast<double>(product.batches * product.rows()) * product.columns * depth;
    const bool has_rival = item_size(product.dtype) == 2 && has_hopper(request.device) && !product.is_swapped;
    return decodes_b(product) || product.rows() <= (has_rival ? 1 : 4) ||
           (work <= 0x1p23 && product.rows() <= depth / 64);
}

}  // namespace

bool thin_decodes(DType dtype) {
    return b_macro(dtype) != nullptr;
}

MainKernel thin_kernel(const PlanRequest& request, const Product& product) {
    const ThinShape shape = tuned_thin_shape(request, product);
    const char* type = b_macro(product.b.dtype);
    return {{"chunks.cl", "product_thin.cl"},
            "product_thin",
            fmt::format("-DPIECE={} -DROWS={} -DGROUP={} -DLANES={} -DHELD={} -DONE_TAP={:d} "
                        "-DA_ALIGNED={:d} -DB_ALONG_TERMS={:d} "
                        "-DB_ALIGNED={:d} {}",
                        shape.piece, shape.rows, shape.group, shape.lanes, shape.held, product.has_one_tap(),
                        shape.b.along_terms && product.has_aligned_a(4), shape.b.along_terms, shape.b.aligned,
                        type != nullptr ? type : ""),
            shape.rows,
            shape.tile_n(),
            shape.group,
            shape.splits,
            {.channel_lanes = 4, .slice = shape.piece, .panel = 1, .stored = true, .in_place = shape.in_place}};
}

std::vector<Tunable> thin_tunables(const PlanRequest& request, const Product& product) {
    using indexing::tunable;
    const ThinShape shape = usual_thin_shape(request.device.info(), product);
    return {tunable("tile_n", shape.tile_n(), {4, 8, 16, 32, 64, 128}), tunable("held", shape.held, {1, 2, 4, 8}),
            tunable("tile_m", shape.rows, {1, 2, 4, 8}), tunable("group", shape.group, {64, 128, 256, 512}),
            tunable("splits", shape.splits, {1, 2, 4, 8})};
}

const Method thin{"thin", plan_thin, thin_suits, thin_tunables};

}  // namespace aclbench::product

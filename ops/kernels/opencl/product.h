#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/kernels/opencl/indexing.h"

/// The batch of matrix products to which matmul and conv2d both come down on an OpenCL device. The kernels' side is
/// ops/kernels/opencl/product.cl.
namespace aclbench::product {

/// So many products of two 9-bit integers fit a 32-bit sum. Parts of a split sum are added in 64 bits.
constexpr int64_t longest_integer_sum = 32768;

/// Strides in elements. In b, `image` is the stride between columns, and y and x are the window's.
struct Layout {
    int64_t offset = 0, batch = 0, image = 0, y = 0, x = 0, channel = 0;
};

struct Coding {
    int32_t flip = 0, zero_point = 0;
};

struct Operand {
    Argument buffer;
    Layout layout;
    Coding coding;
    /// The type in which it is stored. `thin` and `thin_tensor` may be given a b in another type than a's.
    DType dtype = DType::f32;
};

/// The tensor at `index` of the problem. Supplies the layout's offset.
Operand operand(const Problem& problem, int index, Layout strides);

/// How an operand lies in memory, for a kernel that reads it in vectors.
struct Contiguity {
    /// Its terms are neighbours. Otherwise its rows or columns are.
    bool along_terms;
    /// It consists of whole, aligned vectors.
    bool aligned;
};

/// How a window slides along one axis.
struct Slide {
    int64_t in = 1, out = 1, taps = 1, stride = 1, dilation = 1, pad = 0;

    bool has_border() const { return pad > 0 || (out - 1) * stride + (taps - 1) * dilation >= in; }
};

/// dst[batch, image, y, x, column] = the sum over taps and channels of a[batch, image, y', x', channel] *
/// b[batch, column, tap y, tap x, channel].
struct Product {
    DType dtype = DType::f32;
    /// dst is s32, and takes the integer sums with their bias.
    bool gives_sums = false;
    Operand a, b, dst;
    int64_t batches = 1, images = 1, columns = 1, channels = 1;
    Slide y, x;
    bool constant_b = false;
    /// a and b have changed places, so biases and scales belong to rows.
    bool is_swapped = false;
    /// Each batch has biases and scales of its own.
    bool grouped = false;
    /// The bias's index among the tensors, or -1.
    int bias = -1;
    /// From a quantized sum to dst's steps: one in all, or one for each column.
    std::vector<float> scales{1};
    /// Results are clamped to these, before dst's zero point is added.
    float lowest = -INFINITY, highest = INFINITY;

    int64_t rows() const { return images * y.out * x.out; }
    int64_t taps() const { return y.taps * x.taps; }
    /// The terms in each sum, once the channels are rounded up to whole vectors.
    int64_t depth(int64_t lanes) const { return taps() * round_up(channels, lanes); }
    /// Groups of `lanes` channels of a are aligned vectors.
    bool has_aligned_a(int64_t lanes) const;
    /// Groups of `lanes` columns of dst are aligned vectors.
    bool has_aligned_dst(int64_t lanes) const;
    /// Groups of `lanes` rows of a, or of dst, are aligned vectors.
    bool has_aligned_rows_of_a(int64_t lanes) const;
    bool has_aligned_rows_of_dst(int64_t lanes) const;
    /// Empty if b has several taps, or is contiguous in neither direction.
    std::optional<Contiguity> contiguity_of_b(int64_t lanes) const;
    /// The taps in a row of the window are one run of elements, in a and in b.
    bool has_runs_of_taps() const {
        return x.taps > 1 && x.dilation == 1 && a.layout.channel == 1 && a.layout.x == channels &&
               b.layout.x == channels * b.layout.channel;
    }
    /// All batches read one b, which packing would copy for each.
    bool shares_b() const { return batches > 1 && b.layout.batch == 0; }
    bool has_one_tap() const { return taps() == 1 && !y.has_border() && !x.has_border(); }
    /// Each row reads one run of channels, in whole slices.
    bool is_pointwise(int64_t slice) const { return has_one_tap() && channels % slice == 0; }
};

/// The same product with a and b in each other's places. It must be of plain matrices, as a matmul is.
Product swapped(const Product& product);

/// Fills in the type, the bias, the scales and the clamp, given the range of real results that an activation lets by.
void set_arithmetic(Product& product, const Problem& problem, double lowest = -INFINITY, double highest = INFINITY);

/// `Schedule` in product.cl.
struct Schedule {
    int64_t b_offset = 0, b_batch = 0, b_panel = 0, b_row = 0;
    int64_t partial_offset = 0, own_offset = 0;
    int64_t a_bytes = 0, b_bytes = 0;
    indexing::Divisor width, column_tiles, row_tiles, splits;
    uint32_t padded_columns = 0, padded_depth = 0, split_depth = 0, b_terms = 0, shares = 0, band = 1, aligned_dst = 0;
};

/// The form in which a kernel wants its operands.
struct Packing {
    /// Channels, columns and the sum's length are rounded up to these.
    int64_t channel_lanes = 1, column_lanes = 4, slice = 1;
    /// Columns in each panel of b; 0 for a plain matrix.
    int64_t panel = 0;
    /// b keeps its stored type. Otherwise it becomes the sums' type.
    bool stored = false;
    /// The kernel reads b where it lies, so it is not packed.
    bool in_place = false;

    int64_t depth(const Product& product) const;
};

/// A kernel with the signature of product_tiled.
struct MainKernel {
    /// The files that follow product.cl in the program.
    std::vector<std::string> files;
    std::string entry, macros;
    int64_t tile_m = 1, tile_n = 1, group = 1;
    /// The sum is cut into about this many parts, each for a work-group of its own.
    int64_t splits = 1;
    Packing packing;
    /// A share is one part of the sum for one tile. If there are more shares than `most_groups`, each work-group takes
    /// several. See Schedule in product.cl for `band`.
    int64_t most_groups = INT64_MAX, band = 1;
    /// Where the kernel's own data starts in the workspace, in words: Hopper's maps, or b's parts.
    int64_t own_offset = 0;
};

/// Collects launches and their workspace.
class PlanBuilder {
public:
    /// Starts with the launches that hand the product's scales to the device.
    PlanBuilder(const PlanRequest& request, const Product& product);

    const DeviceInfo& device() const { return request_.device.info(); }
    /// Returns the offset of the new space, in items.
    int64_t reserve(int64_t items, int64_t item_bytes);
    /// `Product` in product.cl.
    Argument describe(const Product& product, int64_t channel_lanes) const;
    /// A launch of `items` work-items, in groups of `group`, or of a usual size for 0. `files` follow product.cl.
    Launch& add(std::vector<std::string> files, const std::string& macros, const char* entry,
                std::vector<Argument> arguments, int64_t items, int64_t group = 0);
    /// Packs b into the workspace, and says where it lies.
    Schedule pack_b(const Product& product, const Packing& packing);
    /// All the launches of one product.
    void multiply(const Product& product, const MainKernel& kernel);
    LaunchPlan finish();

private:
    const PlanRequest& request_;
    DType dtype_;
    bool gives_sums_;
    LaunchPlan plan_;
};

/// A GPU kernel's tile: its rows, columns and terms a slice, and the rows and columns of one work-item or warp.
struct Tile {
    int64_t m, n, k, part_m, part_n;
    /// So many sets of work-items share out the terms of each slice.
    int64_t teams = 1;

    bool operator==(const Tile&) const = default;
};

/// What the choice of a tile needs to know of it. Times are in cycles of one compute unit, fitted on an H100.
struct TileCost {
    Tile tile;
    /// Multiply-adds a cycle when the unit is full, and when one work-group has it alone.
    double rate, lone_rate;
    /// Starting and storing a tile take as long as this many terms of the sum.
    double overhead_terms;
    /// A unit runs this many work-groups together, and takes just as long for fewer.
    int64_t together = 1;
};

struct TileChoice {
    Tile tile;
    int64_t splits;
    /// How long the product should take, in cycles.
    double cycles = 0;
};

/// What it costs to add up the parts of a split sum.
double split_sum_cycles(const Product& product, int64_t splits, int64_t units);

/// The tile and the split of the sum that should finish first, given how evenly they fill the device.
TileChoice choose_tile(const Product& product, int64_t depth, const DeviceInfo& device,
                       const std::vector<TileCost>& menu);
/// `preferred` under the request's tuning.
TileChoice tuned_tile(const PlanRequest& request, const TileChoice& preferred);

/// One way to compute any product.
struct Method {
    const char* name;
    LaunchPlan (*plan)(const PlanRequest&, const Product&);
    bool (*suits)(const PlanRequest&, const Product&);
    std::vector<Tunable> (*tunables)(const PlanRequest&, const Product&);
};

extern const Method thin_tensor;
extern const Method thin;
extern const Method bf16x6;
extern const Method hopper;
extern const Method tensor;
extern const Method tiled;
extern const Method blocked;

/// Whether `thin` reads a contiguous b of this type as it is stored, beside an a in f32.
bool thin_decodes(DType dtype);
MainKernel thin_kernel(const PlanRequest& request, const Product& product);
std::vector<Tunable> thin_tunables(const PlanRequest& request, const Product& product);
void multiply_on_hopper(PlanBuilder& builder, const PlanRequest& request, const Product& given);
void multiply_bf16x6(PlanBuilder& builder, const PlanRequest& request, const Product& given);
TileChoice usual_tiled_choice(const DeviceInfo& device, const Product& product);
MainKernel tiled_kernel(const PlanRequest& request, const Product& product);
MainKernel blocked_kernel(const PlanRequest& request, const Product& product);

/// A method as an operator's implementation.
template <const Method& Way, Product (*ProductOf)(const Problem&)>
OpenClImplementation implementation() {
    return {Way.name, [](const PlanRequest& request) { return Way.plan(request, ProductOf(request.problem)); },
            [](const PlanRequest& request) { return Way.suits(request, ProductOf(request.problem)); },
            [](const PlanRequest& request) { return Way.tunables(request, ProductOf(request.problem)); }};
}

}  // namespace aclbench::product

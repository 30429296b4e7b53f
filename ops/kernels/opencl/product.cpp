#include "ops/kernels/opencl/product.h"

#include <algorithm>
#include <array>
#include <cfloat>

#include "base/arithmetic.h"
#include "op/embedded_program.h"

namespace aclbench::product {
namespace {

using indexing::counted;
using indexing::Divisor;

/// `Product` in product.cl.
struct ProductArgument {
    Layout a, b, dst;
    int64_t bias_offset, bias_stride;
    Divisor out_w, out_h, kernel_w, padded_channels;
    uint32_t batches, rows, columns, channels, depth, kernel_h;
    uint32_t in_h, in_w, stride_y, stride_x, dilation_y, dilation_x, pad_top, pad_left;
    uint32_t batch_columns, has_bias, has_column_scales, is_swapped;
    float scale, lowest, highest;
    Coding a_coding, b_coding, dst_coding;
};

constexpr const char* stages_file = "product_stages.cl";
constexpr int64_t scales_per_launch = 128;
constexpr int64_t pack_run = 8;

const char* type_macro(DType dtype) {
    if (is_quantized(dtype)) {
        return "QUANTIZED";
    }
    return dtype == DType::f32 ? "F32" : dtype == DType::f16 ? "F16" : "BF16";
}

/// An axis of one element takes no step, whatever its stride.
bool steps_by(int64_t lanes, int64_t extent, int64_t stride) {
    return extent == 1 || stride % lanes == 0;
}

/// Leaves the kernels room to add a border and a step to a coordinate in 32 bits.
uint32_t coordinate(int64_t value) {
    require(value < (1 << 30), "a window reaches position {}, and the kernel counts fewer than 2^30", value);
    return static_cast<uint32_t>(value);
}

bool has_aligned_rows(const Product& product, const Layout& at, int64_t lanes) {
    const int64_t height = product.y.out;
    const int64_t width = product.x.out;
    const bool is_one_run = height == 1 || at.y == width;
    return at.x == 1 && (is_one_run ? height * width % lanes == 0 : width % lanes == 0 && at.y % lanes == 0) &&
           at.offset % lanes == 0 && at.channel % lanes == 0 && steps_by(lanes, product.batches, at.batch) &&
           steps_by(lanes, product.images, at.image);
}

int64_t buffer_bytes(const Problem& problem, const Operand& operand) {
    const auto* tensor = std::get_if<TensorArgument>(&operand.buffer);
    return tensor != nullptr ? problem.tensors[tensor->index].buffer_bytes() : 0;
}

}  // namespace

Operand operand(const Problem& problem, int index, Layout strides) {
    const TensorDesc& desc = problem.tensors[index];
    strides.offset = desc.offset;
    const int32_t flip = desc.dtype == DType::qasymm8_signed ? 128 : 0;
    return {TensorArgument{index}, strides, {flip, desc.quant.zero_point + flip}, desc.dtype};
}

bool Product::has_aligned_a(int64_t lanes) const {
    const Layout& at = a.layout;
    return at.channel == 1 && channels % lanes == 0 && at.offset % lanes == 0 && steps_by(lanes, batches, at.batch) &&
           steps_by(lanes, images, at.image) && steps_by(lanes, y.in, at.y) && steps_by(lanes, x.in, at.x);
}

Product swapped(const Product& product) {
    const auto turned = [](Operand operand) {
        std::swap(operand.layout.x, operand.layout.image);
        return operand;
    };
    Product after = product;
    after.a = turned(product.b);
    after.b = turned(product.a);
    std::swap(after.dst.layout.x, after.dst.layout.channel);
    after.x = {product.columns, product.columns};
    after.columns = product.rows();
    after.dtype = after.a.dtype;
    after.constant_b = false;
    after.is_swapped = !product.is_swapped;
    return after;
}

void set_arithmetic(Product& product, const Problem& problem, double lowest, double highest) {
    product.dtype = product.a.dtype;
    product.bias = problem.index_of("bias");
    const DType dst_type = problem.output().dtype;
    product.gives_sums = dst_type == DType::s32;
    if (is_quantized(dst_type)) {
        const Quantization& dst = problem.output().quant;
        const Quantization& b = problem.tensors[1].quant;
        product.scales.resize(std::max<size_t>(b.scales.size(), 1));
        for (int64_t column = 0; column < std::ssize(product.scales); ++column) {
            const double scale = double{problem.tensors[0].quant.scale()} * b.scale(column) / dst.scale();
            product.scales[column] = static_cast<float>(std::min(scale, double{FLT_MAX}));
        }
        lowest = std::max(lowest / dst.scale(), lowest_value(dst_type) - dst.zero_point);
        highest = std::min(highest / dst.scale(), highest_value(dst_type) - dst.zero_point);
    }
    product.lowest = static_cast<float>(lowest);
    product.highest = static_cast<float>(highest);
}

bool Product::has_aligned_dst(int64_t lanes) const {
    const Layout& at = dst.layout;
    return at.channel == 1 && columns % lanes == 0 && at.offset % lanes == 0 && steps_by(lanes, batches, at.batch) &&
           steps_by(lanes, images, at.image) && steps_by(lanes, y.out, at.y) && steps_by(lanes, x.out, at.x);
}

bool Product::has_aligned_rows_of_a(int64_t lanes) const {
    return has_one_tap() && x.stride == 1 && (y.stride == 1 || y.out == 1) && has_aligned_rows(*this, a.layout, lanes);
}

bool Product::has_aligned_rows_of_dst(int64_t lanes) const {
    return has_aligned_rows(*this, dst.layout, lanes);
}

std::optional<Contiguity> Product::contiguity_of_b(int64_t lanes) const {
    const Layout& at = b.layout;
    if (taps() > 1 || (at.channel != 1 && at.image != 1)) {
        return std::nullopt;
    }
    const bool along_terms = at.channel == 1 && (at.image != 1 || channels >= columns);
    const bool has_aligned_lines = along_terms ? channels % lanes == 0 && steps_by(lanes, columns, at.image)
                                               : columns % lanes == 0 && steps_by(lanes, channels, at.channel);
    return Contiguity{along_terms, has_aligned_lines && at.offset % lanes == 0 && steps_by(lanes, batches, at.batch)};
}

int64_t Packing::depth(const Product& product) const {
    return round_up(product.depth(channel_lanes), slice);
}

PlanBuilder::PlanBuilder(const PlanRequest& request, const Product& product)
    : request_(request), dtype_(product.dtype), gives_sums_(product.gives_sums) {
    const int64_t count = std::ssize(product.scales);
    if (count == 1) {
        return;
    }
    // A plan brings no buffers of its own, so the scales travel as arguments.
    reserve(count, sizeof(float));
    for (int64_t first = 0; first < count; first += scales_per_launch) {
        std::array<float, scales_per_launch> scales{};
        const int64_t length = std::min(scales_per_launch, count - first);
        std::copy_n(product.scales.begin() + first, length, scales.begin());
        add({stages_file}, "", "store_scales",
            {WorkspaceArgument{}, ValueArgument::of(scales), ValueArgument::of(counted(first, "scales")),
             ValueArgument::of(counted(length, "scales"))},
            length)
            .once = true;
    }
}

int64_t PlanBuilder::reserve(int64_t items, int64_t item_bytes) {
    const int64_t start = round_up(plan_.requirements.workspace_bytes, 256);
    plan_.requirements.workspace_bytes = checked_add(start, checked_mul(items, item_bytes));
    return start / item_bytes;
}

Argument PlanBuilder::describe(const Product& product, int64_t channel_lanes) const {
    const Slide& y = product.y;
    const Slide& x = product.x;
    for (const Slide* slide : {&y, &x}) {
        coordinate((slide->out - 1) * slide->stride + (slide->taps - 1) * slide->dilation);
    }
    const TensorDesc* bias = product.bias >= 0 ? &request_.problem.tensors[product.bias] : nullptr;
    const int64_t padded_channels = round_up(product.channels, channel_lanes);
    return ValueArgument::of(ProductArgument{
        .a = product.a.layout,
        .b = product.b.layout,
        .dst = product.dst.layout,
        .bias_offset = bias != nullptr ? bias->offset : 0,
        .bias_stride = bias != nullptr ? bias->strides[0] : 0,
        .out_w = Divisor::of(x.out),
        .out_h = Divisor::of(y.out),
        .kernel_w = Divisor::of(x.taps),
        .padded_channels = Divisor::of(padded_channels),
        .batches = counted(product.batches, "batches"),
        .rows = counted(product.rows(), "rows"),
        .columns = counted(product.columns, "columns"),
        .channels = counted(product.channels, "channels"),
        .depth = counted(product.taps() * padded_channels, "terms in a sum"),
        .kernel_h = coordinate(y.taps),
        .in_h = coordinate(y.in),
        .in_w = coordinate(x.in),
        .stride_y = coordinate(y.stride),
        .stride_x = coordinate(x.stride),
        .dilation_y = coordinate(y.dilation),
        .dilation_x = coordinate(x.dilation),
        .pad_top = coordinate(y.pad),
        .pad_left = coordinate(x.pad),
        .batch_columns = counted(product.grouped ? product.columns : 0, "columns"),
        .has_bias = bias != nullptr,
        .has_column_scales = product.scales.size() > 1,
        .is_swapped = product.is_swapped,
        .scale = product.scales[0],
        .lowest = product.lowest,
        .highest = product.highest,
        .a_coding = product.a.coding,
        .b_coding = product.b.coding,
        .dst_coding = product.dst.coding,
    });
}

Launch& PlanBuilder::add(std::vector<std::string> files, const std::string& macros, const char* entry,
                         std::vector<Argument> arguments, int64_t items, int64_t group) {
    group = group == 0 ? indexing::group_size(device(), 128) : group;
    require(group <= device().max_work_group_size && group <= device().max_work_item_sizes.at(0),
            "it needs groups of {} work-items, and the device takes {}", group, device().max_work_group_size);
    files.insert(files.begin(), {"indexing.cl", "product.cl"});
    return plan_.launches.emplace_back(Launch{
        embedded_program(files, fmt::format("-D{} -DGIVES_SUMS={:d} {}", type_macro(dtype_), gives_sums_, macros)),
        entry,
        std::move(arguments),
        {counted(round_up(items, group), "work-items")},
        {group}});
}

Schedule PlanBuilder::pack_b(const Product& product, const Packing& packing) {
    Schedule schedule;
    const int64_t depth = counted(packing.depth(product), "terms in a sum");
    const int64_t columns = round_up(product.columns, std::max(packing.column_lanes, packing.panel));
    schedule.padded_depth = schedule.b_terms = depth;
    schedule.padded_columns = counted(columns, "columns");
    schedule.b_row = packing.panel != 0 ? packing.panel : columns;
    schedule.width = Divisor::of(schedule.b_row);
    schedule.b_panel = depth * schedule.b_row;
    schedule.b_batch = depth * columns;
    schedule.b_offset =
        reserve(checked_mul(product.batches, schedule.b_batch), packing.stored ? item_size(product.dtype) : 4);
    const int64_t runs = ceil_div(depth, pack_run);
    add({stages_file}, packing.stored ? "-DPACK_STORED" : "", "pack_b",
        {product.b.buffer, WorkspaceArgument{}, describe(product, packing.channel_lanes), ValueArgument::of(schedule),
         ValueArgument::of(Divisor::of(columns)), ValueArgument::of(Divisor::of(runs))},
        product.batches * runs * columns)
        .once = product.constant_b;
    return schedule;
}

void PlanBuilder::multiply(const Product& product, const MainKernel& kernel) {
    const Packing& packing = kernel.packing;
    const Argument description = describe(product, packing.channel_lanes);
    Schedule schedule;
    if (packing.in_place) {
        schedule.b_offset = product.b.layout.offset;
        schedule.b_batch = product.b.layout.batch;
        schedule.b_panel = product.b.layout.image;
        schedule.b_row = product.b.layout.channel;
        schedule.b_bytes = buffer_bytes(request_.problem, product.b);
        schedule.b_terms = product.channels;
        schedule.padded_columns = counted(round_up(product.columns, packing.column_lanes), "columns");
        schedule.padded_depth = counted(packing.depth(product), "terms in a sum");
    } else {
        schedule = pack_b(product, packing);
    }

    require(kernel.splits >= 1, "splits is {}; it must be at least 1", kernel.splits);
    schedule.split_depth = round_up(ceil_div(schedule.padded_depth, kernel.splits), packing.slice);
    if (is_quantized(product.dtype)) {
        schedule.split_depth = std::min<int64_t>(schedule.split_depth, longest_integer_sum);
    }
    const int64_t splits = ceil_div(schedule.padded_depth, schedule.split_depth);
    const bool has_last_stage = splits > 1 || product.gives_sums;
    const int64_t all_rows = product.batches * product.rows();
    if (has_last_stage) {
        schedule.partial_offset = reserve(checked_mul(splits * all_rows, schedule.padded_columns), 4);
    }
    schedule.a_bytes = buffer_bytes(request_.problem, product.a);
    schedule.splits = Divisor::of(splits);
    schedule.column_tiles = Divisor::of(ceil_div(product.columns, kernel.tile_n));
    schedule.row_tiles = Divisor::of(ceil_div(product.rows(), kernel.tile_m));
    schedule.aligned_dst = product.has_aligned_dst(has_last_stage ? 4 : packing.column_lanes);

    const int64_t tiles = product.batches * schedule.row_tiles.value * schedule.column_tiles.value;
    schedule.shares = counted(checked_mul(tiles, splits), "tiles");
    schedule.band = std::min<int64_t>(kernel.band, schedule.row_tiles.value);
    const int64_t groups = std::min<int64_t>(schedule.shares, kernel.most_groups);
    schedule.own_offset = kernel.own_offset;
    const Argument no_buffer = TensorArgument{-1};
    add(kernel.files, kernel.macros, kernel.entry.c_str(),
        {product.a.buffer, packing.in_place ? product.b.buffer : WorkspaceArgument{}, TensorArgument{product.bias},
         product.dst.buffer, plan_.requirements.workspace_bytes > 0 ? WorkspaceArgument{} : no_buffer, description,
         ValueArgument::of(schedule)},
        groups * kernel.group, kernel.group);
    if (has_last_stage) {
        const int64_t quads = ceil_div(product.columns, 4);
        add({stages_file}, packing.stored ? "-DPACK_STORED" : "", "finish_sums",
            {TensorArgument{product.bias}, product.dst.buffer, WorkspaceArgument{}, description,
             ValueArgument::of(schedule), ValueArgument::of(Divisor::of(quads)),
             ValueArgument::of(Divisor::of(product.rows()))},
            all_rows * quads);
    }
}

LaunchPlan PlanBuilder::finish() {
    const int64_t workspace_bytes = plan_.requirements.workspace_bytes;
    require(workspace_bytes <= device().max_buffer_bytes,
            "it needs a workspace of {} bytes, and the device's buffers hold {}", workspace_bytes,
            device().max_buffer_bytes);
    for (Launch& launch : plan_.launches) {
        launch.program.options +=
            " " + indexing::index_option(request_.problem, workspace_bytes) + " " + indexing::ptx_option(device());
    }
    return std::move(plan_);
}

}  // namespace aclbench::product

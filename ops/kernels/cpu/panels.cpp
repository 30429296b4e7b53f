#include "ops/kernels/cpu/panels.h"

#include <algorithm>
#include <cfloat>
#include <cstring>
#include "ops/spec/quantization.h"

namespace aclbench::cpu {
namespace {

/// `quad_type` is what the tensor's side of a product of byte quads takes.
Conversion operand_conversion(const TensorDesc& tensor, Operands operands, DType quad_type) {
    const DType type = operands == Operands::f32 || operands == Operands::f32_quads ? DType::f32
                       : operands == Operands::bf16_pairs                           ? DType::bf16
                       : operands == Operands::s16_pairs                            ? DType::s16
                                                                                    : quad_type;
    return {tensor.dtype, type, tensor.quant.zero_point};
}

Conversion bias_conversion(DType dtype) {
    return is_quantized(dtype) ? Conversion(DType::s32, DType::s32) : Conversion(dtype, DType::f32);
}

/// A panel's width in vectors. Panels are about equally wide, since a narrow last one would leave the FMA units idle.
int64_t panel_vectors(const TileRoutines& tiles, int64_t filters, int64_t most) {
    return ceil_div(ceil_div(filters, tiles.lanes), ceil_div(filters, most * tiles.lanes));
}

}  // namespace

double row_cost(const TileRoutines& tiles, int64_t filters, int64_t terms) {
    // A narrower panel is no quicker, because each multiply-add then waits for the one before it.
    constexpr double fewest_vectors = 1.15;
    constexpr double cost_of_adding_lanes = 10;
    const int64_t vectors = ceil_div(filters, tiles.lanes);
    const int64_t width = panel_vectors(tiles, filters, tiles.most_vectors);
    const int64_t steps = terms / tiles.steps_at_once();
    const int64_t whole_panels = vectors / width;
    const auto panel_cost = [&](int64_t count) {
        return std::max(fewest_vectors, static_cast<double>(count)) * static_cast<double>(steps) +
               (tiles.steps_at_once() > 1 ? cost_of_adding_lanes : 0);
    };
    return static_cast<double>(whole_panels) * panel_cost(width) +
           (vectors % width > 0 ? panel_cost(vectors % width) : 0);
}

const TileRoutines& choose_tiles(DType dtype, const Convolution& c) {
    const TileRoutines& usual = tile_routines(dtype);
    const TileRoutines& quads = f32_quad_routines();
    const int64_t terms = c.taps() * c.channels;
    // Panels of quads take longer to pack, which only enough rows make up for.
    constexpr int64_t fewest_rows = 32;
    const bool can_take_quads =
        usual.operands == Operands::f32 && c.channels % quads.steps_at_once() == 0 && c.pixels() >= fewest_rows;
    return can_take_quads && row_cost(quads, c.filters, terms) < 0.85 * row_cost(usual, c.filters, terms) ? quads
                                                                                                          : usual;
}

bool can_pack_across(DType dtype, const Convolution& c, const TileRoutines& tiles) {
    return dtype == DType::f32 && tiles.operands == Operands::f32 && c.taps() == 1 && c.weights.image == step_bytes;
}

PixelFormat pixel_format(const Problem& problem, const Convolution& convolution, const TileRoutines& tiles) {
    const TensorDesc& src = problem.tensors[0];
    PixelFormat format{operand_conversion(src, tiles.operands, DType::qasymm8), convolution.channels};
    if (tiles.operands == Operands::bf16_pairs) {
        // A neighbour's value must not fill up the last pair: infinity times a weight of zero is not zero.
        format.channels = round_up(format.channels, 2);
    }
    if (tiles.operands == Operands::byte_quads) {
        format.border = static_cast<uint8_t>(src.quant.zero_point + (src.dtype == DType::qasymm8 ? 0 : 128));
    }
    format.overreads = format.bytes() % step_bytes != 0;
    return format;
}

PanelPacker::PanelPacker(const Problem& problem, const Convolution& convolution, const TileRoutines& tiles,
                         const PixelFormat& format, int64_t taps_per_run)
    : c_(convolution),
      tiles_(tiles),
      // Few rows would be cut into tiles that are too low for the widest panel.
      vectors_(panel_vectors(tiles, c_.filters, c_.pixels() <= 2 * tiles.rows ? tiles.vectors : tiles.most_vectors)),
      columns_(vectors_ * tiles.lanes),
      panels_(ceil_div(c_.filters, columns_)),
      last_vectors_(ceil_div(filters(panels_ - 1), tiles.lanes)),
      conversion_(operand_conversion(problem.tensors[1], tiles.operands, DType::qasymm8_signed)),
      bias_conversion_(bias_conversion(problem.dtype())),
      bias_room_(
          static_cast<int32_t>(std::max(0.0, INT32_MAX - largest_integer_sum(problem, c_.taps() * c_.channels)))),
      moves_(move_routines()),
      deal_(deal_routine(vectors_)),
      tap_bytes_(format.bytes()),
      taps_per_run_(taps_per_run),
      run_steps_(ceil_div(taps_per_run * tap_bytes_, step_bytes)),
      steps_(c_.taps() / taps_per_run * run_steps_),
      src_zero_point_(format.border) {
    const TensorDesc& weights = problem.tensors[1];
    if (tiles.operands == Operands::byte_quads) {
        weights_zero_point_ = weights.quant.zero_point - (weights.dtype == DType::qasymm8 ? 128 : 0);
    }
    checked_mul(checked_mul(c_.groups, c_.filters + tiles.lanes), checked_mul(header_rows + steps(), step_bytes));
}

int64_t PanelPacker::scratch_bytes() const {
    return tiles_.operands == Operands::f32 ? 0 : filters(0) * steps() * step_bytes;
}

const std::byte* PanelPacker::weights(const TensorPack& pack, int64_t group, int64_t panel) const {
    return pack[c_.weights_index()].first<const std::byte>() + group * c_.weights.group +
           panel * columns_ * c_.weights.image;
}

void PanelPacker::pack_header(const TensorPack& pack, int64_t group, int64_t panel, std::byte* to) const {
    const int64_t first = group * c_.filters_between_groups + panel * columns_;
    const int64_t count = filters(panel);
    std::memset(to, 0, header_rows * row_bytes(panel));
    if (pack.tensors.size() == 4 && !c_.is_transposed) {
        const int64_t step = pack[2].desc->strides[0] * pack[2].desc->item_bytes();
        bias_conversion_({pack[2].first<const std::byte>() + first * step, 0, step}, {to, 0, step_bytes}, 1, count);
    }
    if (is_quantized(pack.output().desc->dtype)) {
        auto* scales = reinterpret_cast<float*>(to + row_bytes(panel));
        auto* biases = reinterpret_cast<int32_t*>(to);
        auto* excesses = reinterpret_cast<float*>(to + 2 * row_bytes(panel));
        for (int64_t filter = 0; filter < count; ++filter) {
            scales[filter] = requantization_scale(pack, first + filter);
            const int32_t bias = std::exchange(biases[filter], std::clamp(biases[filter], -bias_room_, bias_room_));
            excesses[filter] =
                std::clamp(static_cast<float>(bias - biases[filter]) * scales[filter], -FLT_MAX, FLT_MAX);
        }
    }
}

/// Lanes without a filter must hold zeros. They all lie in the last cache line of each row.
void PanelPacker::clear_idle_lanes(int64_t panel, int64_t steps, std::byte* body) const {
    if (filters(panel) % tiles_.lanes == 0) {
        return;
    }
    const int64_t bytes = steps * row_bytes(panel);
    const int64_t row = tiles_.steps_at_once() * row_bytes(panel);
    if (row <= line_bytes) {
        std::memset(body, 0, bytes);
        return;
    }
    for (int64_t end = row; end <= bytes; end += row) {
        std::memset(body + end - line_bytes, 0, line_bytes);
    }
}

void PanelPacker::pack_across(const TensorPack& pack, int64_t group, Range panels, Range steps, std::byte* to,
                              int64_t pitch) const {
    const auto start_of = [&](int64_t panel) { return to + (panel - panels.first) * pitch; };
    for (int64_t panel = panels.first; steps.first == 0 && panel < panels.end; ++panel) {
        pack_header(pack, group, panel, start_of(panel));
        clear_idle_lanes(panel, steps.end, start_of(panel) + header_rows * row_bytes(panel));
    }
    const auto source = [&](int64_t panel) { return weights(pack, group, panel) + steps.first * c_.weights.channel; };
    const int64_t count = steps.end - steps.first;
    const int64_t last = panels.end - 1;
    const bool ends_narrow = filters(last) < columns_;
    deal_({source(panels.first), c_.weights.channel, to + header_rows * row_bytes(0), pitch, count,
           panels.end - panels.first - (ends_narrow ? 1 : 0)});
    if (ends_narrow) {
        moves_.copy_matrix({source(last), c_.weights.channel, step_bytes},
                           {start_of(last) + header_rows * row_bytes(last), row_bytes(last), step_bytes}, count,
                           filters(last), step_bytes);
    }
}

void PanelPacker::pack(const TensorPack& pack, int64_t group, int64_t panel, std::byte* to, std::byte* scratch) const {
    std::byte* body = to + header_rows * row_bytes(panel);
    pack_header(pack, group, panel, to);
    clear_idle_lanes(panel, steps(), body);
    const int64_t count = filters(panel);
    const int64_t width = row_bytes(panel);
    const int64_t row = tiles_.steps_at_once() * width;

    // Terms that share a step are first lined up filter by filter, so that whole steps can be transposed.
    const bool shares_steps = tiles_.operands != Operands::f32;
    const int64_t line = steps() * step_bytes;
    if (shares_steps && line != c_.taps() * c_.channels * conversion_.target_bytes()) {
        std::memset(scratch, 0, count * line);
    }
    const std::byte* first = weights(pack, group, panel);
    const int64_t unit = tiles_.steps_at_once() * step_bytes;
    const auto transpose_steps = [&](const std::byte* lined_up, int64_t line_step) {
        moves_.copy_matrix({lined_up, unit, line_step}, {body, row, unit}, steps() / tiles_.steps_at_once(), count,
                           unit);
    };
    if (conversion_.only_copies() && c_.taps() == 1 && c_.weights.channel == step_bytes &&
        conversion_.target_bytes() == step_bytes) {
        return transpose_steps(first, c_.weights.image);
    }
    for (int64_t tap = 0; tap < c_.taps(); ++tap) {
        const SourceMatrix source{first + c_.weights.at(0, tap / c_.columns.kernel, tap % c_.columns.kernel),
                                  c_.weights.image, c_.weights.channel};
        const int64_t at = tap / taps_per_run_ * run_steps_ * step_bytes + tap % taps_per_run_ * tap_bytes_;
        if (shares_steps) {
            conversion_(source, {scratch + at, line, conversion_.target_bytes()}, count, c_.channels);
        } else {
            conversion_(source.transposed(), {body + at / step_bytes * width, width, step_bytes}, c_.channels, count);
        }
    }
    if (shares_steps) {
        transpose_steps(scratch, line);
    }
    if (src_zero_point_ != 0) {
        subtract_zero_point_terms(scratch, count, to);
    }
}

/// The sum of (a - za)(w - zw) is that of a w, less za times the sum of (w - zw), less zw times the sum of a.
/// All of it may wrap around, since the total is right modulo 2^32.
void PanelPacker::subtract_zero_point_terms(const std::byte* lined_up, int64_t count, std::byte* initial) const {
    const TermRun run{0, steps()};
    const int64_t start = 0;
    const auto shared = static_cast<uint32_t>(c_.taps() * c_.channels * src_zero_point_ * weights_zero_point_);
    for (int64_t filter = 0; filter < count; ++filter) {
        int32_t term = 0;
        tiles_.sum_rows({.rows = lined_up + filter * steps() * step_bytes, .row_offsets = &start, .runs = &run}, 1,
                        steps() * step_bytes, true, -src_zero_point_, &term);
        reinterpret_cast<uint32_t*>(initial)[filter] += static_cast<uint32_t>(term) + shared;
    }
}

}  // namespace aclbench::cpu

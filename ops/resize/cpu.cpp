#include "ops/resize/cpu.h"

#include <cstring>
#include <numeric>
#include <optional>

#include "base/arithmetic.h"
#include "ops/kernels/cpu/float_rows.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/resize/resize.h"

namespace aclbench::resize {
namespace {

float weight_at(const Geometry& geometry, float distance) {
    const auto a = static_cast<float>(geometry.cubic_a);
    if (geometry.mode == Mode::linear) {
        return std::max(1 - distance, 0.0F);
    }
    return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                         : a * (distance - 1) * std::min(distance - 2, 0.0F) * (distance - 2);
}

/// Adds the weights of a position to those of the inputs from the result on.
int64_t add_weights(const Geometry& geometry, const Axis& axis, double at, std::span<float> weights) {
    const auto lowest = static_cast<int64_t>(std::floor(at - axis.radius)) + 1;
    const int64_t first = std::clamp<int64_t>(lowest, 0, axis.input - std::ssize(weights));
    double sum = 0;
    for (int64_t input = lowest; input < lowest + axis.taps(); ++input) {
        const int64_t held = std::clamp<int64_t>(input, 0, axis.input - 1);
        if (held == input || !geometry.excludes_outside) {
            const double distance = std::fabs(static_cast<double>(input) - at) * axis.sharpness;
            const float weight = weight_at(geometry, static_cast<float>(distance));
            weights[held - first] += weight;
            sum += weight;
        }
    }
    for (float& weight : weights) {
        weight = geometry.normalises && sum != 0 ? static_cast<float>(weight / sum) : weight;
    }
    return first;
}

AxisTaps taps_along(const Geometry& geometry, const Axis& axis) {
    AxisTaps taps{std::min(axis.taps(), axis.input), Dims(axis.output)};
    taps.weights.resize(axis.output * taps.count, taps.count == 1 ? 1 : 0);
    std::iota(taps.first.begin(), taps.first.end(), 0);
    for (int64_t output = 0; axis.is_resized() && output < axis.output; ++output) {
        // In f32 and in this order, as ONNX Runtime has it, so that both take the same side of a tie.
        const float at = static_cast<float>(static_cast<double>(output) + axis.shift) *
                             static_cast<float>(axis.numerator) / static_cast<float>(axis.denominator) +
                         static_cast<float>(axis.offset);
        const float fraction = at - std::floor(at);
        if (geometry.coordinates == Coordinates::crop && (at < 0 || at > static_cast<double>(axis.input - 1))) {
            taps.first[output] = -1;
        } else if (taps.count == 1) {
            const std::array rounds_up{fraction > 0.5F, fraction >= 0.5F, false, fraction > 0};
            const int64_t nearest =
                static_cast<int64_t>(std::floor(at)) + (rounds_up[static_cast<int>(geometry.rounding)] ? 1 : 0);
            taps.first[output] = std::clamp<int64_t>(nearest, 0, axis.input - 1);
        } else {
            taps.first[output] =
                add_weights(geometry, axis, at, std::span(taps.weights).subspan(output * taps.count, taps.count));
        }
    }
    return taps;
}

VectorTaps in_vectors(const AxisTaps& taps, int64_t pixel, int64_t lanes) {
    VectorTaps table{taps.count, pixel};
    const int64_t count = std::ssize(taps.first) * pixel;
    for (int64_t start = 0; start < count; start += lanes) {
        Dims inputs(lanes);
        table.weights.resize(table.weights.size() + taps.count * lanes);
        for (int64_t lane = 0; lane < lanes; ++lane) {
            const int64_t at = std::min(start + lane, count - 1);
            inputs[lane] = std::max<int64_t>(taps.first[at / pixel], 0) * pixel + at % pixel;
            for (int64_t tap = 0; tap < taps.count; ++tap) {
                table.weights[start * taps.count + tap * lanes + lane] = taps.weights[at / pixel * taps.count + tap];
            }
        }
        const auto [low, high] = std::ranges::minmax(inputs);
        require(high - low <= INT32_MAX, "it resizes rows of fewer than 2^31 elements");
        table.starts.push_back({low, high - low < lanes});
        for (const int64_t input : inputs) {
            table.distances.push_back(static_cast<int32_t>(input - low));
        }
    }
    return table;
}

/// An axis of both tensors. Steps are in bytes.
struct WalkedAxis {
    bool is_resized = false;
    int64_t input = 1, output = 1, src = 0, dst = 0;
    AxisTaps taps = {1, {0}, {1}};
};

/// A row runs along the innermost axis in memory. If that one is not resized, its elements are a pixel, and the row
/// runs along the next. A cell is a row of the output: the input's rows are blended first, and then their pixels.
class ResizeKernel final : public Kernel {
public:
    explicit ResizeKernel(const Problem& problem)
        : routines_(row_routines()),
          dtype_(problem.dtype()),
          item_(item_size(dtype_)),
          fill_(stored_fill(problem)),
          threads_(problem.threads) {
        const Geometry geometry = Geometry::of(problem);
        for (size_t index = 0; index < geometry.axes.size(); ++index) {
            if (const Axis& axis = geometry.axes[index]; axis.output > 1 || axis.is_resized()) {
                outer_.push_back({axis.is_resized(), axis.input, axis.output, problem.tensors[0].strides[index] * item_,
                                  problem.output().strides[index] * item_, taps_along(geometry, axis)});
            }
        }
        std::ranges::stable_sort(outer_, {},
                                 [](const WalkedAxis& axis) { return axis.output > 1 ? axis.dst : INT64_MAX; });
        pixel_.src = pixel_.dst = item_;
        for (WalkedAxis* axis : {&pixel_, &row_}) {
            if (!outer_.empty() && (axis == &row_ || !outer_.front().is_resized)) {
                *axis = std::move(outer_.front());
                outer_.erase(outer_.begin());
            }
        }
        crops_row_ = std::ranges::min(row_.taps.first) < 0;
        const bool has_wide_pixels = pixel_.output >= routines_.lanes;
        const bool widens = dtype_ == DType::f32 || dtype_ == DType::f16 || dtype_ == DType::bf16 ||
                            dtype_ == DType::u8 || dtype_ == DType::s8 || is_quantized(dtype_);
        if (geometry.mode != Mode::nearest || (widens && !has_wide_pixels)) {
            floats_.emplace(dtype_);
            vectors_ =
                has_wide_pixels ? std::nullopt : std::optional(in_vectors(row_.taps, pixel_.output, routines_.lanes));
            input_floats_ = round_up(row_.input * pixel_.input + rowwise::widest_vector, rowwise::widest_vector);
            scratch_floats_ = 2 * input_floats_ + round_up(row_.output * pixel_.output, rowwise::widest_vector);
        }
    }

    Requirements requirements() const override {
        Requirements needs;
        needs.workspace_bytes = checked_mul(scratch_floats_, threads_ * int64_t{sizeof(float)});
        for (const WalkedAxis& axis : outer_) {
            needs.grid.extents[0] *= axis.output;
        }
        needs.grid.min_cells_per_window =
            ceil_div(rowwise::elements_per_thread, std::max(row_.input, row_.output) * pixel_.output);
        return needs;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        Outputs at{};
        for (int64_t axis = 0, rest = window.begin[0]; rest > 0; rest /= outer_[axis++].output) {
            at[axis] = rest % outer_[axis].output;
        }
        for (int64_t row = window.begin[0]; row < window.end[0]; ++row) {
            write_row(pack, at, static_cast<float*>(pack.workspace) + thread * scratch_floats_);
            for (size_t axis = 0; axis < outer_.size() && ++at[axis] == outer_[axis].output; ++axis) {
                at[axis] = 0;
            }
        }
    }

private:
    using Outputs = std::array<int64_t, max_rank>;

    void write_row(const TensorPack& pack, const Outputs& at, float* scratch) const {
        const auto* src = pack[0].first<const std::byte>();
        auto* dst = pack.output().first<std::byte>();
        bool is_outside = false;
        for (size_t axis = 0; axis < outer_.size(); ++axis) {
            const int64_t first = outer_[axis].taps.first[at[axis]];
            is_outside |= first < 0;
            src += std::max<int64_t>(first, 0) * outer_[axis].src;
            dst += at[axis] * outer_[axis].dst;
        }
        if (!is_outside) {
            floats_ ? blend_row(src, dst, at, scratch) : copy_row(src, dst);
        }
        for (int64_t x = 0; (is_outside || crops_row_) && x < row_.output; ++x) {
            for (int64_t lane = 0; (is_outside || row_.taps.first[x] < 0) && lane < pixel_.output; ++lane) {
                std::memcpy(dst + x * row_.dst + lane * pixel_.dst, &fill_, item_);
            }
        }
    }

    void copy_row(const std::byte* src, std::byte* dst) const {
        const bool is_whole = pixel_.src == item_ && pixel_.dst == item_;
        for (const int64_t x : row_.taps.first) {
            for (int64_t lane = 0; x >= 0 && lane < (is_whole ? 1 : pixel_.output); ++lane) {
                std::memcpy(dst + lane * pixel_.dst, src + x * row_.src + lane * pixel_.src,
                            is_whole ? pixel_.output * item_ : item_);
            }
            dst += row_.dst;
        }
    }

    bool holds_floats(int64_t row_step, int64_t pixel_step) const {
        return dtype_ == DType::f32 && pixel_step == item_ && row_step == pixel_.output * item_;
    }

    /// Pixels of one element go as a single row of a matrix, which converts faster than a column.
    template <class Byte>
    cpu::MatrixAt<Byte> as_matrix(Byte* first, int64_t row_step, int64_t pixel_step) const {
        return {first, row_step, pixel_.output > 1 ? pixel_step : row_step};
    }
    void convert(const cpu::Conversion& conversion, cpu::SourceMatrix from, cpu::TargetMatrix to,
                 int64_t pixels) const {
        conversion(from, to, pixel_.output > 1 ? pixels : 1, pixel_.output > 1 ? pixel_.output : pixels);
    }

    /// Adds the input's rows for the taps of the outer axes from `axis` on. Gives whether `scratch` still holds no sum.
    bool add_rows(const std::byte* src, float weight, size_t axis, const Outputs& at, float* scratch,
                  bool is_first) const {
        while (axis < outer_.size() && outer_[axis].taps.count == 1) {
            ++axis;
        }
        if (axis < outer_.size()) {
            const AxisTaps& taps = outer_[axis].taps;
            for (int64_t tap = 0; tap < taps.count; ++tap) {
                if (const float own = taps.weights[at[axis] * taps.count + tap]; own != 0) {
                    is_first = add_rows(src + tap * outer_[axis].src, weight * own, axis + 1, at, scratch, is_first);
                }
            }
            return is_first;
        }
        if (!holds_floats(row_.src, pixel_.src)) {
            std::byte* widened = cpu::bytes_of(scratch + input_floats_);
            convert(floats_->widen, as_matrix(src, row_.src, pixel_.src), as_matrix(widened, pixel_.input * 4, 4),
                    row_.input);
            src = widened;
        }
        routines_.add_row(reinterpret_cast<const float*>(src), weight, scratch, row_.input * pixel_.input, is_first);
        return false;
    }

    void blend_row(const std::byte* src, std::byte* dst, const Outputs& at, float* scratch) const {
        add_rows(src, 1, 0, at, scratch, true);
        const bool is_direct = holds_floats(row_.dst, pixel_.dst);
        float* results = is_direct ? reinterpret_cast<float*>(dst) : scratch + 2 * input_floats_;
        const int64_t count = row_.output * pixel_.output;
        vectors_ ? routines_.blend_vectors(scratch, *vectors_, results, count)
                 : routines_.blend_pixels(scratch, pixel_.output, row_.taps, results);
        if (item_ == 1) {
            routines_.clamp_row(results, count, static_cast<float>(lowest_value(dtype_)),
                                static_cast<float>(highest_value(dtype_)));
        }
        if (!is_direct) {
            convert(floats_->narrow, as_matrix<const std::byte>(cpu::bytes_of(results), pixel_.output * 4, 4),
                    as_matrix(dst, row_.dst, pixel_.dst), row_.output);
        }
    }

    RowRoutines routines_;
    DType dtype_;
    int64_t item_;
    uint64_t fill_;
    int threads_;
    WalkedAxis pixel_, row_;
    std::vector<WalkedAxis> outer_;
    bool crops_row_ = false;
    /// Empty if whole pixels are copied.
    std::optional<cpu::FloatRows> floats_;
    std::optional<VectorTaps> vectors_;
    /// A thread's scratch has the blended row, a widened one, and the results.
    int64_t input_floats_ = 0;
    int64_t scratch_floats_ = 0;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", [](const Problem& problem) -> std::unique_ptr<Kernel> {
                 return std::make_unique<ResizeKernel>(problem);
             }}};
}

}  // namespace aclbench::resize

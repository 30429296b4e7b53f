#include <cmath>
#include <cstring>

#include "base/arithmetic.h"
#include "ops/kernels/cpu/float_rows.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/pool3d/pool3d.h"

namespace aclbench::pool3d {
namespace {

/// The taps [begin, end) of a window fall on the input, and the first `bordered` on it or on its border.
struct TapRange {
    int64_t begin, end, bordered;

    TapRange(const WindowAxis& axis, int64_t output) {
        const auto taps_before = [&](int64_t limit) {
            return std::min(axis.kernel, ceil_div(std::max<int64_t>(limit - axis.start(output), 0), axis.dilation));
        };
        begin = taps_before(0);
        end = taps_before(axis.input);
        bordered = taps_before(axis.input + axis.after);
    }
};

/// A cell is one row of the output. Each row of the input that it reads is widened to floats once.
class RowKernel final : public Kernel {
public:
    explicit RowKernel(const Problem& problem)
        : window_(spatial_window(problem)),
          shape_(problem.output().shape),
          floats_(problem.dtype()),
          index_steps_(index_steps(problem)),
          averages_(averages(problem)),
          counts_border_(problem.flag("count_include_pad")),
          threads_(problem.threads),
          scratch_bytes_(round_up(12 * shape_[4] + 4 * window_[2].input, cpu::line_bytes)) {
        for (int64_t x = 0; x < shape_[4]; ++x) {
            columns_.emplace_back(window_[2], x);
        }
    }

    Requirements requirements() const override {
        Requirements needs;
        needs.workspace_bytes = checked_mul(threads_, scratch_bytes_);
        needs.grid = {{shape_[0] * shape_[2], shape_[3], shape_[1]},
                      ceil_div(rowwise::elements_per_thread / shape_[4] + 1, tap_count(window_))};
        return needs;
    }

    void run(const TensorPack& pack, const Window& cells, int thread) const override {
        auto* places = reinterpret_cast<int64_t*>(static_cast<std::byte*>(pack.workspace) + thread * scratch_bytes_);
        for (int64_t plane = cells.begin[0]; plane < cells.end[0]; ++plane) {
            for (int64_t y = cells.begin[1]; y < cells.end[1]; ++y) {
                for (int64_t channel = cells.begin[2]; channel < cells.end[2]; ++channel) {
                    pool_row(pack, {plane / shape_[2], channel, plane % shape_[2], y}, places);
                }
            }
        }
    }

private:
    using RowAt = std::array<int64_t, 4>;

    static std::byte* row_of(const PackedTensor& tensor, const RowAt& at) {
        const Dims& steps = tensor.desc->strides;
        return tensor.first<std::byte>() +
               (at[0] * steps[0] + at[1] * steps[1] + at[2] * steps[2] + at[3] * steps[3]) * tensor.desc->item_bytes();
    }
    static int64_t step_of(const PackedTensor& tensor) { return tensor.desc->strides[4] * tensor.desc->item_bytes(); }

    void add_row(const float* row, int64_t row_place, float* results, int64_t* places) const {
        const WindowAxis& across = window_[2];
        for (int64_t x = 0; x < shape_[4]; ++x) {
            for (int64_t tap = columns_[x].begin; tap < columns_[x].end; ++tap) {
                const int64_t at = across.start(x) + tap * across.dilation;
                if (averages_) {
                    results[x] += row[at];
                } else {
                    const bool wins = (places[x] < 0) | (!(row[at] <= results[x]) & !std::isnan(results[x]));
                    results[x] = wins ? row[at] : results[x];
                    places[x] = wins ? row_place + at * index_steps_[2] : places[x];
                }
            }
        }
    }

    void pool_row(const TensorPack& pack, const RowAt& at, int64_t* places) const {
        const int64_t width = shape_[4];
        auto* results = reinterpret_cast<float*>(places + width);
        float* row = results + width;
        std::fill_n(results, width, 0.0F);
        std::fill_n(places, width, -1);
        const TapRange planes(window_[0], at[2]);
        const TapRange rows(window_[1], at[3]);
        const int64_t volume = (at[0] * shape_[1] + at[1]) * window_[0].input * window_[1].input * window_[2].input;
        for (int64_t plane = planes.begin; plane < planes.end; ++plane) {
            for (int64_t tap = rows.begin; tap < rows.end; ++tap) {
                const int64_t z = window_[0].start(at[2]) + plane * window_[0].dilation;
                const int64_t y = window_[1].start(at[3]) + tap * window_[1].dilation;
                floats_.widen({row_of(pack[0], {at[0], at[1], z, y}), 0, step_of(pack[0])},
                              {cpu::bytes_of(row), 0, sizeof(float)}, 1, window_[2].input);
                add_row(row, volume + z * index_steps_[0] + y * index_steps_[1], results, places);
            }
        }
        const auto counted = [&](const TapRange& taps) {
            return counts_border_ ? taps.bordered : taps.end - taps.begin;
        };
        for (int64_t x = 0; averages_ && x < width; ++x) {
            results[x] /= static_cast<float>(counted(planes) * counted(rows) * counted(columns_[x]));
        }
        floats_.narrow({cpu::bytes_of(results), 0, sizeof(float)}, {row_of(pack[1], at), 0, step_of(pack[1])}, 1,
                       width);
        if (pack.tensors.size() > 2) {
            std::byte* indices = row_of(pack[2], at);
            const int64_t step = step_of(pack[2]);
            for (int64_t x = 0; x < width; ++x) {
                if (pack[2].desc->dtype == DType::s64) {
                    *reinterpret_cast<int64_t*>(indices + x * step) = places[x];
                } else {
                    *reinterpret_cast<int32_t*>(indices + x * step) = static_cast<int32_t>(places[x]);
                }
            }
        }
    }

    SpatialWindow window_;
    Dims shape_;
    cpu::FloatRows floats_;
    std::array<int64_t, 3> index_steps_;
    bool averages_;
    bool counts_border_;
    int threads_;
    int64_t scratch_bytes_;
    std::vector<TapRange> columns_;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows",
             [](const Problem& problem) -> std::unique_ptr<Kernel> { return std::make_unique<RowKernel>(problem); }}};
}

}  // namespace aclbench::pool3d

#include "ops/pool2d/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/pool2d/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/math-inl.h"
#include "ops/kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::pool2d::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;
using rowwise::packed_row;
using rowwise::row_of;
using rowwise::Source;
using rowwise::Target;

struct LargestByte {
    static constexpr uint8_t identity = 0;
    static HWY_INLINE OrderedBytes::Vector of(OrderedBytes::Vector a, OrderedBytes::Vector b) { return hn::Max(a, b); }
};

template <class Way>
constexpr bool is_average = std::is_same_v<Way, Sum>;

/// Folds `tap(0)` to `tap(count - 1)`. A `known` count, unless it is 0, spares the loop.
template <class Way, int64_t known, class Tap>
HWY_INLINE auto fold_taps(int64_t count, const Tap& tap) {
    auto total = tap(0);
    if constexpr (known == 0) {
        for (int64_t index = 1; index < count; ++index) {
            total = Way::of(total, tap(index));
        }
    } else {
        total = Way::of(total, tap(1));
        if constexpr (known == 3) {
            total = Way::of(total, tap(2));
        }
    }
    return total;
}

/// The same, with no loop for the usual counts.
template <class Way, class Tap>
HWY_INLINE auto fold_taps(int64_t count, const Tap& tap, Whole /*extent*/) {
    return count == 3   ? fold_taps<Way, 3>(count, tap)
           : count == 2 ? fold_taps<Way, 2>(count, tap)
                        : fold_taps<Way, 0>(count, tap);
}

template <class Way, class Tap>
HWY_INLINE auto fold_taps(int64_t count, const Tap& tap, Part /*extent*/) {
    return fold_taps<Way, 0>(count, tap);
}

/// Taps jump to and fro, which the processor's prefetcher cannot follow. So each vector of work, `done` bytes into its
/// row, fetches ahead in an input that is used up `rate` times as fast.
template <class Format>
HWY_INLINE void prefetch_in_order(const std::byte* input, int64_t done, int64_t rate) {
    constexpr int64_t vector_bytes = Format::lanes * Format::item_bytes;
    const std::byte* first = input + done * rate;
    prefetch(first);
    if (rate >= 2) {
        prefetch(first + vector_bytes);
    }
}

/// Pools pixels [first_x, end_x) of an output row. Unless `side` is 0, all their windows have `side` by `side` taps.
template <class Format, class Way, int64_t side>
HWY_NOINLINE void pool_pixels(const RowsJob& job, int64_t y, int64_t first_x, int64_t end_x) {
    constexpr int64_t item = Format::item_bytes;
    const CpuPlan& plan = *job.plan;
    const Geometry& g = plan.geometry;
    const Format src_format(g.src_coding);
    const Format dst_format(g.dst_coding);
    const Taps rows = plan.rows.windows[y];
    const Source src = row_of(job.src, rows.first * g.src.y, g.src.channel, item);
    const Target dst = row_of(job.dst, y * g.dst.y, g.dst.channel, item);
    const int64_t dst_step = g.dst.x * item;
    const Writing writing = Writing::of_rows(plan.streams, dst_step);
    const int64_t pixel_step = g.src.x * item;
    const int64_t y_step = g.window.rows.dilation * g.src.y * item;
    const int64_t x_step = g.window.columns.dilation * pixel_step;
    const int64_t channels = job.channels;
    // The rows above these were read for the last row of outputs.
    const std::byte* bottom_row = src.first + (rows.count - 1) * y_step + prefetch_distance / 2;
    const bool two_new_rows = g.window.rows.stride > 1;
    const int64_t rate = g.window.columns.stride;
    for (int64_t x = first_x; x < end_x; ++x) {
        const Taps columns = plan.columns.windows[x];
        const Source corner = src.moved(columns.first * pixel_step);
        const Floats weight = floats(plan.rows.weights[y] * plan.columns.weights[x]);
        const auto pooled = [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
            prefetch_in_order<Format>(bottom_row, x * pixel_step + at * item, rate);
            if (two_new_rows) {
                prefetch_in_order<Format>(bottom_row - y_step, x * pixel_step + at * item, rate);
            }
            constexpr int64_t known = std::is_same_v<decltype(extent), Whole> ? side : 0;
            const auto total = fold_taps<Way, known>(rows.count, [&](int64_t row) ACLBENCH_VECTOR_LAMBDA {
                return fold_taps<Way, known>(columns.count, [&](int64_t column) ACLBENCH_VECTOR_LAMBDA {
                    return read(src_format, corner.moved(row * y_step + column * x_step), at, extent);
                });
            });
            if constexpr (is_average<Way>) {
                return total * weight;
            } else {
                return total;
            }
        };
        write_row(dst_format, dst.moved(x * dst_step), channels, corner.packed, writing, pooled);
    }
}

template <class Format, class Way>
void pool_channels(const RowsJob& job) {
    const CpuPlan& plan = *job.plan;
    const int64_t width = plan.geometry.out_w;
    for (int64_t y = job.first_row; y < job.end_row; ++y) {
        const int64_t side = plan.rows.windows[y].count;
        const auto is_square = [&](int64_t x) { return plan.columns.windows[x].count == side; };
        for (int64_t x = 0, end = 0; x < width; x = end) {
            while (end < width && is_square(end) == is_square(x)) {
                ++end;
            }
            if (is_square(x) && side == 3) {
                pool_pixels<Format, Way, 3>(job, y, x, end);
            } else if (is_square(x) && side == 2) {
                pool_pixels<Format, Way, 2>(job, y, x, end);
            } else {
                pool_pixels<Format, Way, 0>(job, y, x, end);
            }
        }
    }
}

/// Folds each window's columns in a band of scratch rows, whose border holds the identity, into dense rows of outputs.
template <class Lane, class Way>
HWY_NOINLINE void fold_band_along_x(const CpuPlan& plan, int64_t first_row, int64_t rows, const Lane* band,
                                    Lane* outputs) {
    using Format = Plain<Lane>;
    const typename Format::Tag tag;
    const WindowAxis columns = plan.geometry.window.columns;
    const int64_t width = plan.geometry.out_w;
    const int64_t pitch = plan.pitch;
    const float* weights = plan.columns.weights.data();
    const auto fold_rows = [&](const auto& spaced_from) ACLBENCH_VECTOR_LAMBDA {
        for (int64_t row = 0; row < rows; ++row) {
            const Floats row_weight = floats(plan.rows.weights[first_row + row]);
            for (int64_t x = 0; x < width; x += Format::lanes) {
                const Lane* corner = band + row * pitch + x * columns.stride;
                auto total = fold_taps<Way>(
                    columns.kernel,
                    [&](int64_t tap) ACLBENCH_VECTOR_LAMBDA { return spaced_from(corner + tap * columns.dilation, x); },
                    Whole());
                if constexpr (is_average<Way>) {
                    total *= hn::LoadU(tag, weights + x) * row_weight;
                }
                hn::StoreU(total, tag, outputs + row * width + x);
            }
        }
    };
    if (columns.stride == 1) {
        fold_rows([&](const Lane* first, int64_t /*x*/) ACLBENCH_VECTOR_LAMBDA { return hn::LoadU(tag, first); });
    } else if (columns.stride == 2) {
        fold_rows([&](const Lane* first, int64_t /*x*/) ACLBENCH_VECTOR_LAMBDA {
            return hn::ConcatEven(tag, hn::LoadU(tag, first + Format::lanes), hn::LoadU(tag, first));
        });
    } else {
        fold_rows([&](const Lane* first, int64_t x) ACLBENCH_VECTOR_LAMBDA {
            return read(Format(), row_of(packed_row(first).first, 0, columns.stride, sizeof(Lane)), 0,
                        Part{HWY_MIN(Format::lanes, width - x)});
        });
    }
}

/// Windows are separable: their rows are folded first, which reads the input in order, and then their columns.
template <class Format, class Way>
void pool_planes(const RowsJob& given) {
    constexpr int64_t item = Format::item_bytes;
    const typename Format::Tag tag;
    using Lane = hn::TFromD<decltype(tag)>;
    const RowsJob job = given;
    const CpuPlan& plan = *job.plan;
    const Geometry g = plan.geometry;
    const Format src_format(g.src_coding);
    const Format dst_format(g.dst_coding);
    const auto identity = hn::Set(tag, Way::identity);
    const int64_t y_step = g.window.rows.dilation * g.src.y * item;
    auto* band = reinterpret_cast<Lane*>(job.scratch);
    Lane* outputs = std::fill_n(band, plan.band * plan.pitch + scratch_margin, Way::identity);

    const auto fold_along_y = [&](const std::byte* plane, Taps rows, Lane* to) ACLBENCH_VECTOR_LAMBDA {
        const Source top = row_of(plane, rows.first * g.src.y, g.src.x, item);
        const std::byte* coming = top.first + rows.count * y_step + prefetch_distance / 2;
        for_each_vector<Format>(
            0, g.window.columns.input, top.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                prefetch_in_order<Format>(coming, at * item, g.window.rows.stride);
                const auto tap = [&](int64_t row) ACLBENCH_VECTOR_LAMBDA {
                    return read(src_format, top.moved(row * y_step), at, extent);
                };
                hn::StoreU(filled(fold_taps<Way>(rows.count, tap, extent), identity, extent), tag, to + at);
            });
    };
    for (int64_t channel = 0; channel < job.channels; ++channel) {
        for (int64_t y = job.first_row; y < job.end_row; y += plan.band) {
            const int64_t rows = HWY_MIN(plan.band, job.end_row - y);
            for (int64_t row = 0; row < rows; ++row) {
                fold_along_y(job.src + channel * g.src.channel * item, plan.rows.windows[y + row],
                             band + row * plan.pitch + g.window.columns.before);
            }
            fold_band_along_x<Lane, Way>(plan, y, rows, band, outputs);
            const int64_t together = g.dst.y == g.out_w * g.dst.x ? rows : 1;
            for (int64_t row = 0; row < rows; row += together) {
                const Source from = packed_row(outputs + row * g.out_w);
                write_row(dst_format, row_of(job.dst, channel * g.dst.channel + (y + row) * g.dst.y, g.dst.x, item),
                          together * g.out_w, true, Writing::of_rows(plan.streams, together * g.dst.y * item),
                          [&](int64_t at, auto extent)
                              ACLBENCH_VECTOR_LAMBDA { return read(Plain<Lane>(), from, at, extent); });
            }
        }
    }
}

template <class Format, class Way>
RowsRoutine routine_of(bool planar) {
    return planar ? pool_planes<Format, Way> : pool_channels<Format, Way>;
}

template <class Way>
RowsRoutine float_routine_of(DType dtype, bool planar) {
    return dtype == DType::f32   ? routine_of<F32, Way>(planar)
           : dtype == DType::f16 ? routine_of<F16, Way>(planar)
                                 : routine_of<BF16, Way>(planar);
}

RowsRoutine target_rows_routine(DType dtype, bool averages, bool planar) {
    if (is_float(dtype)) {
        return averages ? float_routine_of<Sum>(dtype, planar) : float_routine_of<Largest>(dtype, planar);
    }
    return averages ? routine_of<Quantized, Sum>(planar) : routine_of<OrderedBytes, LargestByte>(planar);
}

}  // namespace
}  // namespace aclbench::pool2d::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::pool2d {

HWY_EXPORT(target_rows_routine);

RowsRoutine rows_routine(DType dtype, bool averages, bool planar) {
    return HWY_DYNAMIC_DISPATCH(target_rows_routine)(dtype, averages, planar);
}

}  // namespace aclbench::pool2d
#endif

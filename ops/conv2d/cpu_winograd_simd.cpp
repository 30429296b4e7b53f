#include "ops/conv2d/cpu_winograd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/conv2d/cpu_winograd_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/kernels/cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::conv2d::HWY_NAMESPACE {
namespace {

using namespace cpu::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using V = hn::Vec<Floats>;
constexpr int64_t vector_bytes = lanes_of<uint8_t>;

HWY_INLINE V times(float factor, V v) {
    return hn::Mul(hn::Set(Floats(), factor), v);
}

HWY_INLINE V plus(V base, float factor, V v) {
    return hn::MulAdd(hn::Set(Floats(), factor), v, base);
}

HWY_INLINE V minus(V base, float factor, V v) {
    return hn::NegMulAdd(hn::Set(Floats(), factor), v, base);
}

/// F(2, 3), from the points 0, 1, -1 and infinity.
struct TwoOutputs {
    static constexpr int outputs = 2;
    static constexpr int points = 4;

    static HWY_INLINE void filter(const V (&g)[3], V (&u)[points]) {
        const V even = hn::Add(g[0], g[2]);
        u[0] = g[0];
        u[1] = times(0.5F, hn::Add(even, g[1]));
        u[2] = times(0.5F, hn::Sub(even, g[1]));
        u[3] = g[2];
    }

    static HWY_INLINE void input(const V (&d)[points], V (&v)[points]) {
        v[0] = hn::Sub(d[0], d[2]);
        v[1] = hn::Add(d[2], d[1]);
        v[2] = hn::Sub(d[2], d[1]);
        v[3] = hn::Sub(d[3], d[1]);
    }

    static HWY_INLINE void output(const V (&m)[points], V (&y)[outputs]) {
        y[0] = hn::Add(m[0], hn::Add(m[1], m[2]));
        y[1] = hn::Add(m[3], hn::Sub(m[1], m[2]));
    }
};

/// F(4, 3), from the points 0, +-a, +-b and infinity. Points whose product is near 1 round much less than 1 and 2 do.
struct FourOutputs {
    static constexpr int outputs = 4;
    static constexpr int points = 6;
    static constexpr float a = 0.625F;
    static constexpr float b = 1.5F;
    static constexpr float aa = a * a;
    static constexpr float bb = b * b;

    /// The filter's polynomial at each point, over the product of that point's distances to the others.
    static HWY_INLINE void filter(const V (&g)[3], V (&u)[points]) {
        const V even_a = plus(g[0], aa, g[2]);
        const V even_b = plus(g[0], bb, g[2]);
        u[0] = times(1 / (aa * bb), g[0]);
        u[1] = times(1 / (2 * aa * (aa - bb)), plus(even_a, a, g[1]));
        u[2] = times(1 / (2 * aa * (aa - bb)), minus(even_a, a, g[1]));
        u[3] = times(1 / (2 * bb * (bb - aa)), plus(even_b, b, g[1]));
        u[4] = times(1 / (2 * bb * (bb - aa)), minus(even_b, b, g[1]));
        u[5] = g[2];
    }

    /// The coefficients are those of the polynomial that vanishes at all the other points.
    static HWY_INLINE void input(const V (&d)[points], V (&v)[points]) {
        const V even_a = minus(d[4], bb, d[2]);
        const V odd_a = minus(d[3], bb, d[1]);
        const V even_b = minus(d[4], aa, d[2]);
        const V odd_b = minus(d[3], aa, d[1]);
        v[0] = plus(minus(d[4], aa + bb, d[2]), aa * bb, d[0]);
        v[1] = plus(even_a, a, odd_a);
        v[2] = minus(even_a, a, odd_a);
        v[3] = plus(even_b, b, odd_b);
        v[4] = minus(even_b, b, odd_b);
        v[5] = plus(minus(d[5], aa + bb, d[3]), aa * bb, d[1]);
    }

    /// Output i weights each point by its i-th power.
    static HWY_INLINE void output(const V (&m)[points], V (&y)[outputs]) {
        const V even_a = hn::Add(m[1], m[2]);
        const V odd_a = hn::Sub(m[1], m[2]);
        const V even_b = hn::Add(m[3], m[4]);
        const V odd_b = hn::Sub(m[3], m[4]);
        y[0] = hn::Add(m[0], hn::Add(even_a, even_b));
        y[1] = plus(times(a, odd_a), b, odd_b);
        y[2] = plus(times(aa, even_a), bb, even_b);
        y[3] = plus(plus(m[5], aa * a, odd_a), bb * b, odd_b);
    }
};

/// Applies a transform down each column of `from` and then along each row, and gives `take` the rows.
template <int inputs, int outputs, void (*transform)(const V (&)[inputs], V (&)[outputs]), class Taker>
HWY_INLINE void transform_both_ways(PixelGrid<const std::byte> from, const Taker& take) {
    V halfway[outputs][inputs];
    ACLBENCH_UNROLLED for (int x = 0; x < inputs; ++x) {
        V column[inputs];
        V result[outputs];
        ACLBENCH_UNROLLED for (int y = 0; y < inputs; ++y) {
            column[y] = load(Floats(), from.first + y * from.down + x * from.across);
        }
        transform(column, result);
        ACLBENCH_UNROLLED for (int y = 0; y < outputs; ++y) {
            halfway[y][x] = result[y];
        }
    }
    ACLBENCH_UNROLLED for (int y = 0; y < outputs; ++y) {
        V row[outputs];
        transform(halfway[y], row);
        take(y, row);
    }
}

template <int inputs, int points, void (*transform)(const V (&)[inputs], V (&)[points])>
HWY_FLATTEN void to_positions(PixelGrid<const std::byte> from, std::byte* positions, int64_t step, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += vector_bytes) {
        std::byte* to = positions + at;
        transform_both_ways<inputs, points, transform>(
            {from.first + at, from.down, from.across}, [&](int /*y*/, const V(&row)[points]) HWY_ATTR {
                ACLBENCH_UNROLLED for (int x = 0; x < points; ++x, to += step) {
                    store(row[x], Floats(), to);
                }
            });
    }
}

template <class F>
HWY_FLATTEN bool to_pixels(const std::byte* positions, int64_t step, int64_t bytes, const std::byte* bias,
                           cpu::Bounds bounds, PixelGrid<std::byte> tile, int64_t rows, int64_t columns) {
    const Floats d;
    const V low = hn::Set(d, bounds.low);
    const V high = hn::Set(d, bounds.high);
    // Every position enters one of the four corners, so they show whether all are finite.
    V corners = hn::Zero(d);
    for (int64_t at = 0; at < bytes; at += vector_bytes) {
        const V offset = load(d, bias + at);
        transform_both_ways<F::points, F::outputs, F::output>(
            {positions + at, F::points * step, step}, [&](int y, const V(&row)[F::outputs]) HWY_ATTR {
                if (y == 0 || y == F::outputs - 1) {
                    corners = hn::Add(corners, hn::Add(row[0], row[F::outputs - 1]));
                }
                ACLBENCH_UNROLLED for (int x = 0; x < F::outputs; ++x) {
                    if (y < rows && x < columns) {
                        store(clamped(hn::Add(row[x], offset), low, high), d,
                              tile.first + y * tile.down + x * tile.across + at);
                    }
                }
            });
    }
    return hn::AllTrue(d, hn::Lt(hn::Abs(corners), hn::Set(d, HUGE_VALF)));
}

template <class F>
constexpr WinogradRoutines routines_of{to_positions<3, F::points, F::filter>,
                                       to_positions<F::points, F::points, F::input>, to_pixels<F>};

const WinogradRoutines* target_winograd_routines(int64_t m) {
    return m == 2 ? &routines_of<TwoOutputs> : &routines_of<FourOutputs>;
}

}  // namespace
}  // namespace aclbench::conv2d::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::conv2d {

HWY_EXPORT(target_winograd_routines);

const WinogradRoutines& winograd_routines(int64_t m) {
    return *HWY_DYNAMIC_DISPATCH(target_winograd_routines)(m);
}

}  // namespace aclbench::conv2d
#endif

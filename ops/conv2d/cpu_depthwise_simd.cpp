#include <array>
#include <utility>

#include "ops/conv2d/cpu_depthwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/conv2d/cpu_depthwise_simd.cpp"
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

template <int stride, int rows, int columns>
struct ThreeByThree {
    static constexpr int outputs = rows * columns;

    static HWY_INLINE void add(const DepthwiseTile& tile, const std::byte* weights, int64_t at, V (&sums)[outputs]) {
        constexpr int height = (rows - 1) * stride + 3;
        constexpr int width = (columns - 1) * stride + 3;
        ACLBENCH_UNROLLED for (int y = 0; y < height; ++y) {
            ACLBENCH_UNROLLED for (int x = 0; x < width; ++x) {
                const V input = load(Floats(), tile.inputs[y * width + x] + at);
                ACLBENCH_UNROLLED for (int output = 0; output < outputs; ++output) {
                    const int ky = y - output / columns * stride;
                    const int kx = x - output % columns * stride;
                    if (ky >= 0 && ky < 3 && kx >= 0 && kx < 3) {
                        const V weight = load(Floats(), weights + (3 * ky + kx) * vector_bytes);
                        sums[output] = hn::MulAdd(input, weight, sums[output]);
                    }
                }
            }
        }
    }
};

template <int width, int stride, int columns>
struct OneRow {
    static constexpr int outputs = columns;

    static HWY_INLINE void add(const DepthwiseTile& tile, const std::byte* weights, int64_t at, V (&sums)[outputs]) {
        constexpr int reach = (columns - 1) * stride + width;
        const std::byte* const* inputs = tile.inputs;
        for (int64_t tap = 0; tap < tile.taps; tap += width, inputs += reach) {
            V factors[width];
            ACLBENCH_UNROLLED for (int kx = 0; kx < width; ++kx) {
                factors[kx] = load(Floats(), weights + (tap + kx) * vector_bytes);
            }
            _Pragma("GCC unroll 32") for (int x = 0; x < reach; ++x) {
                const V input = load(Floats(), inputs[x] + at);
                ACLBENCH_UNROLLED for (int output = 0; output < outputs; ++output) {
                    if (const int kx = x - output * stride; kx >= 0 && kx < width) {
                        sums[output] = hn::MulAdd(input, factors[kx], sums[output]);
                    }
                }
            }
        }
    }
};

template <class Taps>
void convolve(const DepthwiseTile& given) {
    const DepthwiseTile tile = given;
    const Floats d;
    const V low = hn::Set(d, tile.bounds.low);
    const V high = hn::Set(d, tile.bounds.high);
    const int64_t weights_step = (DepthwiseRoutines::header_vectors + tile.taps) * vector_bytes;
    for (int64_t repeat = 0; repeat < tile.repeats; ++repeat) {
        const std::byte* weights = tile.weights;
        for (int64_t next = 0; next < tile.channel_bytes; next += vector_bytes, weights += weights_step) {
            const int64_t at = std::min(next, tile.channel_bytes - vector_bytes);
            V sums[Taps::outputs];
            ACLBENCH_UNROLLED for (int i = 0; i < Taps::outputs; ++i) {
                sums[i] = load(d, weights);
            }
            Taps::add(tile, weights + DepthwiseRoutines::header_vectors * vector_bytes, repeat * tile.src_advance + at,
                      sums);
            if (tile.scales) {
                ACLBENCH_UNROLLED for (int i = 0; i < Taps::outputs; ++i) {
                    sums[i] = hn::Mul(sums[i], load(d, weights + vector_bytes));
                }
            }
            ACLBENCH_UNROLLED for (int i = 0; i < Taps::outputs; ++i) {
                store(clamped(sums[i], low, high), d, tile.outputs[i] + repeat * tile.dst_advance + at);
            }
        }
    }
}

constexpr int max_rows = DepthwiseRoutines::max_rows;
constexpr int max_columns = DepthwiseRoutines::max_columns;

template <int... i>
constexpr auto three_by_three_table(std::integer_sequence<int, i...> /*indices*/) {
    return std::array{
        convolve<ThreeByThree<i / max_columns / max_rows + 1, i / max_columns % max_rows + 1, i % max_columns + 1>>...};
}

template <int width, int stride, int... i>
constexpr auto one_row_table(std::integer_sequence<int, i...> /*indices*/) {
    return std::array{convolve<OneRow<width, stride, i + 1>>...};
}

DepthwiseRoutines::Routine three_by_three(int64_t stride, int64_t rows, int64_t columns) {
    static constexpr auto table = three_by_three_table(std::make_integer_sequence<int, 2 * max_rows * max_columns>());
    return table[((stride - 1) * max_rows + rows - 1) * max_columns + columns - 1];
}

DepthwiseRoutines::Routine one_row(int64_t width, int64_t stride, int64_t columns) {
    constexpr auto each = std::make_integer_sequence<int, DepthwiseRoutines::longest_row>();
    static constexpr std::array tables{one_row_table<1, 1>(each), one_row_table<5, 1>(each), one_row_table<5, 2>(each),
                                       one_row_table<7, 1>(each), one_row_table<7, 2>(each)};
    return tables[width == 1 ? 0 : width - 5 + stride][columns - 1];
}

const DepthwiseRoutines* target_depthwise_routines() {
    static constexpr DepthwiseRoutines routines{lanes_of<float>, three_by_three, one_row};
    return &routines;
}

}  // namespace
}  // namespace aclbench::conv2d::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::conv2d {

HWY_EXPORT(target_depthwise_routines);

const DepthwiseRoutines& depthwise_routines() {
    return *HWY_DYNAMIC_DISPATCH(target_depthwise_routines)();
}

}  // namespace aclbench::conv2d
#endif

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/matmul/cpu_thin.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/matmul/cpu_thin_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::matmul::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;
using rowwise::block_elements;

constexpr int64_t lanes = F32::lanes;
/// Rows of the small operand whose sums fit the registers together.
constexpr int rows_at_once = HWY_MAX_BYTES == 64 ? 4 : 2;

/// Covers a row of the large operand by `visit(first element, offset in bytes, decode)`.
template <class Blocks, class Visit>
HWY_INLINE void for_each_block(const Blocks& blocks, int64_t count, const Visit& visit) {
    int64_t at = 0;
    int64_t byte = 0;
    for (; at + block_elements <= count; at += block_elements, byte += Blocks::bytes) {
        visit(at, byte, [&](const std::byte* block, BlockValues& values) ACLBENCH_VECTOR_LAMBDA {
            blocks.decode(block, values);
        });
    }
    if constexpr (!std::is_base_of_v<ScaledBlocks, Blocks>) {
        if (at < count) {
            visit(at, byte, [&](const std::byte* block, BlockValues& values) ACLBENCH_VECTOR_LAMBDA {
                blocks.decode_first(block, count - at, values);
            });
        }
    }
}

template <class Blocks>
HWY_INLINE void fetch_block(const std::byte* block) {
    ACLBENCH_UNROLLED for (int64_t line = 0; line < Blocks::bytes; line += cache_line) {
        prefetch(block + line);
    }
}

template <class D>
HWY_INLINE auto sum_of_blocks(D /*d*/, hn::Vec<D> v) {
    if constexpr (hn::MaxLanes(D()) == 4) {
        return v;
    } else {
        const hn::Half<D> half;
        return sum_of_blocks(half, hn::LowerHalf(half, v) + hn::UpperHalf(half, v));
    }
}

/// Where the terms adjoin, vectors run along them, for four results at a time.
template <class Blocks>
struct AlongTerms {
    static constexpr int64_t streams = 4;
    static int64_t lines(const ThinProduct& p) { return p.results; }
    static int64_t distance_ahead(const ThinProduct& /*p*/) { return prefetch_distance; }

    template <int rows>
    static HWY_INLINE void run(const Blocks& blocks, const ThinProduct& p, int64_t row, int64_t result, int64_t ahead) {
        const float* small = p.small + row * p.small_step;
        const int64_t small_step = p.small_step;
        // The four lie far apart, so each continues a long stream, which memory serves faster than many short ones.
        const int64_t apart = ceil_div(p.results, streams);
        const std::byte* large[streams];
        Floats sums[rows][streams];
        ACLBENCH_UNROLLED for (int i = 0; i < streams; ++i) {
            large[i] = p.large + std::min(result + i * apart, p.results - 1) * p.large_step;
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                sums[r][i] = floats(0);
            }
        }
        for_each_block(blocks, p.terms, [&](int64_t at, int64_t byte, const auto& decode) ACLBENCH_VECTOR_LAMBDA {
            ACLBENCH_UNROLLED for (int i = 0; i < streams; ++i) {
                fetch_block<Blocks>(large[i] + byte + ahead);
                BlockValues values;
                decode(large[i] + byte, values);
                ACLBENCH_UNROLLED for (int v = 0; v < block_vectors; ++v) {
                    ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                        const Floats factors = hn::Load(FloatTag(), small + r * small_step + at + v * lanes);
                        sums[r][i] = hn::MulAdd(values[v], factors, sums[r][i]);
                    }
                }
            }
        });
        const hn::CappedTag<float, streams> four;
        ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
            float* to = p.sums + (row + r) * p.sums_step + result;
            const Floats quads = cpu::HWY_NAMESPACE::sums_of_quads(sums[r][0], sums[r][1], sums[r][2], sums[r][3]);
            float totals[streams];
            hn::StoreU(sum_of_blocks(FloatTag(), quads), four, totals);
            ACLBENCH_UNROLLED for (int i = 0; i < streams; ++i) {
                to[i * apart] += totals[i];
            }
        }
    }
};

/// Where the results adjoin, vectors run along them. A few terms are added each time that the sums are loaded.
template <class Blocks>
struct AlongResults {
    static constexpr int64_t streams = 8;
    static int64_t lines(const ThinProduct& p) { return p.terms; }
    /// Within a long row, and otherwise at the same place in later rows.
    static int64_t distance_ahead(const ThinProduct& p) {
        const int64_t bytes = streams * std::max<int64_t>(p.large_step, 1);
        const bool is_long = p.results / block_elements * Blocks::bytes >= 2 * prefetch_distance;
        return is_long ? prefetch_distance / 2 : ceil_div(prefetch_distance, bytes) * bytes;
    }

    template <int rows>
    static HWY_INLINE void run(const Blocks& blocks, const ThinProduct& p, int64_t row, int64_t turn, int64_t ahead) {
        const int64_t term = turn * streams;
        const float* small = p.small + row * p.small_step + term;
        const std::byte* large = p.large + term * p.large_step;
        float* totals = p.sums + row * p.sums_step;
        const int64_t count = std::min(streams, p.terms - term);
        const int64_t small_step = p.small_step;
        const int64_t large_step = p.large_step;
        const int64_t sums_step = p.sums_step;
        for_each_block(blocks, p.results, [&](int64_t at, int64_t byte, const auto& decode) ACLBENCH_VECTOR_LAMBDA {
            BlockValues sums[rows];
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                ACLBENCH_UNROLLED for (int v = 0; v < block_vectors; ++v) {
                    sums[r][v] = hn::Load(FloatTag(), totals + r * sums_step + at + v * lanes);
                }
            }
            for (int64_t i = 0; i < count; ++i, byte += large_step) {
                fetch_block<Blocks>(large + byte + ahead);
                BlockValues values;
                decode(large + byte, values);
                ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                    const Floats factor = floats(small[r * small_step + i]);
                    ACLBENCH_UNROLLED for (int v = 0; v < block_vectors; ++v) {
                        sums[r][v] = hn::MulAdd(values[v], factor, sums[r][v]);
                    }
                }
            }
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                ACLBENCH_UNROLLED for (int v = 0; v < block_vectors; ++v) {
                    hn::Store(sums[r][v], FloatTag(), totals + r * sums_step + at + v * lanes);
                }
            }
        });
    }
};

/// Takes `rows` at a time, and then what is left in smaller numbers.
template <class Walk, int rows, class Blocks>
HWY_INLINE void run_rows(const Blocks& blocks, const ThinProduct& p, int64_t row, int64_t first, int64_t ahead) {
    for (; row + rows <= p.rows; row += rows) {
        Walk::template run<rows>(blocks, p, row, first, ahead);
    }
    if constexpr (rows > 1) {
        run_rows<Walk, rows / 2>(blocks, p, row, first, ahead);
    }
}

template <template <class> class Way, class Blocks>
void multiply(const ThinProduct& given) {
    using Walk = Way<Blocks>;
    const ThinProduct p = given;
    const Blocks blocks;
    const int64_t ahead = Walk::distance_ahead(p);
    for (int64_t first = 0; first < ceil_div(Walk::lines(p), Walk::streams); ++first) {
        run_rows<Walk, rows_at_once>(blocks, p, 0, first, ahead);
    }
}

template <template <class> class Way>
ThinRoutine routine_for(DType large) {
    return large == DType::q4_0   ? multiply<Way, Q4Blocks>
           : large == DType::q8_0 ? multiply<Way, Q8Blocks>
           : large == DType::f16  ? multiply<Way, FloatBlocks<F16>>
           : large == DType::bf16 ? multiply<Way, FloatBlocks<BF16>>
                                  : multiply<Way, FloatBlocks<F32>>;
}

ThinRoutine target_thin_routine(DType large, bool terms_adjoin) {
    return terms_adjoin ? routine_for<AlongTerms>(large) : routine_for<AlongResults>(large);
}

}  // namespace
}  // namespace aclbench::matmul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::matmul {

HWY_EXPORT(target_thin_routine);

ThinRoutine thin_routine(DType large, bool terms_adjoin) {
    return HWY_DYNAMIC_DISPATCH(target_thin_routine)(large, terms_adjoin);
}

}  // namespace aclbench::matmul
#endif

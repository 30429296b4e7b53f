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

constexpr int64_t streams = read_streams;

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
    /// The results that each stream has.
    int64_t turns;

    explicit AlongTerms(const ThinProduct& p) : turns(ceil_div(p.results, streams)) {}

    /// With fewer rows than a block has vectors, it is quicker to scale each row's sum over a block than each weight.
    template <int rows, bool scales_sums = std::is_base_of_v<ScaledBlocks, Blocks> && (rows < block_vectors)>
    HWY_INLINE void run(const Blocks& blocks, const ThinProduct& p, int64_t row, int64_t result) const {
        const float* small = p.small + row * p.small_step;
        const int64_t small_step = p.small_step;
        const std::byte* large[streams];
        Floats sums[rows][streams];
        ACLBENCH_UNROLLED for (int i = 0; i < streams; ++i) {
            large[i] = p.large + std::min(result + i * turns, p.results - 1) * p.large_step;
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                sums[r][i] = floats(0);
            }
        }
        for_each_block(blocks, p.terms, [&](int64_t at, int64_t byte, const auto& decode) ACLBENCH_VECTOR_LAMBDA {
            ACLBENCH_UNROLLED for (int i = 0; i < streams; ++i) {
                fetch_block<Blocks>(large[i] + byte + read_stream_distance);
                BlockValues values;
                if constexpr (scales_sums) {
                    Blocks::decode(large[i] + byte, Unscaled(), values);
                } else {
                    decode(large[i] + byte, values);
                }
                ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                    const float* factors = small + r * small_step + at;
                    const Floats first = hn::Load(FloatTag(), factors);
                    Floats sum = scales_sums ? values[0] * first : hn::MulAdd(values[0], first, sums[r][i]);
                    ACLBENCH_UNROLLED for (int v = 1; v < block_vectors; ++v) {
                        sum = hn::MulAdd(values[v], hn::Load(FloatTag(), factors + v * lanes), sum);
                    }
                    if constexpr (scales_sums) {
                        sum = hn::MulAdd(sum, blocks.scale_of(large[i] + byte), sums[r][i]);
                    }
                    sums[r][i] = sum;
                }
            }
        });
        Floats quads[rows];
        ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
            quads[r] = cpu::HWY_NAMESPACE::sums_of_quads(sums[r][0], sums[r][1], sums[r][2], sums[r][3]);
            // An unscaled sum can overflow where the products do not, and hides a zero from an infinite scale.
            if constexpr (scales_sums) {
                if (HWY_UNLIKELY(!hn::AllTrue(FloatTag(), hn::IsFinite(quads[r])))) {
                    return run<rows, false>(blocks, p, row, result);
                }
            }
        }
        const hn::CappedTag<float, streams> four;
        ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
            float* to = p.sums + (row + r) * p.sums_step + result;
            float totals[streams];
            hn::StoreU(sum_of_blocks(FloatTag(), quads[r]), four, totals);
            ACLBENCH_UNROLLED for (int i = 0; i < streams; ++i) {
                to[i * turns] += totals[i];
            }
        }
    }
};

/// Where the results adjoin, vectors run along them. A few terms are added each time that the sums are loaded.
template <class Blocks>
struct AlongResults {
    int64_t row_bytes;
    /// From this length on, a row is prefetched as a stream. It is higher if the rows do not adjoin.
    int64_t long_row_bytes;
    /// The terms that each stream has. Fewer than `streams` are left over.
    int64_t apart;
    /// How many of them a turn takes. Short rows need several to be worth a turn, and so do many sums.
    int64_t depth;
    int64_t turns;
    /// Within a long row, and otherwise at the same place in a later turn.
    int64_t ahead;

    explicit AlongResults(const ThinProduct& p)
        : row_bytes(ceil_div(p.results, block_elements) * Blocks::bytes),
          long_row_bytes(p.large_step <= row_bytes + cache_line ? 1024 : 3072),
          apart(p.terms / streams),
          depth(std::max<int64_t>(ceil_div(long_row_bytes, row_bytes),
                                  p.rows > 1 ? ceil_div(FloatBlocks<F32>::bytes, Blocks::bytes) : 1)),
          turns(apart / depth + 1),
          ahead(row_bytes < long_row_bytes ? depth * p.large_step : read_stream_distance) {}

    template <int rows>
    HWY_INLINE void run(const Blocks& blocks, const ThinProduct& p, int64_t row, int64_t turn) const {
        add_terms<rows, streams>(blocks, p, row, turn * depth, std::min((turn + 1) * depth, apart));
        if (turn + 1 == turns) {
            add_terms<rows, 1>(blocks, p, row, streams * apart, p.terms);
        }
    }

    template <int rows, int count>
    HWY_INLINE void add_terms(const Blocks& blocks, const ThinProduct& p, int64_t row, int64_t first,
                              int64_t end) const {
        if (first == end) {
            return;
        }
        const float* small = p.small + row * p.small_step;
        float* totals = p.sums + row * p.sums_step;
        const int64_t sums_step = p.sums_step;
        for_each_block(blocks, p.results, [&](int64_t at, int64_t byte, const auto& decode) ACLBENCH_VECTOR_LAMBDA {
            BlockValues sums[rows];
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                ACLBENCH_UNROLLED for (int v = 0; v < block_vectors; ++v) {
                    sums[r][v] = hn::Load(FloatTag(), totals + r * sums_step + at + v * lanes);
                }
            }
            for (int64_t term = first; term < end; ++term) {
                ACLBENCH_UNROLLED for (int i = 0; i < count; ++i) {
                    const std::byte* block = p.large + (term + i * apart) * p.large_step + byte;
                    fetch_block<Blocks>(block + ahead);
                    BlockValues values;
                    decode(block, values);
                    ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                        const Floats factor = floats(small[r * p.small_step + term + i * apart]);
                        ACLBENCH_UNROLLED for (int v = 0; v < block_vectors; ++v) {
                            sums[r][v] = hn::MulAdd(values[v], factor, sums[r][v]);
                        }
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
template <int rows, class Walk, class Blocks>
HWY_INLINE void run_rows(const Walk& walk, const Blocks& blocks, const ThinProduct& p, int64_t row, int64_t turn) {
    for (; row + rows <= p.rows; row += rows) {
        walk.template run<rows>(blocks, p, row, turn);
    }
    if constexpr (rows > 1) {
        run_rows<rows / 2>(walk, blocks, p, row, turn);
    }
}

template <template <class> class Way, class Blocks>
void multiply(const ThinProduct& given) {
    const ThinProduct p = given;
    const Way<Blocks> walk(p);
    const Blocks blocks;
    for (int64_t turn = 0; turn < walk.turns; ++turn) {
        run_rows<rows_at_once>(walk, blocks, p, 0, turn);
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

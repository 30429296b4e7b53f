#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "ops/kernels/cpu/move.h"
#include "ops/kernels/cpu/tiles.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/kernels/cpu/tiles_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/kernels/cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::cpu::HWY_NAMESPACE {
namespace {

constexpr int tile_rows = 6;
/// Narrower tiles have registers for more rows, and need them to keep the units busy.
constexpr int narrow_tile_rows = 8;
constexpr int64_t vector_bytes = lanes_of<uint8_t>;

struct FloatProducts {
    using Sum = float;
    using V = hn::Vec<hn::ScalableTag<Sum>>;
    static HWY_INLINE V add(V sum, V row, V panel) {
#if HWY_TARGET == HWY_AVX2
        // Left to choose the form, GCC moves the sums between registers, and spills some.
        asm("vfmadd231ps %2, %1, %0" : "+x"(sum.raw) : "x"(row.raw), "x"(panel.raw));
        return sum;
#else
        return hn::MulAdd(row, panel, sum);
#endif
    }
};

/// Each column's sum is spread over four lanes until the tile ends.
struct FloatQuadProducts : FloatProducts {};

template <class Products>
constexpr int64_t steps_at_once = std::is_same_v<Products, FloatQuadProducts> ? 4 : 1;

constexpr int usual_vectors = vector_registers / 8;

/// Four rows by three vectors take all 16 registers of AVX2, so they need a multiply-add without a temporary.
template <class Products>
constexpr int tile_vectors = (HWY_TARGET == HWY_AVX2) && std::is_same_v<Products, FloatProducts> ? 3 : usual_vectors;

struct ShortPairProducts {
    using Sum = int32_t;
    using V = hn::Vec<hn::ScalableTag<Sum>>;
    static HWY_INLINE V add(V sum, V row, V panel) {
#if HWY_TARGET == HWY_AVX2
        // GCC would reorder the additions, and keep the waiting products on the stack.
        V pairs;
        asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+x"(sum.raw), "=&x"(pairs.raw)
            : "x"(row.raw), "x"(panel.raw));
        return sum;
#else
        const hn::ScalableTag<Sum> d;
        const hn::ScalableTag<int16_t> shorts;
        V second = hn::Zero(d);
        const V first =
            hn::ReorderWidenMulAccumulate(d, hn::BitCast(shorts, row), hn::BitCast(shorts, panel), hn::Zero(d), second);
        return hn::Add(sum, hn::RearrangeToOddPlusEven(first, second));
#endif
    }
};

// Highway 1.0 has neither instruction, and their intrinsics would need a target of their own.
#if HWY_ARCH_X86 && HWY_MAX_BYTES == 64
struct Bf16PairProducts {
    using Sum = float;
    using V = hn::Vec<hn::ScalableTag<Sum>>;
    static HWY_INLINE V add(V sum, V row, V panel) {
        __m512 raw = sum.raw;
        asm("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(row.raw), "v"(panel.raw));
        return V{raw};
    }
};

struct ByteQuadProducts {
    using Sum = int32_t;
    using V = hn::Vec<hn::ScalableTag<Sum>>;
    static HWY_INLINE V add(V sum, V row, V panel) {
        __m512i raw = sum.raw;
        asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(row.raw), "v"(panel.raw));
        return V{raw};
    }
};

void sum_rows(const PanelProduct& p, int64_t row_count, int64_t bytes, bool is_signed, int32_t factor, int32_t* sums) {
    const hn::ScalableTag<int32_t> d;
    const hn::ScalableTag<uint8_t> d8;
    const auto ones = hn::Set(d, 0x01010101);
    const int64_t last = (bytes - 1) / vector_bytes * vector_bytes;
    const auto tail = hn::FirstN(d8, bytes - last);
    for (int64_t row = 0; row < row_count; ++row) {
        auto sum = hn::Zero(d);
        for (const TermRun* run = p.runs; run != p.runs + p.run_count; ++run) {
            const auto* start =
                reinterpret_cast<const uint8_t*>(p.rows + p.row_offsets[run->table + row] + run->offset);
            for (int64_t at = 0; at <= last; at += vector_bytes) {
                const auto v =
                    hn::BitCast(d, at < last ? hn::LoadU(d8, start + at) : hn::MaskedLoad(tail, d8, start + at));
                sum = is_signed ? ByteQuadProducts::add(sum, ones, v) : ByteQuadProducts::add(sum, v, ones);
            }
        }
        const hn::CappedTag<uint32_t, 4> quarter;
        alignas(vector_bytes) uint32_t parts[lanes_of<uint32_t>];
        store(sum, d, reinterpret_cast<std::byte*>(parts));
        const auto four = hn::Add(hn::Add(hn::Load(quarter, parts), hn::Load(quarter, parts + 4)),
                                  hn::Add(hn::Load(quarter, parts + 8), hn::Load(quarter, parts + 12)));
        sums[row] = static_cast<int32_t>(hn::GetLane(hn::SumOfLanes(quarter, four)) * static_cast<uint32_t>(factor));
    }
}
#endif

/// Hides how a value came about. GCC would work out a loop's final values anew, at more cost than a short loop has.
template <class T>
HWY_INLINE T opaque(T value) {
    asm("" : "+r"(value));
    return value;
}

template <class D>
HWY_INLINE hn::Vec<D> broadcast(D d, const std::byte* from) {
    hn::TFromD<D> value;
    std::memcpy(&value, from, sizeof(value));
    return hn::Set(d, value);
}

template <int rows, int vectors>
HWY_INLINE void requantize(hn::Vec<hn::ScalableTag<int32_t>> (&sums)[rows][vectors], const PanelProduct& p,
                           std::byte* const (&dst)[rows]) {
    const hn::ScalableTag<float> d;
    const auto addend = hn::Set(d, rounding_addend + static_cast<float>(p.zero_point));
    const auto low = hn::Add(addend, hn::Set(d, p.low));
    const auto high = hn::Add(addend, hn::Set(d, p.high));
    const std::byte* scales = p.scales;
    const std::byte* excesses = p.excesses;
    ACLBENCH_UNROLLED for (int v = 0; v < vectors; ++v) {
        const auto scale = load(d, scales + v * vector_bytes);
        const auto excess = load(d, excesses + v * vector_bytes);
        ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
            const auto rounded = hn::Add(hn::MulAdd(hn::ConvertTo(d, sums[r][v]), scale, excess), addend);
            store_low_bytes(hn::Min(high, hn::Max(low, rounded)), dst[r] + v * lanes_of<float>);
        }
    }
}

template <class V, int rows, int vectors>
HWY_INLINE void store_tile(V (&sums)[rows][vectors], const PanelProduct& p, int64_t row) {
    const hn::DFromV<V> d;
    std::byte* dst[rows];
    ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
        dst[r] = p.dst + p.dst_offsets[row + r];
    }
    if (p.finishes) {
        if constexpr (std::is_integral_v<hn::TFromV<V>>) {
            return requantize(sums, p, dst);
        } else {
            const V low = hn::Set(d, p.low);
            const V high = hn::Set(d, p.high);
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                ACLBENCH_UNROLLED for (int v = 0; v < vectors; ++v) {
                    sums[r][v] = clamped(sums[r][v], low, high);
                }
            }
        }
    }
    const int64_t in_last = p.columns - (vectors - 1) * lanes_of<float>;
    ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
        ACLBENCH_UNROLLED for (int v = 0; v < vectors - 1; ++v) {
            store(sums[r][v], d, dst[r] + v * vector_bytes);
        }
        if (HWY_LIKELY(in_last == lanes_of<float>)) {
            store(sums[r][vectors - 1], d, dst[r] + (vectors - 1) * vector_bytes);
        } else {
            store_first(sums[r][vectors - 1], d, dst[r] + (vectors - 1) * vector_bytes, in_last);
        }
    }
}

/// Facts about a product that are fixed at compile time. Testing them in each tile takes up to a sixth of its time.
enum class Known {
    nothing,
    /// All rows start from the same sums, there are no row terms, and all runs share one table of offsets.
    plain_rows,
    /// That, and there is only one run.
    one_run,
};

Known known_of(const PanelProduct& p) {
    const bool has_plain_rows = p.initial_step == 0 && p.row_terms == nullptr && p.runs[p.run_count - 1].table == 0;
    return !has_plain_rows ? Known::nothing : p.run_count > 1 ? Known::plain_rows : Known::one_run;
}

/// What a tile's sums start from.
template <bool is_plain, class V, int rows, int vectors>
HWY_INLINE void load_initial(V (&sums)[rows][vectors], const PanelProduct& p, int64_t row) {
    const hn::DFromV<V> d;
    const std::byte* initial = p.initial + (is_plain ? 0 : row * p.initial_step);
    ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r, initial = is_plain ? initial : opaque(initial + p.initial_step)) {
        ACLBENCH_UNROLLED for (int v = 0; v < vectors; ++v) {
            sums[r][v] = load(d, initial + v * vector_bytes);
        }
    }
    if (!is_plain && p.row_terms != nullptr) {
        ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
            ACLBENCH_UNROLLED for (int v = 0; v < vectors; ++v) {
                sums[r][v] = hn::Add(sums[r][v], broadcast(d, p.row_terms + (row + r) * step_bytes));
            }
        }
    }
}

/// Adds up each column's four lanes, which leaves one vector for each row.
template <class V, int rows, int vectors>
HWY_INLINE void store_quad_tile(V (&sums)[rows][vectors], const PanelProduct& p, int64_t row) {
    const hn::DFromV<V> d;
    const hn::RebindToSigned<decltype(d)> indices;
    constexpr int blocks = lanes_of<float> / 4;
    const auto column = hn::Iota(indices, 0);
    const auto order = hn::IndicesFromVec(d, hn::Add(hn::ShiftLeft<2>(hn::And(column, hn::Set(indices, blocks - 1))),
                                                     hn::ShiftRight<std::countr_zero(unsigned{blocks})>(column)));
    V totals[rows][1];
    load_initial<false>(totals, p, row);
    ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
        const V mixed = sums_of_quads(sums[r][0], sums[r][1 % vectors], sums[r][2 % vectors], sums[r][3 % vectors]);
        totals[r][0] = hn::Add(totals[r][0], hn::TableLookupLanes(mixed, order));
    }
    store_tile(totals, p, row);
}

/// Where prefetching has got to, and how far it moves with each step and after each tile.
struct Lookahead {
    uintptr_t at;
    int64_t step;
    int64_t jump = 0;
};

/// How many lines a tile prefetches each time that it adds.
constexpr int64_t lines_ahead(int64_t vectors, int64_t depth) {
    return depth > 1 ? 2 : (vectors * vector_bytes + 2 * line_bytes - 1) / (2 * line_bytes);
}

/// Adds one term to each of a tile's sums.
template <class Products, int rows, int vectors>
HWY_INLINE void add_step(typename Products::V (&sums)[rows][vectors], const std::byte* const (&from)[rows], int64_t at,
                         const std::byte* panel) {
    const hn::ScalableTag<typename Products::Sum> d;
    typename Products::V columns[vectors];
    ACLBENCH_UNROLLED for (int v = 0; v < vectors; ++v) {
        columns[v] = load(d, panel + v * vector_bytes);
    }
    ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
        typename Products::V factor;
        if constexpr (steps_at_once<Products> == 1) {
            factor = broadcast(d, from[r] + at);
        } else {
            factor = hn::LoadDup128(d, reinterpret_cast<const float*>(from[r] + at));
        }
        ACLBENCH_UNROLLED for (int v = 0; v < vectors; ++v) {
            sums[r][v] = Products::add(sums[r][v], factor, columns[v]);
        }
    }
}

/// It stops at the first difference, which also keeps GCC from taking vector registers for it.
template <int count>
HWY_INLINE bool all_equal(const int64_t* offsets, int64_t wanted) {
    for (int i = 0; i < count; ++i) {
        if (offsets[i] != wanted) {
            return false;
        }
    }
    return true;
}

template <class Products, int rows, int vectors, Known known>
void multiply_tiles(const PanelProduct& p, int64_t first_row, int64_t end_row, Lookahead& lookahead) {
    constexpr bool is_plain = known != Known::nothing;
    const hn::ScalableTag<typename Products::Sum> d;
    using V = typename Products::V;
    uintptr_t ahead = lookahead.at;
    const int64_t ahead_step = lookahead.step;
    constexpr int64_t depth = steps_at_once<Products>;
    constexpr int64_t lines = lines_ahead(vectors, depth);
    constexpr int64_t row_step = depth * step_bytes;
    const int64_t panel_step = depth * p.panel_step;
    // With 16 registers a step is so short that counting and prefetching take a fifth of its instructions, so
    // several steps are taken at a time.
    constexpr int64_t batch = vector_registers == 16 && depth == 1 ? 4 : 1;
    // Single steps run until `at & singles` is 0. With -1, all steps are single.
    const int64_t singles = batch > 1 && batch * std::abs(ahead_step) <= line_bytes ? batch * row_step - 1 : -1;
    for (int64_t row = first_row; row < end_row; row += rows) {
        V sums[rows][vectors];
        if constexpr (depth == 1) {
            load_initial<is_plain>(sums, p, row);
        } else {
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                ACLBENCH_UNROLLED for (int v = 0; v < vectors; ++v) {
                    sums[r][v] = hn::Zero(d);
                }
            }
        }
        if (p.prefetches_dst) {
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors * vector_bytes / depth; part += line_bytes) {
                    __builtin_prefetch(p.dst + p.dst_ahead + p.dst_offsets[row + r] + part, 1, 3);
                }
            }
        }
        const std::byte* panel = p.panel;
        const TermRun* run = p.runs;
        do {
            const int64_t* offsets = p.row_offsets + (is_plain ? 0 : run->table) + row;
            if (!is_plain && HWY_UNLIKELY(all_equal<rows>(offsets, p.zeros_offset))) {
                panel += run->steps / depth * panel_step;
                continue;
            }
            // Counting up to zero from the run's end spares a comparison and a register.
            int64_t at = -run->steps * step_bytes;
            const std::byte* end = opaque(p.rows + run->offset - at);
            const std::byte* from[rows];
            ACLBENCH_UNROLLED for (int r = 0; r < rows; ++r) {
                from[r] = opaque(end + offsets[r]);
            }
            for (; (at & (batch > 1 ? singles : -1)) != 0; at = opaque(at + row_step)) {
                ACLBENCH_UNROLLED for (int64_t line = 0; line < lines; ++line) {
                    __builtin_prefetch(reinterpret_cast<const void*>(ahead + line * line_bytes), 0, 2);
                }
                add_step<Products>(sums, from, at, panel);
                panel += panel_step;
                ahead += ahead_step;
            }
            for (; batch > 1 && at != 0; at = opaque(at + batch * row_step)) {
                __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
                ACLBENCH_UNROLLED for (int64_t step = 0; step < batch; ++step) {
                    add_step<Products>(sums, from, at + step * row_step, panel + step % 2 * panel_step);
                    panel = step % 2 == 1 ? opaque(panel + 2 * panel_step) : panel;
                }
                ahead += batch * ahead_step;
            }
        } while (known != Known::one_run && ++run != p.runs + p.run_count);
        ahead += lookahead.jump;
        if constexpr (depth == 1) {
            store_tile(sums, p, row);
        } else {
            store_quad_tile(sums, p, row);
        }
    }
    lookahead.at = ahead;
}

constexpr int most_rows(int64_t vectors) {
    return vectors < usual_vectors ? narrow_tile_rows : tile_rows * usual_vectors / static_cast<int>(vectors);
}

/// Only the two tallest tiles of floats are specialised, since they do nearly all the work.
template <class Products, Known known, int rows, int vectors>
constexpr auto tile_routine =
    multiply_tiles<Products, std::min(rows, most_rows(vectors)), vectors,
                   std::is_same_v<Products, FloatProducts> && rows + 1 >= most_rows(vectors) ? known : Known::nothing>;

template <class Products, Known known, int... index>
constexpr auto tile_table(std::integer_sequence<int, index...> /*indices*/) {
    constexpr int widths = tile_vectors<Products>;
    return std::array{tile_routine<Products, known, index / widths + 1, index % widths + 1>...};
}

/// Cuts the rows into tiles that differ in height by at most one, so that none is too low to keep the units busy.
template <class Products>
void multiply(const PanelProduct& p, int64_t row_count, int64_t vector_count) {
    constexpr int widths = tile_vectors<Products>;
    constexpr auto shapes = std::make_integer_sequence<int, narrow_tile_rows * widths>();
    static constexpr std::array tables{tile_table<Products, Known::nothing>(shapes),
                                       tile_table<Products, Known::plain_rows>(shapes),
                                       tile_table<Products, Known::one_run>(shapes)};
    const auto& table = tables[static_cast<size_t>(known_of(p))];
    const int64_t tiles = (row_count + most_rows(vector_count) - 1) / most_rows(vector_count);
    int64_t steps = 0;
    for (int64_t run = 0; run < p.run_count; ++run) {
        steps += p.runs[run].steps / steps_at_once<Products>;
    }
    const int64_t widest_step = lines_ahead(vector_count, steps_at_once<Products>) * line_bytes;
    const int64_t turns = p.ahead_stride != 0 ? steps : tiles * steps;
    Lookahead lookahead{reinterpret_cast<uintptr_t>(p.ahead_bytes > 0 ? p.ahead : p.panel),
                        std::min(widest_step, (p.ahead_bytes + turns - 1) / turns)};
    if (p.ahead_stride != 0) {
        const int64_t next_tile = p.descends ? std::min(widest_step, p.ahead_bytes / tiles + 1) : p.ahead_stride;
        lookahead.step = p.descends ? p.ahead_stride : lookahead.step;
        lookahead.jump = next_tile - steps * lookahead.step;
    }
    const int64_t low = row_count / tiles;
    const int64_t in_high_tiles = row_count % tiles * (low + 1);
    if (in_high_tiles > 0) {
        table[low * widths + vector_count - 1](p, 0, in_high_tiles, lookahead);
    }
    table[(low - 1) * widths + vector_count - 1](p, in_high_tiles, row_count, lookahead);
}

/// Follows a few rows side by side, as a core keeps the most lines in flight that way.
template <int vectors>
void deal(const Dealing& given) {
    constexpr int64_t streams = 8;
    constexpr int64_t width = vectors * vector_bytes;
    const hn::ScalableTag<float> tag;
    const Dealing d = given;
    for (int64_t step = 0; step < d.steps; step += streams) {
        const int64_t bytes = std::min(streams, d.steps - step) * width;
        for (int64_t panel = 0; panel < d.panels; ++panel) {
            const std::byte* from = d.from + step * d.from_step + panel * width;
            std::byte* to = d.to + panel * d.pitch + step * width;
            for (const std::byte* end = to + bytes; to != end; to += width, from += d.from_step) {
                ACLBENCH_UNROLLED for (int64_t at = 0; at < width; at += vector_bytes) {
                    store(load(tag, from + at), tag, to + at);
                }
            }
        }
    }
}

DealRoutine target_deal_routine(int64_t vectors) {
    return std::array{deal<1>, deal<2>, deal<3>, deal<4>}[vectors - 1];
}

template <class Products, Operands operands, auto sum_rows = nullptr>
constexpr TileRoutines routines_of{.operands = operands,
                                   .lanes = lanes_of<float> / steps_at_once<Products>,
                                   .rows = tile_rows,
                                   .vectors = usual_vectors,
                                   .most_vectors = tile_vectors<Products>,
                                   .multiply = multiply<Products>,
                                   .sum_rows = sum_rows};

const TileRoutines* target_tile_routines(DType dtype) {
#if HWY_ARCH_X86 && HWY_MAX_BYTES == 64
    if (is_quantized(dtype) && __builtin_cpu_supports("avx512vnni")) {
        return &routines_of<ByteQuadProducts, Operands::byte_quads, sum_rows>;
    }
    if (dtype == DType::bf16 && __builtin_cpu_supports("avx512bf16")) {
        return &routines_of<Bf16PairProducts, Operands::bf16_pairs>;
    }
#endif
    return is_quantized(dtype) ? &routines_of<ShortPairProducts, Operands::s16_pairs>
                               : &routines_of<FloatProducts, Operands::f32>;
}

const TileRoutines* target_quad_routines() {
    return &routines_of<FloatQuadProducts, Operands::f32_quads>;
}

}  // namespace
}  // namespace aclbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::cpu {

HWY_EXPORT(target_tile_routines);
HWY_EXPORT(target_quad_routines);
HWY_EXPORT(target_deal_routine);

const TileRoutines& tile_routines(DType dtype) {
    return *HWY_DYNAMIC_DISPATCH(target_tile_routines)(dtype);
}

const TileRoutines& f32_quad_routines() {
    return *HWY_DYNAMIC_DISPATCH(target_quad_routines)();
}

DealRoutine deal_routine(int64_t vectors) {
    return HWY_DYNAMIC_DISPATCH(target_deal_routine)(vectors);
}

}  // namespace aclbench::cpu
#endif

#include <algorithm>

#include "base/arithmetic.h"
#include "ops/permute/cpu_stream.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/permute/cpu_stream_simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/kernels/cpu/move-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::permute::HWY_NAMESPACE {
namespace {

using namespace cpu::HWY_NAMESPACE;
using cpu::Crossing;
using cpu::line_bytes;

constexpr int64_t vector_bytes = lanes_of<uint8_t>;
constexpr int64_t vectors_in_line = line_bytes / vector_bytes;

HWY_INLINE int64_t place_in_line(const std::byte* address) {
    return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) % line_bytes);
}

HWY_INLINE void stream_line(const std::byte* src, std::byte* dst) {
    const hn::ScalableTag<uint32_t> d;
    ACLBENCH_UNROLLED for (int64_t part = 0; part < line_bytes; part += vector_bytes) {
        hn::Stream(load(d, src + part), d, reinterpret_cast<uint32_t*>(dst + part));
    }
}

/// Transposes some bands side by side, from src's row `first` on, and fetches the rows that come next. A band has as
/// many rows as fill a line of dst. Each line is given once to `write(x, y, vectors)`.
template <class T, class Write>
HWY_INLINE void transpose_bands(const Crossing& c, int64_t first, int64_t bands, NextSource next, const Write& write) {
    const hn::ScalableTag<T> d;
    constexpr int64_t side = 16 / sizeof(T);
    constexpr int64_t line_units = line_bytes / sizeof(T);
    const int64_t prefetched_lines = bands > 1 ? 16 : 48;
    const int64_t distance = std::min(prefetched_lines * line_units, c.y_count);
    // Each band is a line ahead of the one before it, and wraps around. So they use different sets of the cache, even
    // if all rows of src start in the same one.
    const int64_t lead = c.y_count >= bands * line_units ? line_units : 0;
    const int64_t y_end = round_up(c.y_count, side);
    const std::byte* ahead = next.src + (c.src_rows[first] - c.src_rows[0]);
    for (int64_t done = 0; done < y_end; done += side) {
        const int64_t later = done + distance;
        const std::byte* from =
            later < c.y_count ? c.src + later * sizeof(T) : next.src + (later - c.y_count) * sizeof(T);
        for (int64_t band = 0, y_next = done; band < bands; ++band, y_next += lead) {
            y_next -= y_next >= y_end ? y_end : 0;
            const int64_t x = first + band * line_units;
            const int64_t y = std::min(y_next, c.y_count - side);
            if (next.is_block) {
                ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i, ahead += line_bytes) {
                    __builtin_prefetch(ahead, 0, 2);
                }
            } else {
                // Each step takes its share of the rows, so each row gets one line for every line that is read.
                ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
                    __builtin_prefetch(from + c.src_rows[x + done % line_units + i], 0, 2);
                }
            }
            hn::Vec<decltype(d)> columns[vectors_in_line][side];
            ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors_in_line; ++part) {
                load_columns<side>(d, c.src + y * sizeof(T), c.src_rows + x + part * lanes_of<T>, columns[part]);
            }
            ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
                hn::Vec<decltype(d)> line[vectors_in_line];
                ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors_in_line; ++part) {
                    line[part] = columns[part][i];
                }
                if (y + i >= y_next) {
                    write(x, y + i, line);
                }
            }
        }
    }
}

template <class T>
void transpose_whole_lines(const Crossing& crossing, NextSource next) {
    const Crossing c = crossing;
    const auto write = [&](int64_t x, int64_t y, const auto& line) HWY_ATTR __attribute__((always_inline)) {
        const hn::ScalableTag<T> d;
        ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors_in_line; ++part) {
            hn::Stream(line[part], d, reinterpret_cast<T*>(c.dst + c.dst_rows[y]) + x + part * lanes_of<T>);
        }
    };
    transpose_bands<T>(c, 0, c.x_count * sizeof(T) / line_bytes, next, write);
}

void whole_lines(const Crossing& crossing, NextSource next) {
    if (crossing.unit < line_bytes) {
        return (crossing.unit == 4 ? transpose_whole_lines<uint32_t> : transpose_whole_lines<uint64_t>)(crossing, next);
    }
    const std::byte* ahead = next.is_block ? next.src : nullptr;
    const Crossing c = crossing;
    for (int64_t y = 0; y < c.y_count; ++y) {
        for (int64_t x = 0; x < c.x_count; ++x) {
            const std::byte* src = c.src + c.src_rows[x] + y * c.src_step;
            std::byte* dst = c.dst + c.dst_rows[y] + x * c.dst_step;
            for (int64_t at = 0; at < c.unit; at += line_bytes) {
                if (ahead != nullptr) {
                    __builtin_prefetch(ahead, 0, 2);
                    ahead += line_bytes;
                }
                stream_line(src + at, dst + at);
            }
        }
    }
}

/// Narrower vectors take too many instructions to join lines.
constexpr bool joins_lines = vectors_in_line <= 2;

/// Makes aligned lines of a row that starts `lag` bytes into one. Each joins the end of the row's last piece to the
/// start of its next. That must be done in registers: a load of bytes from two recent stores would wait for all the
/// streamed lines before it.
class LineJoiner {
public:
    using Tag = hn::ScalableTag<uint32_t>;
    using Line = hn::Vec<Tag>[vectors_in_line];

    /// `held` has the last piece, with each vector turned to the place that it has in an aligned one.
    HWY_INLINE LineJoiner(std::byte* held, int64_t lag) : held_(held), lag_(lag) {}

    HWY_INLINE void join(const Line& piece, Line& line) const {
        const Tag d;
        const hn::RebindToSigned<Tag> indices;
        const auto lanes = hn::Iota(indices, 0) - hn::Set(indices, static_cast<int32_t>(lag_ % vector_bytes / 4));
        const auto turn = hn::IndicesFromVec(d, lanes & hn::Set(indices, lanes_of<uint32_t> - 1));
        const auto is_new = hn::RebindMask(d, lanes > hn::Set(indices, -1));
        hn::Vec<Tag> both[2 * vectors_in_line];
        ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors_in_line; ++part) {
            both[part] = load(d, held_ + part * vector_bytes);
            both[vectors_in_line + part] = hn::TableLookupLanes(piece[part], turn);
            store(both[vectors_in_line + part], d, held_ + part * vector_bytes);
        }
        const int64_t first = vectors_in_line - lag_ / vector_bytes % vectors_in_line;
        ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors_in_line; ++part) {
            line[part] = hn::IfThenElse(is_new, both[first + part], both[first + part - 1]);
        }
    }

private:
    std::byte* held_;
    uint64_t lag_;
};

/// Stores the words of `line` that lie in its first `bytes`.
HWY_INLINE void store_start(const LineJoiner::Line& line, std::byte* to, int64_t bytes) {
    ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors_in_line; ++part) {
        if (const int64_t rest = bytes - part * vector_bytes; rest > 0) {
            store_first(line[part], LineJoiner::Tag(), to + part * vector_bytes, std::min(rest, vector_bytes) / 4);
        }
    }
}

template <class T>
void transpose_long_rows(const Crossing& crossing, NextSource next, Seams seams) {
    if constexpr (joins_lines) {
        const Crossing c = crossing;
        const LineJoiner::Tag d;
        // Unless it is inlined, GCC drops it for having no effect.
        const auto fetch_ahead = [&](int64_t y, int64_t x) HWY_ATTR __attribute__((always_inline)) {
            constexpr int64_t rows_ahead = 16;
            __builtin_prefetch(c.dst + c.dst_rows[std::min(y + rows_ahead, c.y_count - 1)] + x * sizeof(T), 1, 3);
        };
        constexpr int64_t band = line_bytes / sizeof(T);
        const int64_t banded = c.x_count / band * band;
        const auto write = [&](int64_t x, int64_t y, const auto& vectors) HWY_ATTR __attribute__((always_inline)) {
            std::byte* to = c.dst + c.dst_rows[y] + x * sizeof(T);
            const int64_t lag = place_in_line(to);
            LineJoiner::Line piece;
            LineJoiner::Line line;
            ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors_in_line; ++part) {
                piece[part] = hn::BitCast(d, vectors[part]);
            }
            LineJoiner(seams.held + y * line_bytes, lag).join(piece, line);
            auto* aligned = reinterpret_cast<uint32_t*>(to - lag);
            if (HWY_UNLIKELY(x == 0 && !seams.continues && lag > 0)) {
                fetch_ahead(y, 0);
                if constexpr (vectors_in_line == 1) {
                    // Even a masked lane in the next line would have that line fetched.
                    hn::BlendedStore(line[0], hn::Not(hn::FirstN(d, lag / 4)), d, aligned);
                } else {
                    store_start(piece, to, line_bytes - lag);
                }
                return;
            }
            ACLBENCH_UNROLLED for (int64_t part = 0; part < vectors_in_line; ++part) {
                hn::Stream(line[part], d, aligned + part * lanes_of<uint32_t>);
            }
        };
        for (int64_t x = 0; x < banded; x += band) {
            transpose_bands<T>(c, x, 1, next, write);
        }
        for (int64_t y = 0; y < c.y_count && !seams.goes_on; ++y) {
            fetch_ahead(y, c.x_count - 1);
            std::byte* to = c.dst + c.dst_rows[y] + banded * sizeof(T);
            const int64_t lag = banded > 0 || seams.continues ? place_in_line(to) : 0;
            LineJoiner::Line line;
            LineJoiner(seams.held + y * line_bytes, lag).join({}, line);
            store_start(line, to - lag, lag);
            for (int64_t x = banded; x < c.x_count; ++x) {
                std::memcpy(to + (x - banded) * sizeof(T), c.src + c.src_rows[x] + y * sizeof(T), sizeof(T));
            }
        }
    }
}

void long_rows(const Crossing& crossing, NextSource next, Seams seams) {
    (crossing.unit == 4 ? transpose_long_rows<uint32_t> : transpose_long_rows<uint64_t>)(crossing, next, seams);
}

void long_units(const Crossing& crossing) {
    constexpr int64_t prefetched_bytes = 2048;
    const Crossing c = crossing;
    for (int64_t y = 0; y < c.y_count; ++y) {
        const int64_t later = std::min(y + std::max<int64_t>(1, 4 / c.x_count), c.y_count - 1);
        for (int64_t x = 0; x < c.x_count; ++x) {
            const std::byte* src = c.src + c.src_rows[x] + y * c.src_step;
            std::byte* dst = c.dst + c.dst_rows[y] + x * c.dst_step;
            const std::byte* later_dst = c.dst + c.dst_rows[later] + x * c.dst_step;
            __builtin_prefetch(later_dst, 1, 3);
            __builtin_prefetch(later_dst + c.unit - 1, 1, 3);
            int64_t at = std::min(c.unit, (line_bytes - place_in_line(dst)) % line_bytes);
            copy_run(src, dst, at);
            for (; at + line_bytes <= c.unit; at += line_bytes) {
                __builtin_prefetch(src + at + prefetched_bytes, 0, 2);
                stream_line(src + at, dst + at);
            }
            copy_run(src + at, dst + at, c.unit - at);
        }
    }
}

void end_streaming() {
    hwy::FlushStream();
}

const StreamRoutines* target_stream_routines() {
    static constexpr StreamRoutines routines{whole_lines, joins_lines ? long_rows : nullptr, long_units, end_streaming};
    return &routines;
}

}  // namespace
}  // namespace aclbench::permute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::permute {

HWY_EXPORT(target_stream_routines);

const StreamRoutines& stream_routines() {
    return *HWY_DYNAMIC_DISPATCH(target_stream_routines)();
}

}  // namespace aclbench::permute
#endif

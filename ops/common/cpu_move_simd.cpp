#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "ops/common/cpu_move.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/common/cpu_move_simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/common/cpu_vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::cpu::HWY_NAMESPACE {
namespace {

template <int64_t size>
HWY_INLINE void copy_both_ends(const std::byte* src, std::byte* dst, int64_t bytes) {
    std::memcpy(dst, src, size);
    std::memcpy(dst + bytes - size, src + bytes - size, size);
}

/// Runs are mostly short, so this beats a call to memcpy.
HWY_INLINE void copy_run(const std::byte* src, std::byte* dst, int64_t bytes) {
    const hn::ScalableTag<uint8_t> d;
    constexpr int64_t width = lanes_of<uint8_t>;
    if (bytes >= width) {
        for (int64_t at = 0; at < bytes - width; at += width) {
            store(load(d, src + at), d, dst + at);
        }
        store(load(d, src + bytes - width), d, dst + bytes - width);
    } else if (width > 32 && bytes >= 32) {
        copy_both_ends<32>(src, dst, bytes);
    } else if (bytes >= 16) {
        copy_both_ends<16>(src, dst, bytes);
    } else if (bytes >= 8) {
        copy_both_ends<8>(src, dst, bytes);
    } else if (bytes >= 4) {
        copy_both_ends<4>(src, dst, bytes);
    } else if (bytes >= 2) {
        copy_both_ends<2>(src, dst, bytes);
    } else if (bytes == 1) {
        *dst = *src;
    }
}

/// `size` is the unit's, or 0 for any.
template <int64_t size>
void cross_singly(const Crossing& crossing) {
    const Crossing c = crossing;
    const auto move = [&](int64_t x, int64_t y) HWY_ATTR {
        copy_run(c.src + c.src_rows[x] + y * c.src_step, c.dst + c.dst_rows[y] + x * c.dst_step, size ? size : c.unit);
    };
    if (size != 0 && c.x_count < 8 && c.y_count > c.x_count) {
        for (int64_t x = 0; x < c.x_count; ++x) {
            for (int64_t y = 0; y < c.y_count; ++y) {
                move(x, y);
            }
        }
        return;
    }
    for (int64_t y = 0; y < c.y_count; ++y) {
        for (int64_t x = 0; x < c.x_count; ++x) {
            move(x, y);
        }
    }
}

template <class Choice>
CrossRoutine for_unit(int64_t unit, const Choice& choice) {
    switch (unit) {
        case 1:
            return choice(uint8_t{});
        case 2:
            return choice(uint16_t{});
        case 4:
            return choice(uint32_t{});
        case 8:
            return choice(uint64_t{});
        default:
            return cross_singly<0>;
    }
}

void cross_any(const Crossing& c) {
    for_unit(c.unit, [](auto lane) -> CrossRoutine { return cross_singly<sizeof(lane)>; })(c);
}

/// A vector whose pieces of `side` lanes come from every `side`-th row. Loads do this without a shuffle.
template <size_t side, class D>
HWY_INLINE hn::Vec<D> load_pieces(D d, const std::byte* src, const int64_t* rows) {
    if constexpr (hn::MaxLanes(D()) == side) {
        return load(d, src + rows[0]);
    } else {
        const hn::Half<D> half;
        return hn::Combine(d, load_pieces<side>(half, src, rows + hn::MaxLanes(hn::Half<D>())),
                           load_pieces<side>(half, src, rows));
    }
}

/// Loads `side` lanes from each of as many rows as a vector has lanes, and gives them as `side` columns.
template <int64_t side, class D>
HWY_INLINE void load_columns(D d, const std::byte* src, const int64_t* rows, hn::Vec<D> (&columns)[side]) {
    ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
        columns[i] = load_pieces<side>(d, src, rows + i);
    }
    // Each round of a perfect shuffle moves one bit of the row's index into the lane's.
    constexpr int rounds = std::countr_zero(uint64_t{side});
    ACLBENCH_UNROLLED for (int round = 0; round < rounds; ++round) {
        hn::Vec<D> mixed[side];
        ACLBENCH_UNROLLED for (int64_t i = 0; i < side / 2; ++i) {
            mixed[2 * i] = hn::InterleaveLower(d, columns[i], columns[i + side / 2]);
            mixed[2 * i + 1] = hn::InterleaveUpper(d, columns[i], columns[i + side / 2]);
        }
        ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
            columns[i] = mixed[i];
        }
    }
}

/// Transposes tiles of `width` by `side` lanes. The last tile on each axis overlaps the one before it.
template <class T, int64_t width, int64_t side>
void transpose_tiles(const Crossing& crossing) {
    const Crossing c = crossing;
    const hn::CappedTag<T, width> d;
    for (int64_t y_next = 0; y_next < c.y_count; y_next += side) {
        const int64_t y = std::min(y_next, c.y_count - side);
        for (int64_t x_next = 0; x_next < c.x_count; x_next += width) {
            const int64_t x = std::min(x_next, c.x_count - width);
            hn::Vec<decltype(d)> columns[side];
            load_columns<side>(d, c.src + y * sizeof(T), c.src_rows + x, columns);
            ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
                store(columns[i], d, c.dst + c.dst_rows[y + i] + x * sizeof(T));
            }
        }
    }
}

template <class T>
void transpose_streaming(const Crossing& crossing, NextSource next) {
    const Crossing c = crossing;
    const std::byte* ahead = next.src;
    constexpr int64_t prefetched_bytes = 3072;
    const int64_t distance = std::min<int64_t>(prefetched_bytes / sizeof(T), c.y_count);
    const hn::ScalableTag<T> d;
    constexpr int64_t side = 16 / sizeof(T);
    constexpr int64_t parts = line_bytes / lanes_of<uint8_t>;
    for (int64_t x = 0; x < c.x_count; x += parts * lanes_of<T>) {
        for (int64_t y_next = 0; y_next < c.y_count; y_next += side) {
            const int64_t y = std::min(y_next, c.y_count - side);
            if (next.is_block) {
                ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i, ahead += line_bytes) {
                    __builtin_prefetch(ahead, 0, 2);
                }
            } else {
                // Each step takes its share of the rows, so each row gets one line for every line that is read.
                const int64_t later = y_next + distance;
                const std::byte* from =
                    later < c.y_count ? c.src + later * sizeof(T) : next.src + (later - c.y_count) * sizeof(T);
                ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
                    __builtin_prefetch(from + c.src_rows[x + y_next % (4 * side) + i], 0, 2);
                }
            }
            hn::Vec<decltype(d)> columns[parts][side];
            ACLBENCH_UNROLLED for (int64_t part = 0; part < parts; ++part) {
                load_columns<side>(d, c.src + y * sizeof(T), c.src_rows + x + part * lanes_of<T>, columns[part]);
            }
            ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
                T* line = reinterpret_cast<T*>(c.dst + c.dst_rows[y + i]) + x;
                ACLBENCH_UNROLLED for (int64_t part = 0; part < parts; ++part) {
                    hn::Stream(columns[part][i], d, line + part * lanes_of<T>);
                }
            }
        }
    }
}

/// Uses the largest tile that fits.
template <class T, int64_t width = lanes_of<T>, int64_t side = 16 / sizeof(T)>
void transpose(const Crossing& c) {
    if (c.x_count >= width && c.y_count >= side) {
        transpose_tiles<T, width, side>(c);
    } else if constexpr (width > side || side > 4) {
        constexpr int64_t square = width > side ? side : side / 2;
        transpose<T, square, square>(c);
    } else {
        cross_singly<sizeof(T)>(c);
    }
}

template <class T, int planes>
void split(const Crossing& crossing) {
    const Crossing c = crossing;
    const hn::CappedTag<T, 32 / sizeof(T)> d;
    constexpr auto width = static_cast<int64_t>(hn::MaxLanes(decltype(d)()));
    if (c.x_count < width) {
        return cross_singly<sizeof(T)>(c);
    }
    const T* woven = reinterpret_cast<const T*>(c.src + c.src_rows[0]);
    for (int64_t next = 0; next < c.x_count; next += width) {
        const int64_t x = std::min(next, c.x_count - width);
        hn::Vec<decltype(d)> v[planes];
        if constexpr (planes == 2) {
            hn::LoadInterleaved2(d, woven + x * planes, v[0], v[1]);
        } else if constexpr (planes == 3) {
            hn::LoadInterleaved3(d, woven + x * planes, v[0], v[1], v[2]);
        } else {
            hn::LoadInterleaved4(d, woven + x * planes, v[0], v[1], v[2], v[3]);
        }
        ACLBENCH_UNROLLED for (int y = 0; y < planes; ++y) {
            store(v[y], d, c.dst + c.dst_rows[y] + x * sizeof(T));
        }
    }
}

template <class T, int planes>
void weave(const Crossing& crossing) {
    const Crossing c = crossing;
    const hn::CappedTag<T, 32 / sizeof(T)> d;
    constexpr auto width = static_cast<int64_t>(hn::MaxLanes(decltype(d)()));
    if (c.y_count < width) {
        return cross_singly<sizeof(T)>(c);
    }
    T* woven = reinterpret_cast<T*>(c.dst + c.dst_rows[0]);
    for (int64_t next = 0; next < c.y_count; next += width) {
        const int64_t y = std::min(next, c.y_count - width);
        hn::Vec<decltype(d)> v[planes];
        ACLBENCH_UNROLLED for (int x = 0; x < planes; ++x) {
            v[x] = load(d, c.src + c.src_rows[x] + y * sizeof(T));
        }
        if constexpr (planes == 2) {
            hn::StoreInterleaved2(v[0], v[1], d, woven + y * planes);
        } else if constexpr (planes == 3) {
            hn::StoreInterleaved3(v[0], v[1], v[2], d, woven + y * planes);
        } else {
            hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, woven + y * planes);
        }
    }
}

CrossRoutine transposer(int64_t unit) {
    return for_unit(unit, [](auto lane) -> CrossRoutine { return transpose<decltype(lane)>; });
}

CrossRoutine splitter(int64_t unit, int64_t planes) {
    return for_unit(unit, [planes](auto lane) {
        using T = decltype(lane);
        return std::array<CrossRoutine, 3>{split<T, 2>, split<T, 3>, split<T, 4>}[planes - 2];
    });
}

CrossRoutine weaver(int64_t unit, int64_t planes) {
    return for_unit(unit, [planes](auto lane) {
        using T = decltype(lane);
        return std::array<CrossRoutine, 3>{weave<T, 2>, weave<T, 3>, weave<T, 4>}[planes - 2];
    });
}

/// Rows of `src` become columns of `dst`.
void cross_matrix(SourceMatrix src, TargetMatrix dst, int64_t x_count, int64_t y_count, int64_t unit) {
    CrossRoutine routine = cross_any;
    if (src.column_step == unit && dst.column_step == unit) {
        const auto woven = [unit](int64_t planes, int64_t step) {
            return planes >= 2 && planes <= 4 && step == planes * unit;
        };
        routine = woven(y_count, src.row_step)   ? splitter(unit, y_count)
                  : woven(x_count, dst.row_step) ? weaver(unit, x_count)
                                                 : transposer(unit);
    }
    // A last block takes up to twice the usual size, so that no sliver is left.
    constexpr int64_t block = 32;
    int64_t src_rows[2 * block];
    int64_t dst_rows[2 * block];
    for (int64_t x = 0; x < std::min(x_count, 2 * block); ++x) {
        src_rows[x] = x * src.row_step;
    }
    for (int64_t y = 0; y < std::min(y_count, 2 * block); ++y) {
        dst_rows[y] = y * dst.row_step;
    }
    for (int64_t x = 0, xs = 0; x < x_count; x += xs) {
        xs = x_count - x > 2 * block ? block : x_count - x;
        for (int64_t y = 0, ys = 0; y < y_count; y += ys) {
            ys = y_count - y > 2 * block ? block : y_count - y;
            routine({src.from(x, y).first, src_rows, src.column_step, dst.from(y, x).first, dst_rows, dst.column_step,
                     xs, ys, unit});
        }
    }
}

void copy_matrix(SourceMatrix src, TargetMatrix dst, int64_t rows, int64_t columns, int64_t unit) {
    if (dst.row_step == unit && rows > 1 && (dst.column_step != unit || columns == 1)) {
        src = src.transposed();
        dst = dst.transposed();
        std::swap(rows, columns);
    }
    if (src.column_step != unit || dst.column_step != unit) {
        return cross_matrix(src.transposed(), dst, columns, rows, unit);
    }
    const int64_t bytes = columns * unit;
    if (src.row_step == bytes && dst.row_step == bytes) {
        return copy_run(src.first, dst.first, rows * bytes);
    }
    for (int64_t row = 0; row < rows; ++row) {
        copy_run(src.first + row * src.row_step, dst.first + row * dst.row_step, bytes);
    }
}

HWY_INLINE void stream_line(const std::byte* src, std::byte* dst) {
    const hn::ScalableTag<uint32_t> d;
    ACLBENCH_UNROLLED for (int64_t part = 0; part < line_bytes; part += lanes_of<uint8_t>) {
        hn::Stream(load(d, src + part), d, reinterpret_cast<uint32_t*>(dst + part));
    }
}

void stream_whole_lines(const Crossing& crossing, NextSource next) {
    if (crossing.unit < line_bytes) {
        return (crossing.unit == 4 ? transpose_streaming<uint32_t> : transpose_streaming<uint64_t>)(crossing, next);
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

void end_streaming() {
    hwy::FlushStream();
}

const MoveRoutines* target_move_routines() {
    static constexpr MoveRoutines routines{transposer,  splitter,           weaver,       cross_any,
                                           copy_matrix, stream_whole_lines, end_streaming};
    return &routines;
}

}  // namespace
}  // namespace aclbench::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::cpu {

HWY_EXPORT(target_move_routines);

const MoveRoutines& move_routines() {
    return *HWY_DYNAMIC_DISPATCH(target_move_routines)();
}

}  // namespace aclbench::cpu
#endif

#include <algorithm>
#include <array>
#include <cstring>

#include "ops/kernels/cpu/move.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/kernels/cpu/move_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/kernels/cpu/move-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::cpu::HWY_NAMESPACE {
namespace {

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
        case 16:
            return cross_singly<16>;
        default:
            return cross_singly<0>;
    }
}

void cross_any(const Crossing& c) {
    for_unit(c.unit, [](auto lane) -> CrossRoutine { return cross_singly<sizeof(lane)>; })(c);
}

/// `src_rows` are those from `x` on.
template <int64_t side, class D>
HWY_INLINE void transpose_tile(D d, const Crossing& c, const int64_t* src_rows, int64_t x, int64_t y) {
    constexpr int64_t unit = sizeof(hn::TFromD<D>);
    hn::Vec<D> columns[side];
    load_columns<side>(d, c.src + y * unit, src_rows, columns);
    ACLBENCH_UNROLLED for (int64_t i = 0; i < side; ++i) {
        store(columns[i], d, c.dst + c.dst_rows[y + i] + x * unit);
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
            transpose_tile<side>(d, c, c.src_rows + x, x, y);
        }
    }
}

/// For a block with short rows in dst, which stay in the first cache whatever the order of the writes. It follows a few
/// rows of src to their end, so that their offsets stay in registers.
void transpose_words_along_src(const Crossing& crossing) {
    const Crossing c = crossing;
    const hn::ScalableTag<uint32_t> d;
    constexpr int64_t width = lanes_of<uint32_t>;
    constexpr int64_t side = 4;
    for (int64_t x_next = 0; x_next < c.x_count; x_next += width) {
        const int64_t x = std::min(x_next, c.x_count - width);
        int64_t src_rows[width];
        std::copy_n(c.src_rows + x, width, src_rows);
        for (int64_t y_next = 0; y_next < c.y_count; y_next += side) {
            transpose_tile<side>(d, c, src_rows, x, std::min(y_next, c.y_count - side));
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
    const T* woven = reinterpret_cast<const T*>(c.src + c.src_rows[0]);
    if (c.x_count < width) {
        for (int64_t at = 0; at < c.x_count * planes; ++at) {
            std::memcpy(c.dst + c.dst_rows[at % planes] + at / planes * sizeof(T), woven + at, sizeof(T));
        }
        return;
    }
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
    T* woven = reinterpret_cast<T*>(c.dst + c.dst_rows[0]);
    if (c.y_count < width) {
        for (int64_t at = 0; at < c.y_count * planes; ++at) {
            std::memcpy(woven + at, c.src + c.src_rows[at % planes] + at / planes * sizeof(T), sizeof(T));
        }
        return;
    }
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

constexpr int64_t pixels_at_once = 256;

/// Where the pixels lie apart, each is copied whole, through a buffer in which they adjoin.
template <class T, int planes>
void split_spaced(const Crossing& crossing) {
    constexpr int64_t pixel = planes * sizeof(T);
    constexpr int64_t origin = 0;
    const Crossing c = crossing;
    alignas(line_bytes) std::byte woven[pixels_at_once * pixel];
    for (int64_t first = 0; first < c.x_count; first += pixels_at_once) {
        const int64_t count = std::min(pixels_at_once, c.x_count - first);
        ACLBENCH_UNROLLED for (int64_t x = 0; x < count; ++x) {
            copy_run(c.src + c.src_rows[first + x], woven + x * pixel, pixel);
        }
        split<T, planes>({woven, &origin, c.unit, c.dst + first * c.unit, c.dst_rows, c.unit, count, planes, c.unit});
    }
}

template <class T, int planes>
void weave_spaced(const Crossing& crossing) {
    constexpr int64_t pixel = planes * sizeof(T);
    constexpr int64_t origin = 0;
    const Crossing c = crossing;
    alignas(line_bytes) std::byte woven[pixels_at_once * pixel];
    for (int64_t first = 0; first < c.y_count; first += pixels_at_once) {
        const int64_t count = std::min(pixels_at_once, c.y_count - first);
        weave<T, planes>({c.src + first * c.unit, c.src_rows, c.unit, woven, &origin, c.unit, planes, count, c.unit});
        ACLBENCH_UNROLLED for (int64_t y = 0; y < count; ++y) {
            copy_run(woven + y * pixel, c.dst + c.dst_rows[first + y], pixel);
        }
    }
}

CrossRoutine splitter(int64_t unit, int64_t planes, Pixels pixels) {
    return for_unit(unit, [=](auto lane) {
        using T = decltype(lane);
        const std::array<CrossRoutine, 3> adjoining{split<T, 2>, split<T, 3>, split<T, 4>};
        const std::array<CrossRoutine, 3> spaced{split_spaced<T, 2>, split_spaced<T, 3>, split_spaced<T, 4>};
        return (pixels == Pixels::adjoin ? adjoining : spaced)[planes - 2];
    });
}

CrossRoutine weaver(int64_t unit, int64_t planes, Pixels pixels) {
    return for_unit(unit, [=](auto lane) {
        using T = decltype(lane);
        const std::array<CrossRoutine, 3> adjoining{weave<T, 2>, weave<T, 3>, weave<T, 4>};
        const std::array<CrossRoutine, 3> spaced{weave_spaced<T, 2>, weave_spaced<T, 3>, weave_spaced<T, 4>};
        return (pixels == Pixels::adjoin ? adjoining : spaced)[planes - 2];
    });
}

/// Writes whole vectors. Steps that are never taken may be huge, so they may wrap around.
HWY_INLINE void list_multiples(int64_t step, int64_t count, int64_t* multiples) {
    const hn::ScalableTag<int64_t> d;
    constexpr int64_t lanes = lanes_of<int64_t>;
    auto next = hn::Zero(d);
    auto leap = hn::Set(d, step);
    ACLBENCH_UNROLLED for (int64_t bit = 1; bit < lanes; bit *= 2, leap = leap + leap) {
        next = next + hn::IfThenElseZero(hn::TestBit(hn::Iota(d, 0), hn::Set(d, bit)), leap);
    }
    for (int64_t at = 0; at < count; at += lanes, next = next + leap) {
        hn::StoreU(next, d, multiples + at);
    }
}

/// Rows of `src` become columns of `dst`.
void cross_matrix(SourceMatrix src, TargetMatrix dst, int64_t x_count, int64_t y_count, int64_t unit) {
    CrossRoutine routine = cross_any;
    if (src.column_step == unit && dst.column_step == unit) {
        const auto pixels = [unit](int64_t planes, int64_t step) {
            return step == planes * unit ? Pixels::adjoin : Pixels::lie_apart;
        };
        // A panel of weights has this shape.
        const bool has_short_rows =
            unit == 4 && x_count >= lanes_of<uint32_t> && y_count >= x_count && dst.row_step <= 4 * line_bytes;
        routine = are_planes(y_count, x_count)   ? splitter(unit, y_count, pixels(y_count, src.row_step))
                  : are_planes(x_count, y_count) ? weaver(unit, x_count, pixels(x_count, dst.row_step))
                  : has_short_rows               ? transpose_words_along_src
                                                 : transposer(unit);
    }
    // A last block takes up to twice the usual size, so that no sliver is left.
    constexpr int64_t block = 32;
    int64_t src_rows[2 * block];
    int64_t dst_rows[2 * block];
    list_multiples(src.row_step, std::min(x_count, 2 * block), src_rows);
    list_multiples(dst.row_step, std::min(y_count, 2 * block), dst_rows);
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

const MoveRoutines* target_move_routines() {
    static constexpr MoveRoutines routines{transposer, splitter, weaver, cross_any, copy_matrix};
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

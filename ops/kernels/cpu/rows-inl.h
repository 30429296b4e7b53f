// Reads and writes rows, and no byte beside them. Highway includes this once for each instruction set.
#if defined(ACLBENCH_CPU_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACLBENCH_CPU_ROWS_INL_H
#undef ACLBENCH_CPU_ROWS_INL_H
#else
#define ACLBENCH_CPU_ROWS_INL_H
#endif

#include "ops/kernels/cpu/formats-inl.h"
#include "ops/kernels/cpu/rows.h"

/// Follows the parameters of a lambda that handles vectors.
#define ACLBENCH_VECTOR_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {

constexpr int64_t cache_line = 64;

/// How far ahead of a sequential pass lines are fetched. One core's own prefetcher keeps too few of them in flight.
constexpr int64_t prefetch_distance = 2048;

/// A pass that only reads is quickest as this many streams that lie far apart. They may all fall into the same sets of
/// the first cache, which evicts the lines that come too early, so each looks only a short way ahead.
constexpr int64_t read_streams = 4;
constexpr int64_t read_stream_distance = 384;

/// The distance of a sequential pass beside streamed stores, which make a fetch take longer.
constexpr int64_t streaming_distance = 8192;

/// A function or lambda that does nothing but call this must always be inlined, or GCC drops it for having no effect.
HWY_INLINE void prefetch(const std::byte* address) {
    __builtin_prefetch(address, 0, 3);
}

/// For what is needed too late to be kept in the first cache.
HWY_INLINE void prefetch_far(const std::byte* address) {
    __builtin_prefetch(address, 0, 2);
}

/// A full vector of a packed row.
struct Whole {};

/// The lanes [begin, end) of a vector, in a row of any spacing.
struct Part {
    int64_t end;
    int64_t begin = 0;

    template <class Tag>
    HWY_INLINE hn::Mask<Tag> mask(Tag tag) const {
        return hn::AndNot(hn::FirstN(tag, begin), hn::FirstN(tag, end));
    }
};

template <class Format>
HWY_INLINE typename Format::Vector read(const Format& format, Source row, int64_t at, Whole /*extent*/) {
    const typename Format::StoredTag tag;
    return format.decode(hn::LoadU(tag, reinterpret_cast<const hn::TFromD<decltype(tag)>*>(row.at(at))));
}

/// The other lanes hold what a stored zero gives.
template <class Format>
HWY_INLINE typename Format::Vector read(const Format& format, Source row, int64_t at, Part part) {
    const typename Format::StoredTag tag;
    using Stored = hn::TFromD<decltype(tag)>;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    if (HWY_LIKELY(row.packed)) {
        return format.decode(hn::MaskedLoad(part.mask(tag), tag, reinterpret_cast<const Stored*>(row.at(at))));
    }
#endif
    Stored lanes[Format::lanes] = {};
    copy_spaced(row.at(at + part.begin), row.step, reinterpret_cast<std::byte*>(lanes + part.begin), sizeof(Stored),
                part.end - part.begin, sizeof(Stored));
    return format.decode(hn::LoadU(tag, lanes));
}

template <class Format>
HWY_INLINE void write(const Format& format, typename Format::Vector value, Target row, int64_t at, Part part) {
    const typename Format::StoredTag tag;
    using Stored = hn::TFromD<decltype(tag)>;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    if (HWY_LIKELY(row.packed)) {
        return hn::BlendedStore(format.encode(value), part.mask(tag), tag, reinterpret_cast<Stored*>(row.at(at)));
    }
#endif
    Stored lanes[Format::lanes];
    hn::StoreU(format.encode(value), tag, lanes);
    copy_spaced(reinterpret_cast<std::byte*>(lanes + part.begin), sizeof(Stored), row.at(at + part.begin), row.step,
                part.end - part.begin, sizeof(Stored));
}

/// To be streamed, the vector must be aligned.
template <class Format>
HWY_INLINE void write_whole(const Format& format, Floats value, std::byte* address, bool streams) {
    const typename Format::StoredTag tag;
    auto* to = reinterpret_cast<hn::TFromD<decltype(tag)>*>(address);
    if constexpr (Format::lanes * Format::item_bytes >= 16) {
        if (HWY_LIKELY(streams)) {
            return hn::Stream(format.encode(value), tag, to);
        }
    }
    hn::StoreU(format.encode(value), tag, to);
}

/// Puts `filler` into the lanes beyond the extent.
template <class Vector>
HWY_INLINE Vector filled(Vector value, Vector /*filler*/, Whole /*extent*/) {
    return value;
}

template <class Vector>
HWY_INLINE Vector filled(Vector value, Vector filler, Part part) {
    return hn::IfThenElse(part.mask(hn::DFromV<Vector>()), value, filler);
}

/// Covers [at, end) by `visit(index, Whole or Part)`. Unless all the rows that it uses are `packed`, only by parts.
template <class Format, class Visit>
HWY_INLINE void for_each_vector(int64_t at, int64_t end, bool packed, const Visit& visit) {
    for (const int64_t last = packed ? end - Format::lanes : -1; at <= last; at += Format::lanes) {
        visit(at, Whole());
    }
    for (; at < end; at += Format::lanes) {
        visit(at, Part{HWY_MIN(Format::lanes, end - at)});
    }
}

struct Writing {
    bool streams = false;
    /// In bytes, to a row that will be written when about one fetch from memory has passed.
    int64_t ahead = 0;

    /// For rows that are written one after the other.
    static Writing of_rows(bool streams, int64_t row_step) { return {streams, (row_step < 2048 ? 8 : 2) * row_step}; }
};

/// Fills a row with the vectors of `compute(index, Whole or Part)`, which reads rows that are `packed` or not.
template <class Format, class Compute>
HWY_INLINE void write_row(const Format& format, Target row, int64_t count, bool packed, Writing writing,
                          const Compute& compute) {
    constexpr int64_t item = Format::item_bytes;
    constexpr int64_t lanes = Format::lanes;
    constexpr bool can_stream = lanes * item >= 16;
    // Only whole lines can be streamed, and a short row has too few of them.
    constexpr int64_t long_row_bytes = 192;
    const typename Format::StoredTag tag;
    const auto address = reinterpret_cast<uintptr_t>(row.first);
    const int64_t bytes = count * item;
    int64_t at = 0;
    int64_t head = 0;
    uint64_t streamed = 0;
    packed = packed && row.packed;
    if (can_stream && writing.streams && packed && (bytes >= long_row_bytes || (address | bytes) % cache_line == 0)) {
        // The first vector starts before the row: even a masked lane in a streamed line would have that line fetched.
        at = -static_cast<int64_t>(address / item % lanes);
        head = -address % cache_line / item;
        streamed = (bytes - head * item) / cache_line * cache_line / item;
        if (static_cast<int64_t>(streamed) != count) {
            // The lines at a row's ends must be fetched, and every later store would wait for that.
            prefetch(row.first + writing.ahead);
            prefetch(row.first + writing.ahead + bytes - 1);
        }
    }
    const int64_t last_whole = packed ? count - lanes : -1;
    for (;; at += lanes) {
        if (at >= 0) {
            for (; at <= last_whole; at += lanes) {
                const auto stored = format.encode(compute(at, Whole()));
                auto* to = reinterpret_cast<hn::TFromD<decltype(tag)>*>(row.first + at * item);
                if constexpr (can_stream) {
                    if (static_cast<uint64_t>(at - head) < streamed) {
                        hn::Stream(stored, tag, to);
                        continue;
                    }
                }
                hn::StoreU(stored, tag, to);
            }
        }
        if (at >= count) {
            return;
        }
        const Part part{HWY_MIN(lanes, count - at), HWY_MAX(-at, 0)};
        write(format, compute(at, part), row, at, part);
    }
}

}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

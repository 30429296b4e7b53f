// Reads and writes rows, and no byte beside them. Highway includes this once for each instruction set.
#if defined(ACLBENCH_CPU_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACLBENCH_CPU_ROWS_INL_H
#undef ACLBENCH_CPU_ROWS_INL_H
#else
#define ACLBENCH_CPU_ROWS_INL_H
#endif

#include "ops/common/cpu_formats-inl.h"
#include "ops/common/cpu_rows.h"

/// Follows the parameters of a lambda that handles vectors.
#define ACLBENCH_VECTOR_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {

constexpr int64_t cache_line = 64;

/// How far ahead of a sequential pass lines are fetched. One core's own prefetcher keeps too few of them in flight.
constexpr int64_t prefetch_distance = 2048;

HWY_INLINE void prefetch(const std::byte* address) {
    __builtin_prefetch(address, 0, 3);
}

/// For what is needed too late to be kept in the first cache.
HWY_INLINE void prefetch_far(const std::byte* address) {
    __builtin_prefetch(address, 0, 2);
}

/// A full vector of a packed row.
struct Whole {};

/// The first lanes of a vector, in a row of any spacing.
struct Part {
    int64_t lanes;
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
        return format.decode(
            hn::MaskedLoad(hn::FirstN(tag, part.lanes), tag, reinterpret_cast<const Stored*>(row.at(at))));
    }
#endif
    Stored lanes[Format::lanes] = {};
    copy_spaced(row.at(at), row.step, reinterpret_cast<std::byte*>(lanes), sizeof(Stored), part.lanes, sizeof(Stored));
    return format.decode(hn::LoadU(tag, lanes));
}

template <class Format>
HWY_INLINE void write(const Format& format, typename Format::Vector value, Target row, int64_t at, Part part) {
    const typename Format::StoredTag tag;
    using Stored = hn::TFromD<decltype(tag)>;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    if (HWY_LIKELY(row.packed)) {
        return hn::BlendedStore(format.encode(value), hn::FirstN(tag, part.lanes), tag,
                                reinterpret_cast<Stored*>(row.at(at)));
    }
#endif
    Stored lanes[Format::lanes];
    hn::StoreU(format.encode(value), tag, lanes);
    copy_spaced(reinterpret_cast<std::byte*>(lanes), sizeof(Stored), row.at(at), row.step, part.lanes, sizeof(Stored));
}

/// Puts `filler` into the lanes beyond the extent.
template <class Vector>
HWY_INLINE Vector filled(Vector value, Vector /*filler*/, Whole /*extent*/) {
    return value;
}

template <class Vector>
HWY_INLINE Vector filled(Vector value, Vector filler, Part part) {
    return hn::IfThenElse(hn::FirstN(hn::DFromV<Vector>(), part.lanes), value, filler);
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

/// Fills a row with the vectors of `compute(index, Whole or Part)`, which reads rows that are `packed` or not.
template <class Format, class Compute>
HWY_INLINE void write_row(const Format& format, Target row, int64_t count, bool packed, bool streams,
                          const Compute& compute) {
    constexpr int64_t item = Format::item_bytes;
    constexpr bool can_stream = Format::lanes * item >= 16;
    // Only whole lines can be streamed, and in a short row they are not worth a separate head and tail.
    constexpr int64_t long_row_bytes = 512;
    const auto address = reinterpret_cast<uintptr_t>(row.first);
    const int64_t bytes = count * item;
    int64_t head = 0;
    uint64_t streamed = 0;
    packed = packed && row.packed;
    if (can_stream && streams && packed && (bytes >= long_row_bytes || (address | bytes) % cache_line == 0)) {
        head = -address % cache_line / item;
        streamed = (bytes - head * item) / cache_line * cache_line / item;
        if (static_cast<int64_t>(streamed) != count) {
            // The next row is likely to follow this one closely. Fetching its last line spares the stores a wait.
            prefetch(row.first + 2 * bytes);
            prefetch(row.first + 2 * bytes + cache_line);
        }
    }
    const int64_t ahead = streamed == 0 ? prefetch_distance : 0;
    const auto put = [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
        const typename Format::StoredTag tag;
        auto* to = reinterpret_cast<hn::TFromD<decltype(tag)>*>(row.first + at * item);
        if constexpr (std::is_same_v<decltype(extent), Part>) {
            write(format, compute(at, extent), row, at, extent);
        } else {
            const auto stored = format.encode(compute(at, extent));
            if constexpr (can_stream) {
                if (static_cast<uint64_t>(at - head) < streamed) {
                    return hn::Stream(stored, tag, to);
                }
            }
            hn::StoreU(stored, tag, to);
        }
        prefetch(row.first + at * item + ahead);
    };
    for (int64_t at = 0, end = head > 0 ? head : count; at < count; at = end, end = count) {
        for_each_vector<Format>(at, end, packed, put);
    }
}

}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

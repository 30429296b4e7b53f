// The loop of an elementwise function. Highway includes this once for each instruction set.
#if defined(ACLBENCH_CPU_MAP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACLBENCH_CPU_MAP_INL_H
#undef ACLBENCH_CPU_MAP_INL_H
#else
#define ACLBENCH_CPU_MAP_INL_H
#endif

#include <cstring>

#include "ops/kernels/cpu/map.h"
#include "ops/kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::rowwise::HWY_NAMESPACE {

/// A row that repeats one element is read from a vector of copies, so that it is as fast as a packed one.
template <class Format>
class Broadcaster {
public:
    HWY_INLINE Source packed(Source row) {
        if (row.step != 0) {
            return row;
        }
        Stored element;
        std::memcpy(&element, row.first, sizeof element);
        hn::StoreU(hn::Set(Tag(), element), Tag(), copies_);
        return {reinterpret_cast<const std::byte*>(copies_), 0, true};
    }

private:
    using Tag = typename Format::StoredTag;
    using Stored = hn::TFromD<Tag>;
    alignas(HWY_MAX_BYTES) Stored copies_[Format::lanes];
};

/// A MapRoutine. `Function::of` takes a vector of `a`, and then one of `b` or else the constants' parameter.
template <class Format, class Function, int inputs>
void map_rows(const MapJob& given) {
    const MapJob job = given;
    const Format a_format(job.constants->a);
    const Format b_format(job.constants->b);
    const Format dst_format(job.constants->dst);
    const Floats parameter = floats(job.constants->parameter);
    const Writing writing = Writing::of_rows(job.streams, job.row_steps[0]);
    Broadcaster<Format> a_copies;
    Broadcaster<Format> b_copies;
    for (int64_t row = 0; row < job.rows; ++row) {
        const Source a = a_copies.packed(job.a.moved(row * job.row_steps[1]));
        const Source b = inputs == 2 ? b_copies.packed(job.b.moved(row * job.row_steps[2])) : a;
        write_row(dst_format, job.dst.moved(row * job.row_steps[0]), job.columns, a.packed && b.packed, writing,
                  [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                      prefetch(a.at(at) + prefetch_distance);
                      if constexpr (inputs == 2) {
                          prefetch(b.at(at) + prefetch_distance);
                          return Function::of(read(a_format, a, at, extent), read(b_format, b, at, extent));
                      } else {
                          return Function::of(read(a_format, a, at, extent), parameter);
                      }
                  });
    }
}

template <class Function, int inputs>
MapRoutine float_map(DType dtype) {
    return dtype == DType::f32   ? map_rows<F32, Function, inputs>
           : dtype == DType::f16 ? map_rows<F16, Function, inputs>
                                 : map_rows<BF16, Function, inputs>;
}

/// For a function that quantized types have too.
template <class Function, int inputs>
MapRoutine any_map(DType dtype) {
    return is_float(dtype) ? float_map<Function, inputs>(dtype) : map_rows<Quantized, Function, inputs>;
}

}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

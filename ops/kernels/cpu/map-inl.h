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

/// `Function::of` takes a vector of each input, and then as many of the constants' parameters as it wants.
template <class Function, class... Vectors>
HWY_INLINE auto apply_function(Floats first, Floats second, Vectors... inputs) {
    if constexpr (requires { Function::of(inputs...); }) {
        return Function::of(inputs...);
    } else if constexpr (requires { Function::of(inputs..., first); }) {
        return Function::of(inputs..., first);
    } else {
        return Function::of(inputs..., first, second);
    }
}

template <class Function, class From, class To, size_t... input>
HWY_INLINE void map_each_row(const MapJob& job, std::index_sequence<input...> /*inputs*/) {
    // Copies, which the compiler knows that no store changes.
    const Target dst = job.dst;
    const Source firsts[] = {job.inputs[input]...};
    const int64_t row_steps[] = {job.row_steps[0], job.row_steps[input + 1]...};
    const int64_t columns = job.columns;
    const From from[] = {From(input == 0 ? job.constants->a : job.constants->b)...};
    const To to(job.constants->dst);
    const Floats first = floats(job.constants->parameter);
    const Floats second = floats(job.constants->second_parameter);
    const Writing writing = Writing::of_rows(job.streams, row_steps[0]);
    Broadcaster<From> copies[sizeof...(input)];
    for (int64_t row = 0, rows = job.rows; row < rows; ++row) {
        const Source sources[] = {copies[input].packed(firsts[input].moved(row * row_steps[input + 1]))...};
        write_row(to, dst.moved(row * row_steps[0]), columns, (sources[input].packed && ...), writing,
                  [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                      (prefetch(sources[input].at(at) + prefetch_distance), ...);
                      return apply_function<Function>(first, second, read(from[input], sources[input], at, extent)...);
                  });
    }
}

/// A MapRoutine.
template <class Function, size_t inputs, class From = F32, class To = F32>
void map_rows(const MapJob& job) {
    map_each_row<Function, From, To>(job, std::make_index_sequence<inputs>());
}

}  // namespace aclbench::rowwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#include "ops/softmax/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/softmax/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/math-inl.h"
#include "ops/kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::softmax::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;
using rowwise::packed_row;
using rowwise::row_of;
using rowwise::Source;

/// Returns exp(x - largest) for the x at `slot`, and leaves there what the output is made from.
HWY_INLINE Floats exponentiate(float* slot, Floats largest, bool logarithm) {
    const Floats lowered = hn::Load(FloatTag(), slot) - largest;
    const Floats power = PowerOfTwo(lowered * floats(log2_e)).value();
    hn::Store(logarithm ? lowered : power, FloatTag(), slot);
    return power;
}

// Neither routine needs its maximum to keep a NaN, which reaches every output through the sum. While the exponentials
// keep the arithmetic units busy, they fetch the next block.

template <class Format>
struct Along {
    static void run(const BlockJob& given) {
        constexpr int64_t item = Format::item_bytes;
        const BlockJob job = given;
        const Format format(ByteCoding{});
        const StridedAxis along = job.lines->along;
        const PerTensor between = job.lines->across[0].strides;
        const bool logarithm = job.lines->logarithm;
        const Floats lowest = floats(-INFINITY);
        float summaries[most_lines_along];

        for (int64_t line = 0; line < job.count; ++line) {
            const Source src = row_of(job.src, line * between[1], along.strides[1], item);
            float* values = job.scratch + line * job.pitch;
            Floats largest = lowest;
            for_each_vector<Format>(0, along.extent, src.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                const Floats x = filled(read(format, src, at, extent), lowest, extent);
                hn::Store(x, FloatTag(), values + at);
                largest = hn::Max(largest, x);
            });
            summaries[line] = hn::GetLane(hn::MaxOfLanes(FloatTag(), largest));
        }
        for (int64_t line = 0; line < job.count; ++line) {
            const std::byte* next = job.src + (line + job.count) * between[1] * item;
            float* values = job.scratch + line * job.pitch;
            const Floats largest = floats(summaries[line]);
            Floats sum = floats(0);
            for (int64_t at = 0; at < along.extent; at += Format::lanes) {
                prefetch_far(next + at * item);
                sum += exponentiate(values + at, largest, logarithm);
            }
            summaries[line] = Sum::across(sum);
        }
        for (int64_t line = 0; line < job.count; ++line) {
            const float* values = job.scratch + line * job.pitch;
            const Floats addend = floats(logarithm ? -std::log(summaries[line]) : 0);
            const Floats factor = floats(logarithm ? 1 : 1 / summaries[line]);
            write_row(format, row_of(job.dst, line * between[0], along.strides[0], item), along.extent, true,
                      Writing::of_rows(job.streams, between[0] * item),
                      [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                          return hn::MulAdd(read(F32(), packed_row(values), at, extent), factor, addend);
                      });
        }
    }
};

template <class Format>
struct Across {
    static void run(const BlockJob& given) {
        constexpr int64_t item = Format::item_bytes;
        const BlockJob job = given;
        const FloatTag tag;
        const Format format(ByteCoding{});
        const StridedAxis along = job.lines->along;
        const PerTensor between = job.lines->across[0].strides;
        const bool logarithm = job.lines->logarithm;
        float* largest = job.scratch + along.extent * job.pitch;
        float* sums = largest + job.pitch;
        std::fill_n(largest, job.pitch, -INFINITY);
        std::fill_n(sums, job.pitch, 0.0F);

        for (int64_t row = 0; row < along.extent; ++row) {
            const Source src = row_of(job.src, row * along.strides[1], between[1], item);
            float* values = job.scratch + row * job.pitch;
            for_each_vector<Format>(0, job.count, src.packed, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                const Floats x = read(format, src, at, extent);
                hn::Store(x, tag, values + at);
                hn::Store(hn::Max(hn::Load(tag, largest + at), x), tag, largest + at);
            });
        }
        for (int64_t row = 0; row < along.extent; ++row) {
            const std::byte* next = job.src + (row * along.strides[1] + job.count * between[1]) * item;
            for (int64_t at = 0; at < job.count; at += Format::lanes) {
                prefetch_far(next + at * item);
                const Floats power =
                    exponentiate(job.scratch + row * job.pitch + at, hn::Load(tag, largest + at), logarithm);
                hn::Store(hn::Load(tag, sums + at) + power, tag, sums + at);
            }
        }
        if (logarithm) {
            std::transform(sums, sums + job.count, sums, [](float sum) { return std::log(sum); });
        } else {
            for (int64_t at = 0; at < job.count; at += Format::lanes) {
                hn::Store(floats(1) / hn::Load(tag, sums + at), tag, sums + at);
            }
        }
        for (int64_t row = 0; row < along.extent; ++row) {
            const Source values = packed_row(job.scratch + row * job.pitch);
            write_row(format, row_of(job.dst, row * along.strides[0], between[0], item), job.count, true,
                      {job.streams, job.count * item}, [&](int64_t at, auto extent) ACLBENCH_VECTOR_LAMBDA {
                          const Floats value = read(F32(), values, at, extent);
                          const Floats summary = read(F32(), packed_row(sums), at, extent);
                          return logarithm ? value - summary : value * summary;
                      });
        }
    }
};

BlockRoutine target_block_routine(DType dtype, bool runs_along) {
    return runs_along ? float_routine<Along>(dtype) : float_routine<Across>(dtype);
}

}  // namespace
}  // namespace aclbench::softmax::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::softmax {

HWY_EXPORT(target_block_routine);

BlockRoutine block_routine(DType dtype, bool runs_along) {
    return HWY_DYNAMIC_DISPATCH(target_block_routine)(dtype, runs_along);
}

}  // namespace aclbench::softmax
#endif

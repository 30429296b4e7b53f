#include <algorithm>
#include <cstring>

#include "ops/resize/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/resize/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aclbench::resize::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
constexpr int64_t lanes = HWY_MAX_BYTES / sizeof(float);

void add_row(const float* row, float weight, float* sum, int64_t count, bool is_first) {
    const Floats d;
    const auto factor = hn::Set(d, weight);
    int64_t at = 0;
    for (; at + lanes <= count; at += lanes) {
        const auto term = hn::LoadU(d, row + at);
        hn::StoreU(is_first ? hn::Mul(factor, term) : hn::MulAdd(factor, term, hn::LoadU(d, sum + at)), d, sum + at);
    }
    for (; at < count; ++at) {
        sum[at] = is_first ? weight * row[at] : weight * row[at] + sum[at];
    }
}

void blend_pixels(const float* row, int64_t pixel, const AxisTaps& taps, float* results) {
    const Floats d;
    const int64_t count = taps.count;
    const float* weights = taps.weights.data();
    for (const int64_t first : taps.first) {
        for (int64_t next = 0; first >= 0 && next < pixel; next += lanes) {
            const int64_t at = std::min(next, pixel - lanes);
            auto sum = hn::Set(d, -0.0F);
            for (int64_t tap = 0; tap < count; ++tap) {
                if (weights[tap] != 0) {
                    sum = hn::MulAdd(hn::Set(d, weights[tap]), hn::LoadU(d, row + (first + tap) * pixel + at), sum);
                }
            }
            hn::StoreU(sum, d, results + at);
        }
        weights += count;
        results += pixel;
    }
}

void blend_vectors(const float* row, const VectorTaps& taps, float* results, int64_t count) {
    const Floats d;
    const int64_t tap_count = taps.count;
    const int64_t tap_step = taps.tap_step;
    const float* weights = taps.weights.data();
    const int32_t* all_distances = taps.distances.data();
    const VectorTaps::Start* start = taps.starts.data();
    for (int64_t at = 0; at < count; at += lanes, ++start) {
        const auto distances = hn::LoadU(hn::RebindToSigned<Floats>(), all_distances + at);
        const float* inputs = row + start->first;
        auto sum = hn::Set(d, -0.0F);
        for (int64_t tap = 0; tap < tap_count; ++tap, inputs += tap_step, weights += lanes) {
            const auto weight = hn::LoadU(d, weights);
            const auto terms = start->are_close
                                   ? hn::TableLookupLanes(hn::LoadU(d, inputs), hn::IndicesFromVec(d, distances))
                                   : hn::GatherIndex(d, inputs, distances);
            sum = hn::MulAdd(weight, hn::IfThenZeroElse(hn::Eq(weight, hn::Zero(d)), terms), sum);
        }
        if (at + lanes <= count) {
            hn::StoreU(sum, d, results + at);
        } else {
            float last[lanes];
            hn::StoreU(sum, d, last);
            std::memcpy(results + at, last, (count - at) * sizeof(float));
        }
    }
}

void clamp_row(float* row, int64_t count, float low, float high) {
    const Floats d;
    for (int64_t at = 0; at < count; at += lanes) {
        hn::StoreU(hn::Min(hn::Max(hn::LoadU(d, row + at), hn::Set(d, low)), hn::Set(d, high)), d, row + at);
    }
}

RowRoutines target_row_routines() {
    return {lanes, add_row, blend_pixels, blend_vectors, clamp_row};
}

}  // namespace
}  // namespace aclbench::resize::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::resize {

HWY_EXPORT(target_row_routines);

RowRoutines row_routines() {
    return HWY_DYNAMIC_DISPATCH(target_row_routines)();
}

}  // namespace aclbench::resize
#endif

#pragma once

#include <cstdint>
#include <vector>

namespace aclbench::resize {

/// Along one axis, each output is a weighted sum of `count` neighbouring inputs.
struct AxisTaps {
    int64_t count = 1;
    /// For each output. It is negative outside a crop.
    std::vector<int64_t> first = {};
    /// `count` for each output. An input whose weight is 0 is not to be multiplied, since it may be infinite.
    std::vector<float> weights = {};
};

/// The same for each vector of a row of narrow pixels. Distances count floats.
struct VectorTaps {
    struct Start {
        int64_t first;
        /// The lanes' inputs lie within one vector.
        bool are_close;
    };

    int64_t count = 1;
    int64_t tap_step = 1;
    std::vector<Start> starts = {};
    /// For each lane, from its vector's start to its first input.
    std::vector<int32_t> distances = {};
    /// By vector, tap and lane.
    std::vector<float> weights = {};
};

/// One instruction set's work on rows of floats.
struct RowRoutines {
    int64_t lanes;
    /// sum = weight * row, or unless `is_first` sum += weight * row.
    void (*add_row)(const float* row, float weight, float* sum, int64_t count, bool is_first);
    /// For pixels of at least one vector.
    void (*blend_pixels)(const float* row, int64_t pixel, const AxisTaps& taps, float* results);
    /// It reads up to a vector past the row's end.
    void (*blend_vectors)(const float* row, const VectorTaps& taps, float* results, int64_t count);
    /// It works on whole vectors.
    void (*clamp_row)(float* row, int64_t count, float low, float high);
};

/// Those of the instruction set that Highway has now chosen.
RowRoutines row_routines();

}  // namespace aclbench::resize

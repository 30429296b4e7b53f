#pragma once

#include <vector>

#include "op/catalogue.h"
#include "op/reference_job.h"

namespace aclbench::resize {

// These follow the order of their keys' words. resize.cl has the numbers of `Rounding`.
enum class Mode { nearest, linear, cubic };
enum class Rounding : uint32_t { prefer_floor, prefer_ceil, floor, ceil };
enum class Coordinates { half_pixel, symmetric, pytorch, align_corners, asymmetric, tf_half_pixel, crop };

struct Axis {
    int64_t input = 1;
    int64_t output = 1;
    double scale = 1;
    double roi_start = 0;
    double roi_end = 1;
    /// Output i lies at (i + shift) * numerator / denominator + offset of the input.
    double shift = 0, numerator = 1, denominator = 1, offset = 0;
    /// An input at the distance d counts as one at d * sharpness would. Antialiasing lowers it.
    double sharpness = 1;
    /// Inputs this far away have no weight. It is 0 where a single input is copied.
    double radius = 0;

    bool is_resized() const { return input != output || scale != 1 || roi_start != 0 || roi_end != 1; }
    /// The most inputs that lie within the radius of a position.
    int64_t taps() const { return std::max<int64_t>(2 * static_cast<int64_t>(std::ceil(radius)), 1); }
};

struct Geometry {
    Mode mode;
    Rounding rounding;
    Coordinates coordinates;
    double cubic_a;
    bool excludes_outside;
    /// The weights are divided by their sum.
    bool normalises;
    /// One for each axis of the tensors.
    std::vector<Axis> axes = {};

    static Geometry of(const Problem& problem);
};

/// The bits that an output outside a crop holds.
uint64_t stored_fill(const Problem& problem);
void reference(const ReferenceJob& job);

}  // namespace aclbench::resize

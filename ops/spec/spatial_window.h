#pragma once

#include <vector>

#include "ops/spec/sliding_window.h"

// Windows whose keys are lists, with a number for each axis that follows N and C.

namespace aclbench {

using SpatialWindow = std::vector<WindowAxis>;

/// `shape`, then `own`, then `kernel`, `stride`, `dilation`, `pad_before` and `pad_after`, then `more`, then `layout`.
std::vector<Key> spatial_window_keys(const std::vector<Key>& own, const std::vector<Key>& more);
/// The key `shape`. Refuses it unless it has `least` to 3 axes after N and C, and no empty image.
Dims spatial_shape(const Value& keys, int64_t least);
/// The shape of weights: two extents, then the key `kernel` for each spatial axis.
Dims weights_shape(const Value& keys, int64_t first, int64_t second);

SpatialWindow spatial_window(const Problem& problem);
/// "depth", "height" or "width".
const char* axis_name(const SpatialWindow& window, size_t axis);
int64_t tap_count(const SpatialWindow& window);
/// See Operator::touches_border.
bool spatial_window_touches_border(const Problem& problem, const Dims& coordinates);

/// As `random_window`, for 1 to 3 axes.
SpatialWindow random_spatial_window(ShapeRandom& random, int64_t axes, int64_t max_taps);
/// `shape`, the window's keys and a random `layout`.
Value random_layout_keys(int64_t images, int64_t channels, const SpatialWindow& window, ShapeRandom& random);

// For convolutions.

/// `out_channels` and `group`, and then `bias`.
std::vector<Key> convolution_keys(const std::vector<Key>& more = {});
std::vector<TensorSpec> convolution_tensors();
/// The key `group`. Refuses one that does not divide the channels.
int64_t checked_group(const Value& keys);

/// Draws a convolution's channels and the positions along each axis, for about `max_steps` terms of one tap.
struct ConvolutionSizes {
    int64_t images, group, channels, filters;
    Dims positions;

    static ConvolutionSizes random(ShapeRandom& random, int64_t axes, int64_t max_steps);
    Value keys(const SpatialWindow& window, ShapeRandom& random) const;
};

}  // namespace aclbench

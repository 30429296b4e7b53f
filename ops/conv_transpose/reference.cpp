#include "ops/spec/reference.h"

#include <array>

#include "base/parallel.h"
#include "base/vectors.h"
#include "ops/conv_transpose/conv_transpose.h"
#include "ops/spec/spatial_window.h"

namespace aclbench::conv_transpose {
namespace {

constexpr int64_t block_pixels = 64;

/// For each tap and each of `count` pixels from `first` on, the output in a plane that they add to, or -1.
Dims targets_of(const SpatialWindow& window, const Dims& outputs, int64_t first, int64_t count) {
    const int64_t taps = tap_count(window);
    Dims targets(taps * count);
    for (int64_t at = 0; at < std::ssize(targets); ++at) {
        int64_t tap = at / count;
        int64_t pixel = first + at % count;
        for (int64_t axis = std::ssize(window) - 1, step = 1; axis >= 0 && targets[at] >= 0; step *= outputs[axis--]) {
            const WindowAxis& along = window[axis];
            const int64_t output = along.start(pixel % along.input) + tap % along.kernel * along.dilation;
            targets[at] = output >= 0 && output < outputs[axis] ? targets[at] + output * step : -1;
            pixel /= along.input;
            tap /= along.kernel;
        }
    }
    return targets;
}

struct BlockSums {
    std::array<double, block_pixels> values{}, magnitudes{};
};

/// One tap's sums over the channels, for neighbouring pixels.
ACLBENCH_WIDEST_VECTORS
BlockSums sum_channels(const double* pixels, int64_t pixel_step, const double* weights, int64_t weight_step,
                       int64_t channels, int64_t count) {
    BlockSums sums;
    for (int64_t channel = 0; channel < channels; ++channel, pixels += pixel_step) {
        const double weight = weights[channel * weight_step];
        for (int64_t pixel = 0; pixel < count; ++pixel) {
            const double product = weight * pixels[pixel];
            sums.values[pixel] += product;
            sums.magnitudes[pixel] += std::fabs(product);
        }
    }
    return sums;
}

}  // namespace

void reference(const ReferenceJob& job) {
    const SpatialWindow window = spatial_window(job.problem);
    const Dims& shape = job.problem.output().shape;
    const Dims outputs(shape.begin() + 2, shape.end());
    const int64_t group = job.problem.integer("group");
    const int64_t filters = shape[1] / group;
    const int64_t channels = job.problem.tensors[0].shape[1] / group;
    const int64_t pixels = std::ssize(job.values[0]) / (shape[0] * group * channels);
    const int64_t taps = tap_count(window);
    const int64_t plane_size = element_count(outputs);
    const SumError error = SumError::of_products(job, most_terms(job.problem));
    const auto weights_of = [&](int64_t plane) {
        return &job.values[1][(plane / filters % group * channels * filters + plane % filters) * taps];
    };
    parallel_ranges(
        shape[0] * shape[1], pixels * taps * channels + plane_size, [&](int64_t first_plane, int64_t end_plane) {
            double* sums = &job.outputs[0].values[first_plane * plane_size];
            std::vector<double> magnitudes((end_plane - first_plane) * plane_size);
            for (int64_t first = 0; first < pixels; first += block_pixels) {
                const int64_t count = std::min(block_pixels, pixels - first);
                const Dims targets = targets_of(window, outputs, first, count);
                for (int64_t plane = first_plane; plane < end_plane; ++plane) {
                    for (int64_t tap = 0; tap < taps; ++tap) {
                        const BlockSums block =
                            sum_channels(&job.values[0][plane / filters * channels * pixels + first], pixels,
                                         weights_of(plane) + tap, filters * taps, channels, count);
                        for (int64_t pixel = 0; pixel < count; ++pixel) {
                            if (const int64_t target = targets[tap * count + pixel]; target >= 0) {
                                sums[(plane - first_plane) * plane_size + target] += block.values[pixel];
                                magnitudes[(plane - first_plane) * plane_size + target] += block.magnitudes[pixel];
                            }
                        }
                    }
                }
            }
            for (int64_t plane = first_plane, at = 0; plane < end_plane; ++plane) {
                const double bias = job.problem.flag("has_bias") ? job.values[2][plane % shape[1]] : 0;
                // A kernel may insert zeros between the pixels. With a weight that is not finite, its results then
                // differ.
                bool is_open = false;
                for (int64_t term = 0; term < channels * taps; ++term) {
                    is_open |= !std::isfinite(weights_of(plane)[term / taps * filters * taps + term % taps]);
                }
                for (const int64_t end = at + plane_size; at < end; ++at) {
                    sums[at] += bias;
                    const double magnitude = magnitudes[at] + std::fabs(bias);
                    const bool may_overflow = magnitude > FLT_MAX && !std::isnan(sums[at]);
                    job.outputs[0].error_bounds[first_plane * plane_size + at] =
                        is_open || may_overflow ? HUGE_VALF : static_cast<float>(error.of_sum(sums[at], magnitude));
                }
            }
        });
}

}  // namespace aclbench::conv_transpose

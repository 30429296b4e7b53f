#pragma once

#include <array>

#include "ops/kernels/indexed_copy.h"
#include "ops/spec/sliding_window.h"

/// Transposed and 3-D convolutions as ordinary 2-D ones, which the product kernels then run.
///
/// The outputs of a transposed convolution that lie a stride apart use the same taps. Each such phase is an ordinary
/// convolution with those taps, so no zero is inserted or multiplied. A third axis goes into the channels: the planes
/// that one plane of the output reads are stacked side by side.
namespace aclbench::phased {

/// Along one axis, the outputs that one ordinary convolution gives.
struct Phase {
    /// On the input from `first_input` on.
    WindowAxis window = {};
    int64_t outputs = 1;
    int64_t first_input = 0;
    int64_t first_output = 0;
    int64_t output_step = 1;
    int64_t first_tap = 0;
    int64_t tap_step = 1;

    bool has_output(int64_t output) const {
        const int64_t distance = output - first_output;
        return distance % output_step == 0 && distance >= 0 && distance / output_step < outputs;
    }
};

/// Depth, height and width. An axis that a tensor lacks has the extent 1.
using PerAxis = std::array<int64_t, 3>;

/// Distances in elements. In weights, an image is a filter.
struct View {
    int64_t offset = 0;
    int64_t group = 0;
    int64_t image = 0;
    int64_t channel = 0;
    PerAxis space = {};
};

struct Operands {
    View src, weights, dst;
    /// In each group.
    int64_t channels = 1;

    /// As the phase sees them.
    Operands in_phase(size_t axis, const Phase& phase) const;
};

struct Convolution {
    int64_t item_bytes = 4;
    int64_t groups = 1;
    int64_t images = 1;
    int64_t filters = 1;
    bool has_depth = false;
    PerAxis inputs{1, 1, 1}, taps{1, 1, 1}, outputs{1, 1, 1};
    Operands operands = {};
    std::array<std::vector<Phase>, 3> phases = {};

    /// Whether some outputs belong to no phase, and so are the bias alone.
    bool has_gaps() const;
};

/// Of a problem of conv3d or conv_transpose.
Convolution convolution_of(const Problem& problem);

/// One phase of the depth as a 2-D convolution, with an image for each plane of the output.
struct Stack {
    /// Each writes a dense tensor at the start of its buffer. The first two axes of `src` are the images and their
    /// planes.
    indexed::Copy src, weights;
    /// The copies, and the real dst.
    Operands operands;

    Stack(const Convolution& convolution, const Phase& depth);
};

// In cpu/phased_convolution.cpp and opencl/phased_convolution.cpp.
std::vector<CpuImplementation> on_cpu();
std::vector<OpenClImplementation> on_opencl();

}  // namespace aclbench::phased

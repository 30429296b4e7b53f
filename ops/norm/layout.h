#pragma once

#include "ops/kernels/strided_axes.h"
#include "ops/norm/norm.h"

namespace aclbench::norm {

/// How the built-in kernels walk a problem. Strides are those of dst, of src, and of a dense scale or bias.
struct Layout {
    /// The channels are innermost in memory, so vectors run across the sets. Each channel of each image is then a line
    /// that is measured apart. Otherwise a line is a whole set.
    bool across = false;
    /// The axis along which vectors run.
    StridedAxis row = {};
    /// The other axes within a line.
    StridedAxes rows = {};
    /// What tells the lines apart, besides the row if it runs across them.
    StridedAxes lines = {};
    int64_t lines_in_set = 1;
    int64_t set_size = 1;
    /// False if the scale and the bias must first be copied into dense arrays.
    bool has_dense_weights = true;
    bool has_bias = false;
    bool centred = false;
    float epsilon = 0;

    static Layout of(const Problem& problem);
};

/// The walk that copies a scale or a bias into a dense array.
StridedAxes gathering_axes(const TensorDesc& weights);

}  // namespace aclbench::norm

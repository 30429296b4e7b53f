#pragma once

#include "op/operator.h"
#include "op/shape_random.h"

namespace aclbench::conv2d {

enum class Activation { none, relu, relu6 };

/// A problem's sizes and parameters. Its tensors are src [batch, in_channels, in_h, in_w], weights (constant)
/// [out_channels, in_channels / group, kernel_h, kernel_w], bias (constant) [out_channels] if it has one, and dst.
struct Geometry {
    int64_t batch, in_channels, in_h, in_w;
    int64_t out_channels, out_h, out_w;
    int64_t kernel_h, kernel_w, stride_h, stride_w, dilation_h, dilation_w;
    int64_t pad_top, pad_left, pad_bottom, pad_right;
    int64_t group;
    bool has_bias;
    bool nhwc;
    Activation activation;
};

Geometry geometry(const Problem& problem);

/// See Operator::generate and Operator::simplify.
Value generate(ShapeRandom& random, DType dtype, int64_t max_steps);
std::vector<Value> simplify(const Value& keys);

void reference(const ReferenceJob& job);

}  // namespace aclbench::conv2d

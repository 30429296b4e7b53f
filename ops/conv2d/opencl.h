#pragma once

#include "ops/kernels/opencl/product.h"

/// Methods that only a convolution has. Their products have one batch for each group.
namespace aclbench::conv2d {

extern const product::Method depthwise_method;
extern const product::Method merged_method;
extern const product::Method winograd_method;
extern const product::Method image_method;

}  // namespace aclbench::conv2d

#pragma once

#include "ops/kernels/opencl/product.h"

/// The copy of a that the methods for tensor cores make where they cannot read it as it lies.
namespace aclbench::product {

/// The methods for tensor cores move their data in chunks of this many elements.
constexpr int64_t chunk_lanes = 8;

/// The number of terms in each sum once a's channels are rounded up to whole chunks.
int64_t repacked_depth(const Product& product);
/// Adds the launch that copies a into the workspace, and returns the product that reads it there.
Product repacked(PlanBuilder& builder, const Product& product, int64_t a_span);

}  // namespace aclbench::product

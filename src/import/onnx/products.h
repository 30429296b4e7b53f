#pragma once

#include "import/onnx/step.h"

// The sums of products that the float and the 8-bit translations share. These throw Refusal.

namespace aclbench {

struct ProductOperands {
    TensorId first;
    TensorId second;
    std::optional<TensorId> bias = {};
    /// Empty for the operator's usual type.
    std::vector<OutputType> result = {};
};

/// A convolution with the step's attributes, on a source that has the rank and the image size of the step's first
/// input.
TensorId emit_convolution(Step& step, const ProductOperands& operands);

/// NumPy's matmul, for operands of at least two axes.
TensorId emit_matrix_product(Step& step, const ProductOperands& operands);

/// A vector becomes one row on the left of a product, and one column on its right.
TensorId as_matrix(Step& step, TensorId id, bool on_the_left);
/// The shape of a product without the axes that `as_matrix` added.
Dims without_added_axes(Dims product, const Dims& first, const Dims& second);

}  // namespace aclbench

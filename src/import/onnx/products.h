#pragma once

#include "import/onnx/window.h"

// The sums of products that the float and the 8-bit translations share. These throw Refusal.

namespace aclbench {

struct ProductOperands {
    TensorId first;
    TensorId second;
    std::optional<TensorId> bias = {};
    /// Empty for the operator's usual type.
    std::vector<OutputType> result = {};
};

/// The keys of conv2d or conv3d, by the rank of the source.
Value convolution_keys(const Dims& source, const OnnxWindow& window, int64_t filters, int64_t groups);

/// A convolution with the step's attributes, on a source that has the rank and the image size of the step's first
/// input.
TensorId emit_convolution(Step& step, const ProductOperands& operands);

/// NumPy's matmul of operands with at least two axes, as a case of matmul.
struct MatrixBatch {
    Value keys;
    /// The shapes to which the case needs the operands broadcast.
    Dims first;
    Dims second;
    Dims result;
};

MatrixBatch matrix_batch(Dims a, Dims b);
TensorId emit_matrix_product(Step& step, const ProductOperands& operands);

/// A vector becomes one row on the left of a product, and one column on its right.
TensorId as_matrix(Step& step, TensorId id, bool on_the_left);
/// The shape of a product without the axes that `as_matrix` added.
Dims without_added_axes(Dims product, const Dims& first, const Dims& second);

}  // namespace aclbench

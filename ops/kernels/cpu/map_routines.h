#pragma once

#include "ops/kernels/cpu/map.h"

// Routines in the instruction set that Highway has now chosen. They share one file, because reading Highway's headers
// takes the compiler longer than an operator's few functions do.

namespace aclbench::rowwise {

/// Functions of f32 values. p is the constants' `parameter`, and q their `second_parameter`.
enum class VectorFunction {
    // Of x.
    clip,          ///< To [q, p].
    leaky_relu,    ///< With the slope p.
    swish,         ///< x sigmoid(p x).
    hard_sigmoid,  ///< p x + q, clipped to [0, 1].
    sigmoid,
    tanh,
    gelu,
    gelu_tanh,
    hard_swish,
    negation,
    square,
    sqrt,
    erf,
    // Of a and b.
    sum,
    difference,
    product,
    quotient,
    minimum,
    maximum,
    prelu,
    // Of more.
    select,      ///< The bits of a, or those of b where all the bits of c are 0.
    quantize,    ///< The whole number nearest to a / b, plus c.
    dequantize,  ///< (a - c) b.
    normalize,   ///< Of x, scale, bias, mean and variance, with the epsilon p.
};

MapRoutine vector_routine(VectorFunction function);

/// The same for a problem whose tensors are all floats or all quantized. Converting would take a cheap function
/// several times as long as its own work, so those also have routines for the narrow types.
MapFunction vector_function(VectorFunction function, const Problem& problem, const MapConstants& constants);

/// See `conversion_step`. Null if there is no such routine.
MapRoutine vector_conversion(DType from, DType to);

}  // namespace aclbench::rowwise

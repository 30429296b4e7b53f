#pragma once

#include "op/operator.h"

namespace aclbench::matmul {

/// A problem's sizes and parameters. Its tensors are a [batch, m, k] (transposed: [batch, k, m]), b [batch, k, n]
/// (transposed: [batch, n, k]; constant under `constant_b`), bias (constant) [n] if it has one, and dst [batch, m, n].
struct Geometry {
    int64_t batch, m, n, k;
    bool transpose_a;
    bool transpose_b;
    bool has_bias;
    bool constant_b;
};

Geometry geometry(const Problem& problem);

void reference(const ReferenceJob& job);

}  // namespace aclbench::matmul

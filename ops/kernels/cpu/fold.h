#pragma once

#include <memory>

#include "op/kernel.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/kernels/fold.h"

namespace aclbench::rowwise {

/// Folds a box of terms into `totals`, which has room for `outputs` rounded up to the widest vector.
struct FoldJob {
    const std::byte* first;
    /// Extents, and strides in elements. An output's terms are `rows` of `terms`.
    int64_t outputs, output_stride;
    int64_t terms, term_stride;
    int64_t rows, row_stride;
    ByteCoding coding;
    float* totals;
};

/// One instruction set's steps of one fold.
struct FoldRoutines {
    float identity;
    void (*add_input)(const FoldJob&);
    /// For other totals, which lie side by side.
    void (*add_totals)(const FoldJob&);
    void (*write)(const float* totals, int64_t count, const Fold& fold, Target dst);
};

FoldRoutines fold_routines(const Fold& fold, DType dtype);

std::unique_ptr<Kernel> fold_kernel(const Problem& problem, const Fold& fold);

}  // namespace aclbench::rowwise

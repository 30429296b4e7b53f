#include "ops/common/reference.h"

#include <vector>

#include <cfloat>
#include "base/arithmetic.h"
#include "base/parallel.h"

// The resolver would run before a sanitizer is ready.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define ACLBENCH_WIDEST_VECTORS __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define ACLBENCH_WIDEST_VECTORS
#endif

namespace aclbench {
namespace {

constexpr int64_t rows_per_block = 512;

using Doubles = double __attribute__((vector_size(32), may_alias));
using Floats = float __attribute__((vector_size(32), may_alias));
constexpr int double_vectors = Panel::max_columns / 4;
constexpr int float_vectors = Panel::max_columns / 8;

struct RowSums {
    alignas(64) double values[Panel::max_columns] = {};
    double magnitudes[Panel::max_columns] = {};
};

/// A panel's absolute values. They only size the bound, so f32 is precise enough and twice as quick.
struct Magnitudes {
    alignas(64) float values[Panel::max_terms][Panel::max_columns];
};

ACLBENCH_WIDEST_VECTORS
void take_magnitudes(const Panel& panel, Magnitudes& __restrict magnitudes) {
    for (int64_t term = 0; term < panel.terms; ++term) {
        for (int64_t column = 0; column < Panel::max_columns; ++column) {
            magnitudes.values[term][column] = std::fabs(static_cast<float>(panel.values[term][column]));
        }
    }
}

/// `magnitudes` is null if they are not wanted. The sums are held in vectors so that they stay in registers.
ACLBENCH_WIDEST_VECTORS
void add_panel(const double* left, int64_t left_step, const Panel& panel, const Magnitudes* magnitudes, RowSums& sums) {
    Doubles values[double_vectors] = {};
    Floats sizes[float_vectors] = {};
    for (int64_t term = 0; term < panel.terms; ++term) {
        const double factor = left[term * left_step];
#pragma GCC unroll 8
        for (int vector = 0; vector < double_vectors; ++vector) {
            values[vector] += factor * reinterpret_cast<const Doubles*>(panel.values[term])[vector];
        }
        if (magnitudes != nullptr) {
            const float size = std::fabs(static_cast<float>(factor));
#pragma GCC unroll 4
            for (int vector = 0; vector < float_vectors; ++vector) {
                sizes[vector] += size * reinterpret_cast<const Floats*>(magnitudes->values[term])[vector];
            }
        }
    }
#pragma GCC unroll 8
    for (int vector = 0; vector < double_vectors; ++vector) {
        reinterpret_cast<Doubles*>(sums.values)[vector] += values[vector];
    }
    alignas(32) float stored[Panel::max_columns];
#pragma GCC unroll 4
    for (int vector = 0; vector < float_vectors; ++vector) {
        reinterpret_cast<Floats*>(stored)[vector] = sizes[vector];
    }
    for (int64_t column = 0; column < Panel::max_columns; ++column) {
        sums.magnitudes[column] += stored[column];
    }
}

void write_row(const MatrixProducts& products, const ReferenceJob& job, const Panel& panel, int64_t row,
               RowSums& sums) {
    if (products.bias) {
        const double* bias = products.bias(panel.matrix) + row * products.bias_row_step;
        for (int64_t column = 0; column < panel.columns; ++column) {
            const double value = bias[(panel.first_column + column) * products.bias_column_step];
            sums.values[column] += value;
            sums.magnitudes[column] += std::fabs(value);
        }
    }
    const int64_t first = (panel.matrix * products.rows + row) * products.columns + panel.first_column;
    std::copy_n(sums.values, panel.columns, &job.result[first]);
    if (!is_quantized(job.problem.dtype())) {
        for (int64_t column = 0; column < panel.columns; ++column) {
            job.slack[first + column] =
                static_cast<float>(summation_error(job, products.terms, sums.values[column], sums.magnitudes[column]));
        }
    }
}

}  // namespace

double summation_error(const ReferenceJob& job, int64_t terms, double sum, double magnitude) {
    if (!std::isfinite(sum)) {
        return 0;  // An infinity or a NaN among the terms gives the same result in any order.
    }
    if (magnitude > FLT_MAX) {
        const bool overflows_one_way = std::fabs(sum) > 2.0 * FLT_MAX && magnitude - std::fabs(sum) < FLT_MAX;
        return overflows_one_way ? 0 : HUGE_VAL;
    }
    const auto count = static_cast<double>(std::min(terms, job.nonzero_terms));
    const double roundings = job.random_inputs ? std::min(count + 1, 4 * std::sqrt(count + 1)) : count + 1;
    // Once a running sum's last place nears the size of the terms, roundings stop cancelling and it drifts one way.
    const double worst_case = count * f32_rounding;
    const double drift = std::min(worst_case, 16 * worst_case * worst_case) * std::fabs(sum);
    // Among the subnormals, each term may be off by a step however small it is.
    const double underflow = magnitude < 0x1p-100 && sum != 0 ? count * 0x1p-149 : 0;
    return std::max(roundings * f32_rounding * magnitude, drift) + underflow;
}

double mean_error(const ReferenceJob& job, int64_t terms, double sum, double magnitude, double divisor) {
    if (!std::isfinite(sum)) {
        return 0;
    }
    // A kernel may divide each term, and then does not overflow where the sum does.
    const double error = magnitude > FLT_MAX ? HUGE_VAL : summation_error(job, terms, sum, magnitude);
    return (error + division_error * std::fabs(sum)) / divisor;
}

int64_t row_start(int64_t row, const Dims& shape, const Dims& steps) {
    int64_t start = 0;
    for (size_t axis = shape.size() - 1; axis-- > 0; row /= shape[axis]) {
        start += row % shape[axis] * steps[axis];
    }
    return start;
}

void multiply(const MatrixProducts& products, const ReferenceJob& job) {
    const int64_t row_blocks = ceil_div(products.rows, rows_per_block);
    const int64_t column_blocks = ceil_div(products.columns, Panel::max_columns);
    const int64_t block_steps = std::min(products.rows, rows_per_block) * products.terms * 4;
    parallel_ranges(products.matrices * row_blocks * column_blocks, block_steps, [&](int64_t begin, int64_t end) {
        Panel panel;
        Magnitudes magnitudes;
        const bool bounded = !is_quantized(job.problem.dtype());
        std::fill_n(&panel.values[0][0], std::min(products.terms, Panel::max_terms) * Panel::max_columns, 0.0);
        std::vector<RowSums> sums;
        for (int64_t block = begin; block < end; ++block) {
            panel.matrix = block / column_blocks / row_blocks;
            panel.first_column = block % column_blocks * Panel::max_columns;
            panel.columns = std::min(Panel::max_columns, products.columns - panel.first_column);
            const int64_t first_row = block / column_blocks % row_blocks * rows_per_block;
            const int64_t rows = std::min(rows_per_block, products.rows - first_row);
            const double* left = products.left(panel.matrix) + first_row * products.left_row_step;
            sums.assign(rows, {});
            for (panel.first_term = 0; panel.first_term < products.terms; panel.first_term += panel.terms) {
                panel.terms = std::min(Panel::max_terms, products.terms - panel.first_term);
                products.right(panel);
                if (bounded) {
                    take_magnitudes(panel, magnitudes);
                }
                for (int64_t row = 0; row < rows; ++row) {
                    add_panel(left + row * products.left_row_step + panel.first_term * products.left_term_step,
                              products.left_term_step, panel, bounded ? &magnitudes : nullptr, sums[row]);
                }
            }
            for (int64_t row = 0; row < rows; ++row) {
                write_row(products, job, panel, first_row + row, sums[row]);
            }
        }
    });
}

}  // namespace aclbench

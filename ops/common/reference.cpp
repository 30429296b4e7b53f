#include "ops/common/reference.h"

#include <vector>

#include "base/arithmetic.h"
#include "base/parallel.h"

// Wider vectors change no result here, since no sum is reordered. The resolver would run before a sanitizer is ready.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define ACLBENCH_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define ACLBENCH_WIDEST_VECTORS
#endif

namespace aclbench {
namespace {

constexpr int64_t rows_per_block = 512;

struct RowSums {
    alignas(64) double values[Panel::max_columns] = {};
    double magnitudes[Panel::max_columns] = {};
};

ACLBENCH_WIDEST_VECTORS
void add_panel(const double* left, int64_t left_step, const Panel& panel, RowSums& __restrict sums) {
    for (int64_t term = 0; term < panel.terms; ++term) {
        const double factor = left[term * left_step];
#pragma GCC unroll 16
        for (int64_t column = 0; column < Panel::max_columns; ++column) {
            const double product = factor * panel.values[term][column];
            sums.values[column] += product;
            sums.magnitudes[column] += std::fabs(product);
        }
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
    // Once a running sum's last place nears the size of the terms, roundings stop cancelling and it drifts one way.
    const double worst_case = static_cast<double>(terms) * f32_rounding;
    const double drift = std::min(worst_case, 16 * worst_case * worst_case) * std::fabs(sum);
    return std::max(job.sum_error(terms, magnitude), drift);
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
                for (int64_t row = 0; row < rows; ++row) {
                    add_panel(left + row * products.left_row_step + panel.first_term * products.left_term_step,
                              products.left_term_step, panel, sums[row]);
                }
            }
            for (int64_t row = 0; row < rows; ++row) {
                write_row(products, job, panel, first_row + row, sums[row]);
            }
        }
    });
}

}  // namespace aclbench

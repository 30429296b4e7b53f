#include "ops/spec/reference.h"

#include <array>
#include <cstring>
#include <vector>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "base/vectors.h"

namespace aclbench {
namespace {

constexpr int64_t rows_per_block = 258;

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

/// Rows that are summed together, so that each vector of a panel that is loaded serves several.
constexpr int row_group = 3;
template <class Scalar>
using RowStarts = std::array<const Scalar*, row_group>;

/// Adds a panel's terms to the sums of four vectors of columns, which stay in registers meanwhile.
template <class Vector, class Scalar>
void add_columns(const RowStarts<Scalar>& left, int64_t left_step, const Scalar* right, int64_t terms, double* sums) {
    constexpr int vectors = 4;
    constexpr int lanes = sizeof(Vector) / sizeof(Scalar);
    Vector partial[row_group][vectors];
#pragma GCC unroll 12
    for (int index = 0; index < row_group * vectors; ++index) {
        partial[index / vectors][index % vectors] = Vector{};
    }
    for (int64_t term = 0; term < terms; ++term, right += Panel::max_columns) {
#pragma GCC unroll 12
        for (int index = 0; index < row_group * vectors; ++index) {
            const int row = index % row_group;
            const int vector = index / row_group;
            Vector factors;
            std::memcpy(&factors, right + vector * lanes, sizeof factors);
            partial[row][vector] += left[row][term * left_step] * factors;
        }
    }
#pragma GCC unroll 12
    for (int index = 0; index < row_group * vectors; ++index) {
        const Vector added = partial[index / vectors][index % vectors];
        double* to = sums + index / vectors * (sizeof(RowSums) / sizeof(double)) + index % vectors * lanes;
#pragma GCC unroll 2
        for (int lane = 0; lane < lanes; lane += 4) {
            *reinterpret_cast<Double4*>(to + lane) +=
                Double4{added[lane], added[lane + 1], added[lane + 2], added[lane + 3]};
        }
    }
}

/// For one group of rows. `magnitudes` is null if they are not wanted.
ACLBENCH_WIDEST_VECTORS
void add_panel(const RowStarts<double>& left, int64_t left_step, const Panel& panel, const Magnitudes* magnitudes,
               RowSums* sums) {
    if (magnitudes != nullptr) {
        float sizes[row_group][Panel::max_terms];
        for (int row = 0; row < row_group; ++row) {
            for (int64_t term = 0; term < panel.terms; ++term) {
                sizes[row][term] = std::fabs(static_cast<float>(left[row][term * left_step]));
            }
        }
        add_columns<Float8, float>({sizes[0], sizes[1], sizes[2]}, 1, magnitudes->values[0], panel.terms,
                                   sums->magnitudes);
    }
    for (int64_t column = 0; column < panel.columns; column += 16) {
        add_columns<Double4, double>(left, left_step, &panel.values[0][column], panel.terms, &sums->values[column]);
    }
}

/// For a product so small that clearing whole vectors of sums would cost more than its terms.
void add_few_terms(const double* left, int64_t left_step, const Panel& panel, RowSums& sums) {
    for (int64_t column = 0; column < panel.columns; ++column) {
        sums.values[column] = sums.magnitudes[column] = 0;
        for (int64_t term = 0; term < panel.terms; ++term) {
            const double product = left[term * left_step] * panel.values[term][column];
            sums.values[column] += product;
            sums.magnitudes[column] += std::fabs(static_cast<float>(product));
        }
    }
}

void write_row(const MatrixProducts& products, const ReferenceJob& job, const SumError& error, const Panel& panel,
               int64_t row, RowSums& sums) {
    for (int64_t column = 0; job.one_signed && column < panel.columns; ++column) {
        sums.magnitudes[column] = std::fabs(sums.values[column]);
    }
    if (products.bias) {
        const double* bias = products.bias(panel.matrix) + row * products.bias_row_step;
        for (int64_t column = 0; column < panel.columns; ++column) {
            const double value = bias[(panel.first_column + column) * products.bias_column_step];
            sums.values[column] += value;
            sums.magnitudes[column] += std::fabs(value);
        }
    }
    const int64_t first = (panel.matrix * products.rows + row) * products.columns + panel.first_column;
    std::copy_n(sums.values, panel.columns, &job.outputs[0].values[first]);
    if (is_float(job.problem.output().dtype)) {
        for (int64_t column = 0; column < panel.columns; ++column) {
            job.outputs[0].error_bounds[first + column] =
                static_cast<float>(error.of_sum(sums.values[column], sums.magnitudes[column]));
        }
    }
}

}  // namespace

SumError::SumError(const ReferenceJob& job, int64_t terms)
    : terms_(static_cast<double>(std::min(terms, job.nonzero_terms))) {
    per_magnitude_ = f32_rounding * (job.random_inputs ? std::min(terms_ + 1, 4 * std::sqrt(terms_ + 1)) : terms_ + 1);
    // Once a running sum's last place nears the size of the terms, roundings stop cancelling and it drifts one way.
    const double worst_case = terms_ * f32_rounding;
    drift_ = std::min(worst_case, 16 * worst_case * worst_case);
}

SumError SumError::of_products(const ReferenceJob& job, int64_t terms) {
    SumError error(job, terms);
    const bool has_narrow_operands = is_narrow(job.input_rounding) || (is_narrow(job.problem.tensors[0].dtype) &&
                                                                       is_narrow(job.problem.tensors[1].dtype));
    if (has_narrow_operands && job.sums_in_f32) {
        // Tensor cores cut each term off at the running sum's last place, or a bit or two below. On average a term
        // loses half of that place, and the running sum is half of the result.
        error.drift_ = std::max(error.drift_, error.terms_ * f32_rounding / 2);
    }
    return error;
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
    // A kernel that works in floats rounds the dequantized operands and the bias too.
    const bool dequantizes = !job.problem.tensors[1].quant.scales.empty();
    const SumError error = SumError::of_products(job, products.terms + (dequantizes ? 3 : 0));
    const int64_t block_steps = std::min(products.rows, rows_per_block) * products.terms * 4;
    // Without terms the left operand is empty, and has no address to step from.
    const bool has_terms = products.terms > 0;
    const int64_t left_row_step = has_terms ? products.left_row_step : 0;
    parallel_ranges(products.matrices * row_blocks * column_blocks, block_steps, [&](int64_t begin, int64_t end) {
        Panel panel;
        Magnitudes magnitudes;
        const bool bounded = is_float(job.problem.output().dtype) && !job.one_signed;
        std::fill_n(&panel.values[0][0], std::min(products.terms, Panel::max_terms) * Panel::max_columns, 0.0);
        std::vector<RowSums> sums;
        RowSums few_sums;
        for (int64_t block = begin; block < end; ++block) {
            panel.matrix = block / column_blocks / row_blocks;
            panel.first_column = block % column_blocks * Panel::max_columns;
            panel.columns = std::min(Panel::max_columns, products.columns - panel.first_column);
            const int64_t first_row = block / column_blocks % row_blocks * rows_per_block;
            const int64_t rows = std::min(rows_per_block, products.rows - first_row);
            const double* left = has_terms ? products.left(panel.matrix) + first_row * left_row_step : nullptr;
            if (products.terms * panel.columns <= Panel::max_columns) {
                panel.first_term = 0;
                panel.terms = products.terms;
                products.right(panel);
                for (int64_t row = 0; row < rows; ++row) {
                    add_few_terms(left + row * left_row_step, products.left_term_step, panel, few_sums);
                    write_row(products, job, error, panel, first_row + row, few_sums);
                }
                continue;
            }
            sums.assign(round_up(rows, row_group), {});
            for (panel.first_term = 0; panel.first_term < products.terms; panel.first_term += panel.terms) {
                panel.terms = std::min(Panel::max_terms, products.terms - panel.first_term);
                products.right(panel);
                if (bounded) {
                    take_magnitudes(panel, magnitudes);
                }
                const double* terms = left + panel.first_term * products.left_term_step;
                const auto start_of = [&](int64_t row) { return terms + std::min(row, rows - 1) * left_row_step; };
                for (int64_t row = 0; row < rows; row += row_group) {
                    add_panel({start_of(row), start_of(row + 1), start_of(row + 2)}, products.left_term_step, panel,
                              bounded ? &magnitudes : nullptr, &sums[row]);
                }
            }
            for (int64_t row = 0; row < rows; ++row) {
                write_row(products, job, error, panel, first_row + row, sums[row]);
            }
        }
    });
}

}  // namespace aclbench

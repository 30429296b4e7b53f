#include "ops/spec/reference.h"

#include <cstring>
#include <vector>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "base/vectors.h"
#include "ops/attention/attention.h"

namespace aclbench::attention {
namespace {

/// Queries that are answered together, so that the keys and values pass through the cache once for all of them.
constexpr int64_t block_queries = 24;
constexpr int64_t strip_rows = 6;
/// Bytes of a row of a strip, which is two vectors.
constexpr int64_t strip_bytes = 64;

/// A right-hand matrix, stored as strips of a few columns.
template <class Scalar>
struct Strips {
    static constexpr int64_t width = strip_bytes / sizeof(Scalar);
    int64_t terms = 0;
    std::vector<Scalar> values;

    template <class Element>
    void fill(int64_t term_count, int64_t columns, Element element) {
        terms = term_count;
        values.assign(terms * round_up(columns, width), 0);
        for (int64_t first = 0; first < columns; first += width) {
            for (int64_t term = 0; term < terms; ++term) {
                for (int64_t lane = 0; lane < std::min(width, columns - first); ++lane) {
                    values[first * terms + term * width + lane] = static_cast<Scalar>(element(term, first + lane));
                }
            }
        }
    }
};

/// A matrix whose rows and columns are padded to whole strips.
template <class Scalar>
struct Matrix {
    int64_t pitch;
    std::vector<Scalar> values;

    Matrix(int64_t rows, int64_t columns)
        : pitch(round_up(columns, Strips<Scalar>::width)), values(round_up(rows, strip_rows) * pitch) {}
    Scalar* operator[](int64_t row) { return &values[row * pitch]; }
};

template <class Vector, int64_t rows, class Scalar>
void multiply_strip(const Scalar* left, int64_t left_pitch, const Scalar* right, int64_t terms, Scalar* result,
                    int64_t result_pitch) {
    constexpr int64_t lanes = sizeof(Vector) / sizeof(Scalar);
    Vector sums[2 * rows] = {};
    for (int64_t term = 0; term < terms; ++term, right += 2 * lanes) {
#pragma GCC unroll 12
        for (int index = 0; index < 2 * rows; ++index) {
            Vector factors;
            std::memcpy(&factors, right + index % 2 * lanes, sizeof factors);
            sums[index] += left[index / 2 * left_pitch + term] * factors;
        }
    }
#pragma GCC unroll 12
    for (int index = 0; index < 2 * rows; ++index) {
        const Vector sum = sums[index];
        std::memcpy(result + index / 2 * result_pitch + index % 2 * lanes, &sum, sizeof sum);
    }
}

struct Extents {
    int64_t rows, columns, terms;
};

template <class Vector, class Scalar>
void multiply_strips(Matrix<Scalar>& left, const Strips<Scalar>& right, Extents size, Matrix<Scalar>& result) {
    const auto strip = size.rows == 1 ? 1 : strip_rows;
    for (int64_t column = 0; column < size.columns; column += right.width) {
        for (int64_t row = 0; row < size.rows; row += strip) {
            const Scalar* factors = &right.values[column * right.terms];
            if (strip == 1) {
                multiply_strip<Vector, 1>(left[row], left.pitch, factors, size.terms, result[row] + column, 0);
            } else {
                multiply_strip<Vector, strip_rows>(left[row], left.pitch, factors, size.terms, result[row] + column,
                                                   result.pitch);
            }
        }
    }
}

/// A product of exact values, and one of the magnitudes that size its bound. For those, f32 is precise enough.
template <template <class> class Shape>
struct Both {
    Shape<double> exact;
    Shape<float> sizes;
};

ACLBENCH_WIDEST_VECTORS
void multiply_both(Both<Matrix>& left, const Both<Strips>& right, Extents size, Both<Matrix>& result) {
    multiply_strips<Double4>(left.exact, right.exact, size, result.exact);
    multiply_strips<Float8>(left.sizes, right.sizes, size, result.sizes);
}

Both<Matrix> matrices(int64_t rows, int64_t columns) {
    return {{rows, columns}, {rows, columns}};
}

/// How a kernel may round the operands of its two products.
struct Rounding {
    /// Of the probabilities.
    double relative = 0;
    /// Half of a subnormal's step.
    double absolute = 0;
    /// Of the queries, keys and values, under the liberty `input_rounding`. They are then held to its type's range.
    double of_inputs = 0;
    double least_input = 0;
    double most_input = DBL_MAX;

    /// Probabilities may take the type of the queries or of the values. With f8 operands, either half type.
    static Rounding of(const ReferenceJob& job) {
        Rounding rounding;
        for (const DType dtype : {job.problem.tensors[q_index].dtype, job.problem.tensors[v_index].dtype}) {
            if (dtype != DType::f32) {
                rounding.relative = std::max(rounding.relative, dtype == DType::f16 ? 0x1p-11 : 0x1p-8);
                rounding.absolute = std::max(rounding.absolute, dtype == DType::bf16 ? 0 : 0x1p-25);
            }
        }
        if (job.input_rounding != DType::f32 && !is_block_type(job.input_rounding)) {
            rounding.of_inputs = rounding_error(job.input_rounding);
            rounding.relative = std::max(rounding.relative, rounding.of_inputs);
            if (job.input_rounding == DType::f16) {
                rounding.absolute = 0x1p-25;
                rounding.least_input = smallest_normal(DType::f16);
                rounding.most_input = highest_value(DType::f16);
            }
        }
        return rounding;
    }

    /// The magnitude that scales an element's relative errors. It is infinite if the element may become infinite.
    double size_of(double element) const {
        const double size = std::fabs(element);
        return size > most_input ? HUGE_VAL : size + least_input;
    }
};

/// Computes blocks of queries for one thread.
class Evaluator {
public:
    explicit Evaluator(const ReferenceJob& job)
        : job_(job),
          g_(Geometry::of(job.problem)),
          rounding_(Rounding::of(job)),
          // The scale may be split between the operands as its root, and be joined with the change to base 2.
          score_error_(SumError(job, g_.head_dim).of_sum(1, 1) + 10 * f32_rounding +
                       rounding_.of_inputs * (2 + rounding_.of_inputs)),
          rows_(std::min(block_queries, g_.group() * g_.q_len)),
          queries_(matrices(rows_, g_.head_dim)),
          weights_(matrices(rows_, g_.kv_len)),
          results_(matrices(rows_, g_.v_head_dim)),
          rises_(g_.kv_len) {}

    /// `kv_head` counts through the batch, and `first` through the queries of all the heads that share it.
    void answer(int64_t kv_head, int64_t first) {
        if (kv_head != loaded_) {
            load(kv_head);
        }
        const int64_t rows = std::min(rows_, g_.group() * g_.q_len - first);
        first += kv_head * g_.group() * g_.q_len;
        int64_t keys = 0;
        for (int64_t row = 0; row < rows; ++row) {
            keys = std::max(keys, g_.keys_seen_by((first + row) % g_.q_len));
            for (int64_t at = 0; at < g_.head_dim; ++at) {
                queries_.exact[row][at] = job_.values[q_index][(first + row) * g_.head_dim + at];
                queries_.sizes[row][at] = static_cast<float>(rounding_.size_of(queries_.exact[row][at]));
            }
        }
        multiply_both(queries_, keys_, {rows, keys, g_.head_dim}, weights_);
        std::array<Row, block_queries> states;
        for (int64_t row = 0; row < rows; ++row) {
            states[row] = weigh(first + row, weights_.exact[row], weights_.sizes[row], keys);
        }
        multiply_both(weights_, values_, {rows, g_.v_head_dim, keys}, results_);
        for (int64_t row = 0; row < rows; ++row) {
            write(first + row, states[row], results_.exact[row], results_.sizes[row]);
        }
    }

private:
    struct Row {
        /// Correct kernels can give anything: no key is left, or a score is not finite.
        bool is_open = false;
        bool is_nan = false;
        /// The relative error of the divisor.
        double shared_error = 0;
    };

    void load(int64_t kv_head) {
        loaded_ = kv_head;
        const auto k = job_.values[k_index].subspan(kv_head * g_.kv_len * g_.head_dim, g_.kv_len * g_.head_dim);
        const double* v = &job_.values[v_index][kv_head * g_.kv_len * g_.v_head_dim];
        const auto key = [&](int64_t at, int64_t index) { return k[index * g_.head_dim + at]; };
        const auto value = [&](int64_t index, int64_t at) { return v[index * g_.v_head_dim + at]; };
        keys_.exact.fill(g_.head_dim, g_.kv_len, key);
        keys_.sizes.fill(g_.head_dim, g_.kv_len,
                         [&](int64_t at, int64_t index) { return rounding_.size_of(key(at, index)); });
        values_.exact.fill(g_.kv_len, g_.v_head_dim, value);
        values_.sizes.fill(g_.kv_len, g_.v_head_dim,
                           [&](int64_t index, int64_t at) { return rounding_.size_of(value(index, at)); });
        has_finite_keys_ = std::ranges::all_of(k, [](double element) { return std::isfinite(element); });
        largest_values_.assign(g_.v_head_dim, 0);
        for (int64_t index = 0; index < g_.kv_len; ++index) {
            for (int64_t at = 0; at < g_.v_head_dim; ++at) {
                largest_values_[at] = larger_of(largest_values_[at], rounding_.size_of(value(index, at)));
            }
        }
    }

    /// Null if there is none. `query` counts through the batch and the heads.
    const double* mask_of(int64_t query) const {
        if (!g_.has_mask) {
            return nullptr;
        }
        const Dims& shape = job_.problem.tensors[mask_index].shape;
        const int64_t head = query / g_.q_len;
        const int64_t matrix = head / g_.heads % shape[0] * shape[1] + head % shape[1];
        return &job_.values[mask_index][(matrix * shape[2] + query % shape[2]) * g_.kv_len];
    }

    /// Turns a query's products with the keys into probabilities, and their magnitudes into the error that each key's
    /// value is weighted with.
    Row weigh(int64_t query, double* scores, float* errors, int64_t keys) {
        const int64_t seen = g_.keys_seen_by(query % g_.q_len);
        const double* mask = mask_of(query);
        Row row{.is_open = !has_finite_keys_};
        double largest = -HUGE_VAL;
        for (int64_t key = 0; key < seen; ++key) {
            const double added = mask != nullptr ? mask[key] : 0;
            const double magnitude = errors[key] * std::fabs(double{g_.scale});
            scores[key] = scores[key] * g_.scale + added;
            row.is_nan |= std::isnan(scores[key]) && added != -HUGE_VAL;
            row.is_open |= !(std::max<double>(magnitude, errors[key]) < FLT_MAX / 4 && scores[key] < FLT_MAX / 4);
            // The mask is added, and it too may be scaled to base 2, as may the maximum.
            errors[key] = static_cast<float>(score_error_ * magnitude + 4 * f32_rounding * std::fabs(added));
            largest = std::max(largest, scores[key]);
        }
        row.is_open |= largest == -HUGE_VAL;
        const int64_t weighed = row.is_open || row.is_nan ? 0 : seen;
        std::fill(scores + weighed, scores + keys, 0);
        std::fill(errors + weighed, errors + keys, 0);
        if (weighed > 0) {
            row.shared_error = normalise(scores, errors, seen, largest);
        }
        return row;
    }

    /// Gives the relative error of the divisor.
    double normalise(double* scores, float* errors, int64_t keys, double largest) {
        double sum = 0;
        double all_rises = 0;
        double least_sum = 0;
        int64_t terms = 0;
        for (int64_t key = 0; key < keys; ++key) {
            const double x = scores[key] - largest;
            // A kernel may rescale its sums as it meets larger scores, and each time a power errs again.
            const double error = errors[key] + exp_error(x) + f32_rounding * (16 - x);
            const double power = x > -200 ? std::exp(x) : 0;
            // A large mask swallows the score that it is added to, so an error need not be small.
            rises_[key] = error < 1          ? power * error * (1 + error)
                          : x + error > -200 ? std::exp(std::min(x + error, 60.0))
                                             : 0;
            scores[key] = power;
            sum += power;
            all_rises += rises_[key];
            least_sum += error < 1 ? power * (1 - error) : 0;
            terms += rises_[key] > 0 ? 1 : 0;
        }
        const double sum_error = SumError(job_, terms).of_sum(1, 1) + f32_rounding * (8 + 7 * std::log(sum));
        const double reciprocal = 1 / sum;
        const double per_rise = reciprocal / std::max(least_sum, 1e-30);
        for (int64_t key = 0; key < keys; ++key) {
            // The most that a probability moves when its own power errs one way, and all the others the other way.
            const double moved =
                std::min((rises_[key] * (sum - scores[key]) + scores[key] * (all_rises - rises_[key])) * per_rise, 1.0);
            scores[key] *= reciprocal;
            const double most = scores[key] + moved;
            // Libraries' exp gives a constant far below 1. The floor also keeps subnormals out of the product.
            errors[key] = static_cast<float>(moved + most * (sum_error + rounding_.relative + rounding_.of_inputs) +
                                             std::min(most, rounding_.absolute) + 0x1p-80);
        }
        // The divisor may be the sum of the rounded probabilities.
        return sum_error + division_error + rounding_.relative + rounding_.absolute * static_cast<double>(terms) / sum;
    }

    void write(int64_t query, const Row& row, const double* results, const float* errors) const {
        const ReferenceJob::Output& dst = job_.outputs[0];
        for (int64_t at = 0; at < g_.v_head_dim; ++at) {
            const double size = std::fabs(results[at]);
            const double largest = largest_values_[at];
            // However wrong the weights are, the result is a mean of values.
            const double error = std::min(errors[at] + row.shared_error * size + 0x1p-100 * largest + FLT_MIN,
                                          (largest + size) * (1 + 2 * row.shared_error));
            // A kernel may or may not touch a value whose weight is zero, and it may divide only after summing.
            const bool is_open = row.is_open || !(largest * static_cast<double>(g_.kv_len) < FLT_MAX);
            dst.values[query * g_.v_head_dim + at] = row.is_nan ? NAN : results[at];
            dst.error_bounds[query * g_.v_head_dim + at] = row.is_nan ? 0
                                                           : is_open  ? HUGE_VALF
                                                                      : static_cast<float>(error);
        }
    }

    const ReferenceJob& job_;
    Geometry g_;
    Rounding rounding_;
    /// Of a score, for each unit of its terms' magnitudes.
    double score_error_;
    int64_t rows_;
    Both<Matrix> queries_;
    Both<Matrix> weights_;
    Both<Matrix> results_;
    /// How much too large each key's power may be.
    std::vector<double> rises_;

    int64_t loaded_ = -1;
    Both<Strips> keys_;
    Both<Strips> values_;
    bool has_finite_keys_ = true;
    std::vector<double> largest_values_;
};

}  // namespace

void reference(const ReferenceJob& job) {
    const Geometry g = Geometry::of(job.problem);
    const int64_t queries = g.group() * g.q_len;
    const int64_t blocks = ceil_div(queries, block_queries);
    const int64_t steps = std::min(queries, block_queries) * g.kv_len * ((g.head_dim + g.v_head_dim) / 8 + 16);
    parallel_ranges(g.batch * g.kv_heads * blocks, steps, [&](int64_t begin, int64_t end) {
        Evaluator evaluator(job);
        for (int64_t at = begin; at < end; ++at) {
            // Under a causal mask late queries take longest, so blocks are taken from both ends in turn.
            const int64_t turn = at % blocks;
            evaluator.answer(at / blocks, (turn % 2 == 0 ? turn / 2 : blocks - 1 - turn / 2) * block_queries);
        }
    });
}

}  // namespace aclbench::attention

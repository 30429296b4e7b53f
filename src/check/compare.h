#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/data_layout.h"
#include "check/verdict.h"

namespace aclbench {

/// What is expected of an output.
enum class Expectation {
    bits,       ///< The same stored bits.
    exact,      ///< The same stored numbers, or ones within a bound that is nearly always 0.
    bounded,    ///< Floats within a bound of the exact values.
    quantized,  ///< Integers that are either neighbour of the exact values.
    indices,    ///< The same indices, or those of equal values, and none twice in a line.
};

/// How far from the answer a case and a kernel's declarations let it land.
struct Allowance {
    std::optional<Tolerance> tolerance;
    Liberties liberties = {};

    bool operator==(const Allowance&) const = default;
};

/// What one output must be. All arrays are dense and in logical order: see DataSet::Output.
struct Answer {
    /// The input whose elements an output of indices points to.
    struct Indexed {
        const TensorDesc* tensor = nullptr;
        const std::byte* elements = nullptr;
        int64_t axis = 0;
    };

    const TensorDesc& output;
    Expectation kind;
    const DataSet& set;
    const std::byte* values;
    const float* error_bounds;
    const float* typical_error_bounds;
    Allowance allowance;
    Indexed indexed = {};

    /// Whether `values` are items of the output's type.
    bool is_stored() const { return kind == Expectation::bits || kind == Expectation::exact; }
    /// Unless they are.
    const double* exact() const { return reinterpret_cast<const double*>(values); }
};

/// Which way a quantized output's roundings went, over the elements that lie clearly between two integers.
struct RoundingTally {
    int64_t count = 0;
    /// The errors' sum in steps, and the same with each signed away from the zero point.
    double error = 0;
    double outward_error = 0;

    void add(const RoundingTally& other);
    /// How the roundings lean, if they do so more than rounding to nearest, even twice over, can explain.
    std::optional<std::string> bias() const;
};

struct Comparison {
    /// Positions in logical order, rising.
    std::vector<int64_t> wrong;
    /// The values at the first of them.
    struct {
        std::string expected;
        std::string actual;
        double allowed = 0;
    } first_wrong;
    Accuracy accuracy;
    RoundingTally rounding;

    /// Takes in the comparison of other elements of the same output.
    void add(const Comparison& part);
};

/// `actual` is dense and in logical order. No share of the elements may be wrong, and NaN never matches a number.
Comparison compare(const Answer& answer, const std::byte* actual);

/// What passing on one data set proves.
enum class Strength {
    zeros_are_right,  ///< The results are zero, as far as the output's type can tell.
    empty,            ///< Zeros would pass, and so would half of each result, at nearly every element.
    real,
};
Strength strength_of(const Answer& answer);

/// Keeps the worse of each figure.
void merge_accuracy(Accuracy& total, const Accuracy& part);

/// The largest error that passes at one element; 0 if it is compared as bits.
double allowed_error(const Answer& answer, int64_t position);

}  // namespace aclbench

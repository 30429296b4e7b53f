#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/case_data.h"
#include "check/verdict.h"

namespace aclbench {

/// What an output must be, and how far from it a kernel may land.
struct Answer {
    const TensorDesc& output;
    const DataSet& set;
    const std::byte* block;
    std::optional<Tolerance> tolerance;
    Liberties liberties;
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
    Accuracy accuracy;
    RoundingTally rounding;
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

std::string format_stored(const Answer& answer, const std::byte* elements, int64_t position);
std::string format_expected(const Answer& answer, int64_t position);
/// The largest error that passes at one element; 0 if it is compared as bits.
double allowed_error(const Answer& answer, int64_t position);

}  // namespace aclbench

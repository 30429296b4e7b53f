#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensor/dtype.h"

namespace aclbench {

/// The case key `values`: which data a case gets besides the usual sets.
enum class Values { usual, wide, special };

/// Changes some of a tensor's lines along one axis after the elements have been drawn.
struct LineEdit {
    enum class Kind {
        none,
        mask,   ///< Part of a line, or all of it, is replaced by one of `values`.
        shift,  ///< One of `values` is added to the whole line.
        spike,  ///< The line's ends and one more element each get about one of `values`. So do the tensor's ends.
    };
    Kind kind = Kind::none;
    std::vector<double> values = {};
    /// -1 picks an axis at random.
    int axis = -1;
    /// Of the lines. At least one is changed.
    double share = 0.8;
};

/// How one input is filled, in stored units: for a quantized tensor, the integers.
struct Distribution {
    enum class Kind {
        bits,         ///< Every bit pattern.
        normal,       ///< Mean `a`, deviation `b`.
        uniform,      ///< Reals in [a, b].
        integers,     ///< Whole numbers in [a, b].
        nonzero,      ///< Whole numbers in [a, b] other than 0, so that every term of a sum counts.
        either_sign,  ///< Magnitudes uniform in [a, b], with a random sign.
        any_scale,    ///< Magnitudes in [2^a, 2^b), every power of two as likely as any other, with a random sign.
        ramp,         ///< From `a` at the first element to `b` at the last, both of which stand out from the rest.
        indices,      ///< Tuples with an index below each of `extents`. The share `a` of them counts from the end.
        distinct,     ///< The same, and no two tuples name one place unless there are more tuples than places.
    };
    Kind kind = Kind::bits;
    double a = 0;
    double b = 0;
    /// The share of elements that are drawn. The others are zero.
    double density = 1;
    LineEdit lines = {};
    /// Is added to each element of a 64-bit integer type, to give close values that a double cannot tell apart.
    int64_t base = 0;
    /// Signs are dropped, as they must be for a scale or the argument of a logarithm.
    bool positive = false;
    std::vector<int64_t> extents = {};
};

/// What the checker must know of a data set to judge a kernel on it.
struct DataTraits {
    /// Every intermediate value is exact, in any order, in a float with this many significant bits. Such a kernel is
    /// allowed only the rounding of its output. 0 if that never holds.
    int exact_bits = 0;
    /// Some elements are zero and some equal their neighbours, as they do after a ReLU.
    bool zero_rich = false;
    /// Many terms of a sum are alike, so their rounding errors add up instead of cancelling.
    bool correlated = false;
    /// Neighbouring elements differ by many powers of two.
    bool uneven = false;
    /// Intermediate values need the exponent range of f32.
    bool needs_f32_range = false;
    /// The operands of a product lose nothing when they are quantized to 8 bits.
    bool survives_quantization = false;
    /// The case gives a tolerance, so its answers need no error bounds.
    bool has_tolerance = false;
    /// No sum has more non-zero terms than this.
    int64_t nonzero_terms = INT64_MAX;
};

/// One set of inputs on which a kernel is checked.
struct DataRecipe {
    /// Completes "on ... data" in a failure's detail.
    std::string name;
    /// One for each input, in order. Any more are for optional inputs that this problem lacks.
    std::vector<Distribution> inputs;
    DataTraits traits = {};
};

/// An operator's data sets for one problem.
struct DataRecipes {
    /// The first is also the data of the timed runs, and the first two are never left out.
    std::vector<DataRecipe> usual;
    /// For `values: wide`. Exact results and the textbook algorithm's intermediate values stay normal in f32.
    std::vector<DataRecipe> wide = {};
    /// For a kernel that declares a narrow accumulator. They are sums that it can still get exactly or nearly right.
    std::vector<DataRecipe> narrow = {};
    /// For `values: special`, besides the sets that floats always get. Integer overflow belongs here.
    std::vector<DataRecipe> special = {};
};

}  // namespace aclbench

#pragma once

#include <string>
#include <vector>

namespace aclbench {

/// How one input is filled, in stored units: for a quantized tensor, the integers.
struct Distribution {
    enum class Kind {
        bits,         ///< Every bit pattern.
        normal,       ///< Mean `a`, deviation `b`.
        uniform,      ///< Reals in [a, b].
        integers,     ///< Whole numbers in [a, b].
        nonzero,      ///< Whole numbers in [a, b] other than 0, so that every term of a sum counts.
        either_sign,  ///< Magnitudes uniform in [a, b], with a random sign.
        ramp,         ///< From `a` at the first element to `b` at the last, both of which stand out from the rest.
    };
    Kind kind = Kind::bits;
    double a = 0;
    double b = 0;
};

/// One set of inputs on which a kernel is checked.
struct DataRecipe {
    /// Completes "on ... data" in a failure's detail.
    std::string name;
    /// One for each input, in order.
    std::vector<Distribution> inputs;
    /// Every intermediate value is exact in f32 in any order, so only the output's rounding is allowed.
    bool exact = false;
    /// The checker then makes some elements zero and some equal to their neighbours.
    bool zero_rich = false;
};

}  // namespace aclbench

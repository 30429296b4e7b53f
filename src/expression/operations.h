#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "expression/variables.h"

namespace aclbench::expression {

/// An expression cannot be right for any case. Whoever knows where it was written catches this.
struct ExpressionError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Each checks its operands' types, and throws ExpressionError. With `real_valued`, `/` does not truncate.

Term constant(Scalar value);
Term apply_unary(std::string_view symbol, Term operand);
Term apply_binary(std::string_view symbol, Term left, Term right, bool real_valued);
Term apply_conditional(Term condition, Term if_true, Term if_false);
Term apply_function(const std::string& name, std::vector<Term> arguments);
Term apply_index(Family family, Term index);

double as_real(const Scalar& number);

}  // namespace aclbench::expression

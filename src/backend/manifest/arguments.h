#pragma once

#include <functional>
#include <optional>
#include <string>

#include "expression/expression.h"
#include "op/launch_plan.h"

namespace aclbench::manifest {

using expression::Expression;
using expression::quoting_advice;
using expression::real_literal;
using expression::Scope;
using expression::Template;
using expression::Type;
using expression::Variables;

/// The `when` of a launch, an argument or a define.
class Condition {
public:
    /// Always holds if `owner` has no such key.
    Condition(const YamlNode& owner, const Variables& variables);

    bool holds(const Scope& scope) const { return !when_ || when_->holds(scope); }

private:
    std::optional<Expression> when_;
};

/// One item of `args`.
struct ArgumentRule {
    std::string location;
    Condition when;
    /// Throws Refusal for a value that does not fit.
    std::function<Argument(const Scope&)> make;
    /// Of a scalar or a vector, such as "float4".
    std::string type;

    /// Throws InputError if the kernel would read the value's bytes as something else, as it would an int for a float.
    /// Drivers check only the size. `parameter` is its declaration: "float scale".
    void expect_suits(const std::string& parameter) const;
};

/// What the rest of a manifest lets its arguments be.
struct ArgumentContext {
    const Variables& variables;
    bool has_workspace;
    DeviceApi api;
};

/// Throws InputError.
ArgumentRule read_argument(const YamlNode& node, const ArgumentContext& context);

}  // namespace aclbench::manifest

#pragma once

#include <string>
#include <variant>
#include <vector>

#include "expression/variables.h"
#include "yaml/tree.h"

namespace aclbench::expression {

/// Ends every message about an expression that YAML has taken apart.
inline constexpr const char* quoting_advice =
    "an expression with a comma, a colon, '?', brackets or a leading '!' needs YAML quotes: \"a > 1 ? b : c\"";

/// An expression of a manifest, parsed and checked. Evaluating it throws Refusal if the case gives it no value, as in
/// a division by zero.
class Expression {
public:
    /// What its place takes. In `real`, `/` does not truncate.
    enum class Use { integer, real, condition, anything };

    /// Throws InputError, at the node.
    Expression(const YamlNode& node, const Variables& variables, Use use);

    Scalar value(const Scope& scope) const;
    int64_t integer(const Scope& scope) const;
    double real(const Scope& scope) const;
    bool holds(const Scope& scope) const { return real(scope) != 0; }
    /// As OpenCL C spells it, with no suffix.
    std::string spelled(const Scope& scope) const;

    const Term& term() const { return term_; }
    const std::string& text() const { return text_; }

private:
    std::string text_;
    Term term_;
};

/// Text in which `${EXPR}` stands for the expression's value.
class Template {
public:
    Template() = default;
    /// Throws InputError, at the node.
    Template(const YamlNode& node, const Variables& variables);

    std::string expand(const Scope& scope) const;

private:
    std::vector<std::variant<std::string, Expression>> pieces_;
};

}  // namespace aclbench::expression

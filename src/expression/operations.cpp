#include "expression/operations.h"

#include <algorithm>
#include <cmath>
#include <compare>

#include "base/arithmetic.h"
#include "base/text.h"

namespace aclbench::expression {
namespace {

/// One meaning for each type of operands. A null one is not defined for that type.
struct Arithmetic {
    std::string_view name;
    int64_t (*on_integers)(int64_t, int64_t);
    double (*on_reals)(double, double);
};

int64_t difference(int64_t a, int64_t b) {
    int64_t result = 0;
    require(!__builtin_sub_overflow(a, b, &result), "{} - {} overflows 64 bits", a, b);
    return result;
}

int64_t quotient(int64_t a, int64_t b) {
    require(b != 0, "it divides by zero");
    return b == -1 ? difference(0, a) : a / b;
}

int64_t remainder_of(int64_t a, int64_t b) {
    return a - quotient(a, b) * b;
}

int64_t ceiling_quotient(int64_t a, int64_t b) {
    return quotient(a, b) + (remainder_of(a, b) != 0 && (a < 0) == (b < 0) ? 1 : 0);
}

int64_t shift_count(int64_t count) {
    require(count >= 0 && count <= 62, "it shifts by {} bits", count);
    return count;
}

constexpr Arithmetic arithmetic[] = {
    {"+", checked_add, [](double a, double b) { return a + b; }},
    {"-", difference, [](double a, double b) { return a - b; }},
    {"*", checked_mul, [](double a, double b) { return a * b; }},
    {"/", quotient, [](double a, double b) { return a / b; }},
    {"%", remainder_of, [](double a, double b) { return std::fmod(a, b); }},
    {"<<", [](int64_t a, int64_t b) { return checked_mul(a, int64_t{1} << shift_count(b)); }, nullptr},
    {">>", [](int64_t a, int64_t b) { return a >> shift_count(b); }, nullptr},
    {"&", [](int64_t a, int64_t b) { return a & b; }, nullptr},
    {"|", [](int64_t a, int64_t b) { return a | b; }, nullptr},
    {"^", [](int64_t a, int64_t b) { return a ^ b; }, nullptr},
    {"min", [](int64_t a, int64_t b) { return std::min(a, b); }, [](double a, double b) { return std::min(a, b); }},
    {"max", [](int64_t a, int64_t b) { return std::max(a, b); }, [](double a, double b) { return std::max(a, b); }},
    {"ceil_div", ceiling_quotient, [](double a, double b) { return std::ceil(a / b); }},
    {"round_up", [](int64_t a, int64_t b) { return checked_mul(ceiling_quotient(a, b), b); },
     [](double a, double b) { return std::ceil(a / b) * b; }},
};

struct RealFunction {
    std::string_view name;
    Type result;
    double (*apply)(double);
};

constexpr RealFunction real_functions[] = {
    {"int", Type::integer, [](double x) { return std::trunc(x); }},
    {"floor", Type::integer, [](double x) { return std::floor(x); }},
    {"ceil", Type::integer, [](double x) { return std::ceil(x); }},
    {"round", Type::integer, [](double x) { return std::round(x); }},
    {"float", Type::real, [](double x) { return x; }},
    {"sqrt", Type::real, [](double x) { return std::sqrt(x); }},
};

double finite(double number) {
    require(std::isfinite(number), "it is not a finite number");
    return number;
}

void expect_number(const Term& operand, std::string_view user) {
    if (operand.type == Type::text) {
        throw ExpressionError(fmt::format("'{}' takes numbers, but is given text", user));
    }
}

void expect_integer(const Term& operand, std::string_view user) {
    expect_number(operand, user);
    if (operand.type == Type::real) {
        throw ExpressionError(fmt::format("'{}' takes integers, but is given a real number; put it in int(...)", user));
    }
}

Term calculate(std::string_view name, Term left, Term right, bool as_reals) {
    const Arithmetic& rule = *std::ranges::find(arithmetic, name, &Arithmetic::name);
    for (const Term* operand : {&left, &right}) {
        (rule.on_reals != nullptr ? expect_number : expect_integer)(*operand, name);
        as_reals = as_reals || operand->type == Type::real;
    }
    return {as_reals ? Type::real : Type::integer,
            [&rule, as_reals, a = std::move(left.value), b = std::move(right.value)](const Scope& scope) -> Scalar {
                if (as_reals) {
                    return finite(rule.on_reals(as_real(a(scope)), as_real(b(scope))));
                }
                return rule.on_integers(std::get<int64_t>(a(scope)), std::get<int64_t>(b(scope)));
            }};
}

/// A misspelt word would make a comparison false for ever, and silently leave cases untested.
void settle_word(const Term& variable, Term& literal) {
    if (variable.words.size() < 2 || literal.words.size() != 1) {
        return;
    }
    std::string word = lowercase(literal.words.front());
    if (const auto dtype = parse_dtype(word); dtype && std::ranges::count(variable.words, dtype_name(*dtype)) > 0) {
        word = dtype_name(*dtype);
    }
    if (std::ranges::count(variable.words, word) == 0) {
        throw ExpressionError(
            fmt::format("'{}' is never the value here; {}", literal.words.front(), suggestion(word, variable.words)));
    }
    literal = constant(word);
}

Term comparison(std::string_view symbol, Term left, Term right) {
    if (left.type == Type::text && right.type == Type::text && (symbol == "==" || symbol == "!=")) {
        settle_word(left, right);
        settle_word(right, left);
    } else {
        if (const std::vector<std::string>& words = left.type == Type::text ? left.words : right.words;
            words.size() > 1) {
            throw ExpressionError(fmt::format("this compares only with a word, as in == '{}'", words.front()));
        }
        expect_number(left, symbol);
        expect_number(right, symbol);
    }
    const bool if_less = symbol.starts_with('<') || symbol == "!=";
    const bool if_greater = symbol.starts_with('>') || symbol == "!=";
    const bool if_equal = symbol.ends_with('=') && symbol != "!=";
    const bool as_reals = left.type == Type::real || right.type == Type::real;
    return {Type::integer, [=, a = std::move(left.value), b = std::move(right.value)](const Scope& scope) -> int64_t {
                // Scales and slopes are f32, and 0.01 must equal one that was typed as 0.01.
                const auto narrow = [](const Scalar& number) { return static_cast<float>(as_real(number)); };
                const std::partial_ordering order =
                    as_reals ? narrow(a(scope)) <=> narrow(b(scope)) : a(scope) <=> b(scope);
                return (std::is_lt(order) ? if_less : std::is_gt(order) ? if_greater : if_equal) ? 1 : 0;
            }};
}

Term truth_of(Term operand, std::string_view user) {
    expect_number(operand, user);
    return comparison("!=", std::move(operand), constant(int64_t{0}));
}

Term apply_real_function(const RealFunction& function, Term argument) {
    expect_number(argument, function.name);
    if (argument.type == Type::integer && function.result == Type::integer) {
        return argument;
    }
    return {function.result, [&function, x = std::move(argument.value)](const Scope& scope) -> Scalar {
                const double result = finite(function.apply(as_real(x(scope))));
                if (function.result == Type::real) {
                    return result;
                }
                require(std::fabs(result) < 0x1p63, "{} overflows 64 bits", result);
                return static_cast<int64_t>(result);
            }};
}

}  // namespace

double as_real(const Scalar& number) {
    const auto* whole = std::get_if<int64_t>(&number);
    return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(number);
}

Term constant(Scalar value) {
    Term term{static_cast<Type>(value.index()), [value](const Scope&) { return value; }};
    if (const auto* word = std::get_if<std::string>(&value)) {
        term.words = {*word};
    }
    return term;
}

Term apply_unary(std::string_view symbol, Term operand) {
    expect_number(operand, symbol);
    if (symbol == "!") {
        return comparison("==", std::move(operand), constant(int64_t{0}));
    }
    return calculate(symbol == "~" ? "^" : symbol, constant(int64_t{symbol == "~" ? -1 : 0}), std::move(operand),
                     false);
}

Term apply_binary(std::string_view symbol, Term left, Term right, bool real_valued) {
    if (symbol == "&&") {
        return apply_conditional(truth_of(std::move(left), symbol), truth_of(std::move(right), symbol),
                                 constant(int64_t{0}));
    }
    if (symbol == "||") {
        return apply_conditional(truth_of(std::move(left), symbol), constant(int64_t{1}),
                                 truth_of(std::move(right), symbol));
    }
    if (std::ranges::count(arithmetic, symbol, &Arithmetic::name) == 0) {
        return comparison(symbol, std::move(left), std::move(right));
    }
    return calculate(symbol, std::move(left), std::move(right), real_valued && symbol == "/");
}

Term apply_conditional(Term condition, Term if_true, Term if_false) {
    expect_number(condition, "?");
    if ((if_true.type == Type::text) != (if_false.type == Type::text)) {
        throw ExpressionError("one side of ':' is text and the other a number");
    }
    const Type type = std::max(if_true.type, if_false.type);
    return {type,
            [type, test = std::move(condition.value), a = std::move(if_true.value),
             b = std::move(if_false.value)](const Scope& scope) -> Scalar {
                const Scalar chosen = as_real(test(scope)) != 0 ? a(scope) : b(scope);
                return type == Type::real ? as_real(chosen) : chosen;
            }};
}

Term apply_function(const std::string& name, std::vector<Term> arguments) {
    const auto expect_count = [&](bool holds, const char* wanted) {
        if (!holds) {
            throw ExpressionError(fmt::format("{} takes {}, but is given {}", name, wanted, arguments.size()));
        }
    };
    if (const auto* function = std::ranges::find(real_functions, name, &RealFunction::name);
        function != std::end(real_functions)) {
        expect_count(arguments.size() == 1, "one argument");
        return apply_real_function(*function, std::move(arguments.front()));
    }
    if (name == "min" || name == "max") {
        expect_count(arguments.size() >= 2, "two or more arguments");
    } else if (name == "ceil_div" || name == "round_up") {
        expect_count(arguments.size() == 2, "two arguments");
    } else {
        std::vector<std::string> known{"min", "max", "ceil_div", "round_up"};
        for (const RealFunction& function : real_functions) {
            known.emplace_back(function.name);
        }
        throw ExpressionError(fmt::format("there is no function '{}'; {}", name, suggestion(name, known)));
    }
    Term result = std::move(arguments.front());
    for (size_t index = 1; index < arguments.size(); ++index) {
        result = calculate(name, std::move(result), std::move(arguments[index]), false);
    }
    return result;
}

Term apply_index(Family family, Term index) {
    expect_integer(index, "[]");
    return {Type::integer, [family = std::move(family), at = std::move(index.value)](const Scope& scope) {
                return family(scope, std::get<int64_t>(at(scope)));
            }};
}

}  // namespace aclbench::expression

#include "expression/expression.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"
#include "expression/operations.h"

namespace aclbench::expression {
namespace {

// Both bound the depth of recursion, in parsing and in evaluating.
constexpr size_t max_expression_length = 4096;
constexpr int max_nesting = 64;

struct BinarySymbol {
    std::string_view text;
    int precedence;
};

/// C's. A symbol comes before any that is a prefix of it.
constexpr BinarySymbol binary_symbols[] = {{"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7},
                                           {"<<", 8}, {">>", 8}, {"|", 3},  {"^", 4},  {"&", 5},  {"<", 7},
                                           {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

bool is_name_letter(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
}

class ExpressionParser {
public:
    ExpressionParser(std::string_view text, const Variables& variables, bool real_valued)
        : rest_(text), variables_(variables), real_valued_(real_valued) {}

    Term whole() {
        Term term = conditional();
        if (!at_end()) {
            fail_expecting("an operator");
        }
        return term;
    }

private:
    bool at_end() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
        return rest_.empty();
    }

    bool take(std::string_view symbol) {
        const bool found = !at_end() && rest_.starts_with(symbol);
        rest_.remove_prefix(found ? symbol.size() : 0);
        return found;
    }

    void expect(std::string_view symbol) {
        if (!take(symbol)) {
            fail_expecting(fmt::format("'{}'", symbol));
        }
    }

    [[noreturn]] void fail_expecting(const std::string& wanted) {
        if (at_end()) {
            throw ExpressionError(fmt::format("it ends where {} should follow", wanted));
        }
        const char* hint = "";
        if (rest_.starts_with('=')) {
            hint = "; equality is ==";
        } else if (rest_.starts_with("and ") || rest_.starts_with("or ")) {
            hint = "; write && and ||";
        } else if (rest_.starts_with(',')) {
            hint = "; several values go in [brackets]";
        } else if (static_cast<unsigned char>(rest_.front()) > 127) {
            hint = "; that character is not ASCII, so type plain quotes, spaces and signs";
        }
        throw ExpressionError(fmt::format("expected {} at '{}'{}", wanted, rest_, hint));
    }

    void descend() {
        if (++nesting_ > max_nesting) {
            throw ExpressionError(fmt::format("it is nested more than {} deep, which is the limit", max_nesting));
        }
    }

    Term conditional() {
        Term term = binary(1);
        if (take("?")) {
            descend();
            Term if_true = conditional();
            expect(":");
            term = apply_conditional(std::move(term), std::move(if_true), conditional());
            --nesting_;
        }
        return term;
    }

    Term binary(int lowest_precedence) {
        Term left = unary();
        while (!at_end()) {
            const auto* symbol =
                std::ranges::find_if(binary_symbols, [&](const auto& one) { return rest_.starts_with(one.text); });
            if (symbol == std::end(binary_symbols) || symbol->precedence < lowest_precedence) {
                break;
            }
            take(symbol->text);
            left = apply_binary(symbol->text, std::move(left), binary(symbol->precedence + 1), real_valued_);
        }
        return left;
    }

    Term unary() {
        descend();
        constexpr std::string_view symbols[] = {"!", "-", "+", "~"};
        const auto* symbol = std::ranges::find_if(symbols, [&](std::string_view one) { return take(one); });
        Term term = symbol != std::end(symbols) ? apply_unary(*symbol, unary()) : primary();
        --nesting_;
        return term;
    }

    Term primary() {
        if (take("(")) {
            Term term = conditional();
            expect(")");
            return term;
        }
        for (const char* quote : {"'", "\""}) {
            if (take(quote)) {
                const std::string word(rest_.substr(0, rest_.find(quote)));
                rest_.remove_prefix(word.size());
                expect(quote);
                return constant(word);
            }
        }
        if (at_end() || !(is_name_letter(rest_.front()) || rest_.front() == '.')) {
            fail_expecting("a number, a variable or '('");
        }
        return std::isdigit(rest_.front()) != 0 || rest_.front() == '.' ? number() : named();
    }

    /// Decimal, as everywhere in aclbench: 010 is ten. C's suffixes are dropped.
    Term number() {
        const bool hexadecimal = take("0x") || take("0X");
        const char* const begin = rest_.data();
        const char* const end = begin + rest_.size();
        int64_t whole = 0;
        double real = 0;
        const auto as_whole = std::from_chars(begin, end, whole, hexadecimal ? 16 : 10);
        const auto as_fraction = hexadecimal ? as_whole : std::from_chars(begin, end, real);
        const bool is_real = as_fraction.ptr > as_whole.ptr;
        const std::errc error = is_real ? as_fraction.ec : as_whole.ec;
        if (error == std::errc::result_out_of_range) {
            throw ExpressionError("a number is out of range");
        }
        if (error != std::errc()) {
            fail_expecting("a number");
        }
        rest_ = {as_fraction.ptr, end};
        rest_.remove_prefix(std::min(rest_.find_first_not_of(is_real ? "fF" : "uUlL"), rest_.size()));
        return is_real ? constant(real) : constant(whole);
    }

    Term named() {
        const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, is_name_letter));
        rest_.remove_prefix(name.size());
        if (name == "sizeof" && variables_.find(name) == nullptr) {
            throw ExpressionError("there is no sizeof; write the number of bytes, or T_itemsize for a tensor T");
        }
        if (take("(")) {
            return call(name);
        }
        const Family* family = variables_.find_family(name);
        if (family != nullptr && take("[")) {
            const bool outer = std::exchange(real_valued_, false);
            Term index = conditional();
            real_valued_ = outer;
            expect("]");
            return apply_index(*family, std::move(index));
        }
        if (const Term* variable = variables_.find(name)) {
            return *variable;
        }
        if (const std::string word = lowercase(name); word == "true" || word == "false") {
            return constant(int64_t{word == "true" ? 1 : 0});
        }
        throw ExpressionError(family != nullptr
                                  ? fmt::format("{0} needs an axis: {0}0, or \"{0}[1 + 1]\"", name)
                                  : fmt::format("there is no variable '{}'; {}", name, variables_.advice_on(name)));
    }

    Term call(const std::string& name) {
        const bool outer = real_valued_;
        real_valued_ = outer || (name != "min" && name != "max" && name != "ceil_div" && name != "round_up");
        std::vector<Term> arguments;
        do {
            arguments.push_back(conditional());
        } while (take(","));
        expect(")");
        real_valued_ = outer;
        return apply_function(name, std::move(arguments));
    }

    std::string_view rest_;
    const Variables& variables_;
    bool real_valued_;
    int nesting_ = 0;
};

}  // namespace

Expression::Expression(const YamlNode& node, const Variables& variables, Use use) : text_(node.text) {
    if (!node.is(YamlNode::Kind::scalar)) {
        node.fail(fmt::format("expected an expression, but this is {}{}{}", node.shown(),
                              node.is(YamlNode::Kind::mapping) ? "; " : "",
                              node.is(YamlNode::Kind::mapping) ? quoting_advice : ""));
    }
    if (node.lost_its_bang) {
        node.fail(quoting_advice);
    }
    if (text_.size() > max_expression_length) {
        node.fail(
            fmt::format("an expression has at most {} characters; name its parts under 'let'", max_expression_length));
    }
    text_.erase(text_.find_last_not_of(" \n") + 1);
    try {
        term_ = ExpressionParser(text_, variables, use == Use::real).whole();
    } catch (const ExpressionError& error) {
        node.fail(fmt::format("in {}: {}", node.shown(), error.what()));
    }
    if (term_.type == Type::text && use != Use::anything) {
        node.fail(fmt::format("{} is text, but a number is needed here", node.shown()));
    }
    if (term_.type == Type::real && use == Use::integer) {
        node.fail(fmt::format("{} is a real number, but an integer is needed here; put it in int(...)", node.shown()));
    }
}

Scalar Expression::value(const Scope& scope) const {
    try {
        return term_.value(scope);
    } catch (const Refusal& refusal) {
        throw Refusal(fmt::format("'{}' has no value: {}", text_, refusal.what()));
    }
}

int64_t Expression::integer(const Scope& scope) const {
    return std::get<int64_t>(value(scope));
}

double Expression::real(const Scope& scope) const {
    return as_real(value(scope));
}

std::string Expression::spelled(const Scope& scope) const {
    switch (term_.type) {
        case Type::integer:
            return std::to_string(integer(scope));
        case Type::real:
            return real_literal(real(scope));
        default:
            return std::get<std::string>(value(scope));
    }
}

Template::Template(const YamlNode& node, const Variables& variables) {
    if (!node.is(YamlNode::Kind::scalar)) {
        node.fail(fmt::format("expected text, but this is {}", node.shown()));
    }
    std::string_view rest = node.text;
    for (size_t start = rest.find("${"); start != std::string_view::npos; start = rest.find("${")) {
        const size_t end = rest.find('}', start);
        if (end == std::string_view::npos) {
            node.fail(fmt::format("in {}: a '${{' is never closed", node.shown()));
        }
        YamlNode inner = node;
        inner.text = rest.substr(start + 2, end - start - 2);
        pieces_.emplace_back(std::string(rest.substr(0, start)));
        pieces_.emplace_back(Expression(inner, variables, Expression::Use::anything));
        rest.remove_prefix(end + 1);
    }
    pieces_.emplace_back(std::string(rest));
}

std::string Template::expand(const Scope& scope) const {
    std::string text;
    for (const auto& piece : pieces_) {
        const auto* literal = std::get_if<std::string>(&piece);
        text += literal != nullptr ? *literal : std::get<Expression>(piece).spelled(scope);
    }
    return text;
}

}  // namespace aclbench::expression

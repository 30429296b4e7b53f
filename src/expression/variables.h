#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/status.h"
#include "op/device.h"
#include "op/operator.h"

namespace aclbench::expression {

/// In the order of Scalar's alternatives.
enum class Type { integer, real, text };
using Scalar = std::variant<int64_t, double, std::string>;

/// What expressions are evaluated on.
struct Scope {
    const Problem& problem;
    const DeviceInfo& device;
    /// See Variant::tuning.
    const Value& tuning;
    /// The values of the `let` names that have been needed so far.
    mutable std::map<std::string, Scalar> remembered = {};
};

/// A variable or a part of an expression. Its type is known before any case is, so mistakes show at loading.
struct Term {
    Type type = Type::integer;
    /// Throws Refusal if there is no value for this case.
    std::function<Scalar(const Scope&)> value;
    /// All that an enumerated variable can be.
    std::vector<std::string> words = {};
};

/// Numbered variables, such as `src_shape0` and onwards, chosen by a computed index.
using Family = std::function<int64_t(const Scope&, int64_t index)>;

/// The names that one manifest's expressions may use.
class Variables {
public:
    /// It has only those that `define` gives it.
    Variables() = default;
    explicit Variables(const Operator& op);

    /// Hides a built-in variable of that name, so that those of later releases break no manifest.
    void define(const std::string& name, Term term) { terms_.insert_or_assign(name, std::move(term)); }

    /// Null if there is none.
    const Term* find(const std::string& name) const;
    const Family* find_family(const std::string& name) const;
    /// What to write in place of a name that is neither.
    std::string advice_on(const std::string& name) const;

    const std::vector<std::string>& tensor_names() const { return tensor_names_; }

private:
    void add_parameters(const Operator& op);
    void add_tensor(const std::string& tensor);
    void add_device();

    std::vector<std::string> tensor_names_;
    std::map<std::string, Term> terms_;
    std::map<std::string, Family> families_;
};

/// With a point or an exponent, and the digits that an f32 needs if it is one.
std::string real_literal(double number);

}  // namespace aclbench::expression

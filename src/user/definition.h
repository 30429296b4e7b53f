#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "expression/expression.h"

namespace aclbench::user {

/// A user's operator as its file describes it: what its keys, its tensors and its rules are. The description is the
/// JSON of src/python/aclbench/operators/schema.py.
class Definition {
public:
    struct Sizes {
        std::vector<Dims> inputs;
        std::vector<Dims> outputs;
        double flops = 0;
        /// See UserOperator.
        double steps = 0;
        double working_bytes = 0;

        double elements() const;
    };

    /// Throws InputError.
    explicit Definition(Value description);

    const Value& description() const { return description_; }
    const std::vector<Key>& keys() const { return keys_; }
    const std::vector<TensorSpec>& tensors() const { return tensors_; }
    /// Whether its shapes are known only by running it.
    bool asks_for_shapes() const { return description_.has("sample"); }

    /// The values that a key is limited to. Empty if any will do.
    const Value::List& choices_of(const Key& key) const;
    /// The keys, and the numbers that follow from them. Throws Refusal.
    Value parameters(const Value& keys) const;
    /// Each rule that the keys break, as a message.
    std::vector<std::string> broken_rules(const Value& keys) const;
    /// Throws Refusal if the keys are invalid.
    Sizes sizes(const Value& keys) const;
    /// The least and the greatest value of an input, if it has a range.
    std::optional<std::pair<double, double>> range_of(const Problem& problem, size_t input) const;
    /// Whether the file supplies an input's data.
    bool is_made(size_t input) const { return tensor_entry(input).at("is_made").boolean(); }

    /// The start of a request to its reference's process.
    Value request(const char* task, const Value& keys) const;

private:
    using Expression = expression::Expression;

    const Value& tensor_entry(size_t index) const { return description_.at("tensors").list()[index]; }
    void add_key(const Value& entry);
    void add_tensor(const Value& entry);
    void define_variable(const std::string& name, expression::Type type, std::vector<std::string> words = {});
    Expression parse(const Value& text, Expression::Use use) const;
    Sizes evaluate_sizes(const Value& keys) const;
    Sizes ask_for_sizes(const Value& keys) const;

    Value description_;
    std::vector<Key> keys_;
    std::vector<TensorSpec> tensors_;
    expression::Variables variables_;
    std::vector<std::pair<std::string, Expression>> derived_;
    std::vector<Expression> rules_;
    /// For each tensor.
    std::vector<std::vector<Expression>> shapes_;
    std::vector<std::vector<Expression>> ranges_;
    std::optional<Expression> flops_;
    std::optional<Expression> steps_;

    mutable std::mutex answers_mutex_;
    /// The reference's replies about shapes, by the keys' YAML.
    mutable std::map<std::string, Value> answers_;
};

}  // namespace aclbench::user

#include "user/definition.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "user/reference_process.h"

namespace aclbench::user {
namespace {

using Use = expression::Expression::Use;

/// The value and the bound of an element take 16 bytes, and a reference holds several arrays of them.
constexpr double working_bytes_per_element = 64;

/// What expressions over an operator's parameters are evaluated on.
struct ParameterScope {
    explicit ParameterScope(Value parameters) { problem.params = std::move(parameters); }

    Problem problem;
    DeviceInfo device;
    Value tuning = Value::mapping();
    expression::Scope scope{problem, device, tuning};
};

std::vector<Dims> shapes_in_reply(const Value& list) {
    std::vector<Dims> shapes;
    std::ranges::transform(list.list(), std::back_inserter(shapes), &Value::integers);
    return shapes;
}

}  // namespace

double Definition::Sizes::elements() const {
    double total = 0;
    for (const std::vector<Dims>* shapes : {&inputs, &outputs}) {
        for (const Dims& shape : *shapes) {
            total += static_cast<double>(element_count(shape));
        }
    }
    return total;
}

Definition::Definition(Value description) : description_(std::move(description)) {
    for (const Value& entry : description_.at("keys").list()) {
        add_key(entry);
    }
    for (const auto& [name, text] : description_.at("derived").entries()) {
        derived_.emplace_back(name, parse(text, Use::integer));
        define_variable(name, expression::Type::integer);
    }
    for (const Value& rule : description_.at("require").list()) {
        rules_.push_back(parse(rule, Use::condition));
    }
    for (const Value& entry : description_.at("tensors").list()) {
        add_tensor(entry);
    }
    flops_ = parse(description_.at("flops"), Use::real);
    steps_ = parse(description_.at("steps"), Use::real);
    if (const Value* sample = description_.find("sample")) {
        answers_[sample->at("keys").to_yaml()] = *sample;
    }
}

void Definition::add_key(const Value& entry) {
    Key& key = keys_.emplace_back(Key{.name = entry.at("name").text(), .fallback = entry.at("default")});
    key.is_extent = entry.at("is_extent").boolean();
    key.minimum = key.is_extent ? 0 : -(int64_t{1} << 53);
    key.kind = key.fallback.is(Value::Kind::real)      ? KeyKind::real
               : key.fallback.is(Value::Kind::boolean) ? KeyKind::boolean
               : key.fallback.is(Value::Kind::text)    ? KeyKind::choice
                                                       : KeyKind::integer;
    key.is_held = !key.is_extent && choices_of(key).size() < 2;
    if (key.kind == KeyKind::choice) {
        std::ranges::transform(choices_of(key), std::back_inserter(key.words), &Value::text);
    }
    define_variable(key.name,
                    key.kind == KeyKind::real     ? expression::Type::real
                    : key.kind == KeyKind::choice ? expression::Type::text
                                                  : expression::Type::integer,
                    key.words);
}

void Definition::add_tensor(const Value& entry) {
    const Value& role = entry.at("role");
    TensorSpec& tensor = tensors_.emplace_back(TensorSpec{entry.at("name").text()});
    tensor.role = role.is_word("output") ? Role::output : role.is_word("constant") ? Role::constant : Role::input;
    if (entry.at("dtype").is(Value::Kind::text)) {
        tensor.fixed_type = parse_dtype(entry.at("dtype").text());
    }
    const auto parse_each = [&](const char* field, Use use) {
        std::vector<Expression> parsed;
        for (const Value& text : entry.at(field).list()) {
            parsed.push_back(parse(text, use));
        }
        return parsed;
    };
    shapes_.push_back(parse_each("shape", Use::integer));
    ranges_.push_back(parse_each("range", is_float(tensor.fixed_type.value_or(DType::f32)) ? Use::real : Use::integer));
}

void Definition::define_variable(const std::string& name, expression::Type type, std::vector<std::string> words) {
    const auto value = [name, type](const expression::Scope& scope) -> expression::Scalar {
        const Value& given = scope.problem.params.at(name);
        if (type == expression::Type::text) {
            return given.text();
        }
        return type == expression::Type::real ? expression::Scalar(given.real()) : given.integer();
    };
    variables_.define(name, {type, value, std::move(words)});
}

expression::Expression Definition::parse(const Value& text, Use use) const {
    YamlNode node;
    node.kind = YamlNode::Kind::scalar;
    node.text = text.text();
    node.quoted = true;
    node.origin = std::make_shared<const std::string>(description_.at("shown_path").text());
    node.line = static_cast<int>(description_.at("line").integer());
    return {node, variables_, use};
}

const Value::List& Definition::choices_of(const Key& key) const {
    return description_.at("keys").list()[&key - keys_.data()].at("choices").list();
}

Value Definition::parameters(const Value& keys) const {
    ParameterScope known(keys);
    for (const auto& [name, formula] : derived_) {
        known.problem.params.set(name, formula.integer(known.scope));
    }
    return known.problem.params;
}

std::vector<std::string> Definition::broken_rules(const Value& keys) const {
    std::vector<std::string> broken;
    for (const Key& key : keys_) {
        const Value::List& choices = choices_of(key);
        if (!choices.empty() && std::ranges::count(choices, keys.at(key.name)) == 0) {
            broken.push_back(fmt::format("{} is {}, but must be one of {}", key.name, keys.at(key.name).to_yaml(),
                                         Value(choices).to_yaml()));
        }
    }
    const ParameterScope known(parameters(keys));
    for (const Expression& rule : rules_) {
        const Status status = verdict_of(
            [&] { require(rule.holds(known.scope), "{} requires {}", description_.at("name").text(), rule.text()); });
        if (!status.ok()) {
            broken.push_back(status.reason());
        }
    }
    return broken;
}

Definition::Sizes Definition::sizes(const Value& keys) const {
    if (const std::vector<std::string> broken = broken_rules(keys); !broken.empty()) {
        throw Refusal(broken.front());
    }
    Sizes found = asks_for_shapes() ? ask_for_sizes(keys) : evaluate_sizes(keys);
    found.working_bytes += working_bytes_per_element * found.elements();
    return found;
}

Definition::Sizes Definition::evaluate_sizes(const Value& keys) const {
    const ParameterScope known(parameters(keys));
    Sizes found{.inputs = {}, .outputs = {}, .flops = flops_->real(known.scope), .steps = steps_->real(known.scope)};
    for (size_t index = 0; index < tensors_.size(); ++index) {
        const std::string& name = tensors_[index].name;
        Dims& shape = (tensors_[index].role == Role::output ? found.outputs : found.inputs).emplace_back();
        for (const Expression& extent : shapes_[index]) {
            shape.push_back(extent.integer(known.scope));
            require(shape.back() >= 0, "{}'s extent {} is {}", name, extent.text(), shape.back());
        }
        if (const std::vector<Expression>& range = ranges_[index]; !range.empty() && element_count(shape) > 0) {
            require(range[0].real(known.scope) <= range[1].real(known.scope), "{}'s range {}..{} is empty", name,
                    range[0].text(), range[1].text());
        }
    }
    return found;
}

Definition::Sizes Definition::ask_for_sizes(const Value& keys) const {
    Value ordered = Value::mapping();
    for (const Key& key : keys_) {
        ordered.set(key.name, keys.at(key.name));
    }
    const std::lock_guard lock(answers_mutex_);
    Value& answer = answers_[ordered.to_yaml()];
    if (answer.is(Value::Kind::null)) {
        const Status status = verdict_of([&] { answer = ask_reference({request("shapes", ordered)}); });
        answer = status.ok() ? answer : Value(status.reason());
    }
    if (answer.is(Value::Kind::text)) {
        throw Refusal(answer.text());
    }
    return {shapes_in_reply(answer.at("inputs")), shapes_in_reply(answer.at("outputs")), answer.at("flops").real(),
            answer.at("steps").real(), answer.at("working_bytes").real()};
}

std::optional<std::pair<double, double>> Definition::range_of(const Problem& problem, size_t input) const {
    const std::vector<Expression>& range = ranges_[input];
    if (range.empty()) {
        return std::nullopt;
    }
    const ParameterScope known(problem.params);
    const DType dtype = problem.tensors[input].dtype;
    const auto stored = [&](const Expression& end) {
        return std::clamp(end.real(known.scope), lowest_value(dtype), highest_value(dtype));
    };
    return std::pair(stored(range[0]), std::max(stored(range[0]), stored(range[1])));
}

Value Definition::request(const char* task, const Value& keys) const {
    return Value::mapping({{"task", task},
                           {"path", description_.at("path")},
                           {"function", description_.at("function")},
                           {"keys", parameters(keys)}});
}

}  // namespace aclbench::user

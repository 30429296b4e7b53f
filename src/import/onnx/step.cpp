#include "import/onnx/step.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <span>

#include "import/onnx/element_types.h"

namespace aclbench {
namespace {

bool holds_only(const Value& list, Value::Kind kind) {
    return std::ranges::all_of(list.list(), [&](const Value& item) { return item.is(kind); });
}

/// A few bytes of a file can ask for a constant that fills all memory.
void require_computable(const Graph& graph, TensorId id) {
    constexpr int64_t most_elements = int64_t{1} << 28;
    std::set<TensorId> seen;
    for (std::vector<TensorId> pending{id}; !pending.empty();) {
        const TensorId next = graph.storage_of(pending.back());
        pending.pop_back();
        require(graph.tensor(next).count() <= most_elements,
                "its settings depend on a tensor of {} elements, which is too large to compute ahead of a run",
                graph.tensor(next).count());
        if (const std::optional<size_t> producer = graph.producer_of(next); producer && seen.insert(next).second) {
            std::ranges::copy(graph.nodes()[*producer].inputs, std::back_inserter(pending));
        }
    }
}

}  // namespace

Step::Step(Graph& graph, OnnxCall call)
    : graph_(graph), call_(std::move(call)), read_inputs_(call_.inputs.size()), outputs_(call_.wanted.size()) {}

std::optional<TensorId> Step::optional_input(size_t index) const {
    if (index >= input_count()) {
        return std::nullopt;
    }
    read_inputs_[index] = true;
    return call_.inputs[index];
}

TensorId Step::input(size_t index) const {
    if (const std::optional<TensorId> id = optional_input(index)) {
        return *id;
    }
    throw Refusal(fmt::format("its input {} is missing", index));
}

bool Step::is_known(size_t index) const {
    return is_constant(index) || (call_.has_input_values && !graph_.producer_of(input(index)));
}

SharedItems Step::input_items(size_t index) const {
    require(call_.has_input_values || is_constant(index), "the values of its input {} are known only in a run", index);
    require_computable(graph_, input(index));
    return graph_.evaluate(input(index));
}

std::vector<double> Step::input_numbers(size_t index) const {
    const SharedItems items = input_items(index);
    std::vector<double> numbers(count(index));
    decode(dtype(index), items->data(), std::ssize(numbers), numbers.data());
    return numbers;
}

double Step::input_number(size_t index) const {
    require(count(index) == 1, "its input {} has {} elements, not one", index, count(index));
    return input_numbers(index)[0];
}

Dims Step::input_integers(size_t index) const {
    Dims integers;
    if (dtype(index) == DType::s64 && count(index) > 0) {
        const SharedItems items = input_items(index);
        integers.resize(count(index));
        std::memcpy(integers.data(), items->data(), items->size());
        return integers;
    }
    for (const double number : input_numbers(index)) {
        require(number == std::trunc(number) && std::abs(number) < 0x1p63, "its input {} holds {}, which is no integer",
                index, number);
        integers.push_back(static_cast<int64_t>(number));
    }
    return integers;
}

void Step::ignore(std::string_view name) const {
    read_attributes_.emplace_back(name);
}

const Value& Step::attribute(std::string_view name, Value::Kind kind) const {
    require(has(name), "its attribute {} is missing", name);
    ignore(name);
    const Value& given = call_.attributes.at(name);
    require(given.is(kind), "its attribute {} has the wrong type", name);
    return given;
}

int64_t Step::integer(std::string_view name, std::optional<int64_t> fallback) const {
    return fallback && !has(name) ? *fallback : attribute(name, Value::Kind::integer).integer();
}

double Step::real(std::string_view name, std::optional<double> fallback) const {
    return fallback && !has(name) ? *fallback : shortest_decimal(attribute(name, Value::Kind::real).real());
}

std::string Step::text(std::string_view name, const std::optional<std::string>& fallback) const {
    return fallback && !has(name) ? *fallback : attribute(name, Value::Kind::text).text();
}

Dims Step::integers(std::string_view name) const {
    const Value& given = attribute(name, Value::Kind::list);
    require(holds_only(given, Value::Kind::integer), "its attribute {} has the wrong type", name);
    return given.integers();
}

std::vector<double> Step::reals(std::string_view name) const {
    const Value& given = attribute(name, Value::Kind::list);
    require(holds_only(given, Value::Kind::real), "its attribute {} has the wrong type", name);
    std::vector<double> numbers(given.list().size());
    std::ranges::transform(given.list(), numbers.begin(), &Value::real);
    return numbers;
}

TensorId Step::tensor(std::string_view name) const {
    return attribute(name, Value::Kind::mapping).at("tensor").integer();
}

DType Step::element_type(std::string_view name, std::optional<DType> fallback) const {
    return fallback && integer(name, 0) == 0 ? *fallback : required_dtype(integer(name));
}

Dims Step::attribute_or_input(std::string_view name, size_t index, const Dims& fallback) const {
    return has_input(index) ? input_integers(index) : integers(name, fallback);
}

std::vector<TensorId> Step::emit_all(const Value& keys, std::vector<TensorId> inputs,
                                     const std::vector<OutputType>& types) {
    return graph_.add_node({call_.source}, keys, std::move(inputs), types);
}

TensorId Step::emit(const Value& keys, std::vector<TensorId> inputs, const std::vector<OutputType>& types) {
    return emit_all(keys, std::move(inputs), types).at(0);
}

std::vector<TensorId> Step::call_all(const std::string& type, std::vector<std::optional<TensorId>> inputs,
                                     std::vector<Value::Entry> attributes, size_t outputs) {
    for (auto& [name, value] : attributes) {
        value = value.is(Value::Kind::boolean) ? Value(value.integer()) : value;
    }
    Step inner(graph_, {call_.source, type, newest_opset, std::move(inputs), Value::mapping(std::move(attributes)),
                        std::vector<bool>(outputs, true), call_.has_input_values});
    std::vector<TensorId> made;
    for (const std::optional<TensorId>& output : inner.translate()) {
        made.push_back(output.value_or(0));
    }
    return made;
}

TensorId Step::call(const std::string& type, std::vector<std::optional<TensorId>> inputs,
                    std::vector<Value::Entry> attributes) {
    return call_all(type, std::move(inputs), std::move(attributes), 1)[0];
}

TensorId Step::cast(TensorId id, DType dtype) {
    return dtype_of(id) == dtype ? id : call("Cast", {id}, {{"to", onnx_type_of(dtype)}});
}

TensorId Step::reshaped(TensorId id, const Dims& shape) {
    return shape_of(id) == shape ? id : graph_.reshaped(id, shape);
}

TensorId Step::integer_list(const Dims& numbers) {
    const auto bytes = std::as_bytes(std::span(numbers));
    return graph_.add_constant("", DType::s64, {std::ssize(numbers)},
                               [items = Items(bytes.begin(), bytes.end())] { return items; });
}

void Step::set_output(size_t index, TensorId id) {
    if (wants(index)) {
        const DType dtype = dtype_of(id);
        outputs_[index] =
            is_quantized(dtype) ? graph_.retyped(id, {dtype == DType::qasymm8 ? DType::u8 : DType::s8}) : id;
    }
}

std::vector<std::optional<TensorId>> Step::translate() {
    const auto translation = onnx_translations().find(type());
    require(translation != onnx_translations().end(), "there is no operator {}", type());
    translation->second(*this);
    for (const auto& [name, value] : call_.attributes.entries()) {
        require(std::ranges::count(read_attributes_, name) > 0, "its attribute {} is not supported", name);
    }
    for (size_t index = 0; index < input_count(); ++index) {
        require(!has_input(index) || read_inputs_[index], "its input {} is not supported", index);
    }
    for (size_t index = 0; index < output_count(); ++index) {
        require(!wants(index) || outputs_[index].has_value(), "its output {} is not supported", index);
    }
    return outputs_;
}

}  // namespace aclbench

#include "op/schema.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace aclbench {
namespace {

std::vector<Dims> shapes_in_keys(const Operator& op, const Value& keys) {
    std::vector<Dims> shapes;
    for (const Key& key : op.keys) {
        const Value* value = keys.find(key.name);
        if (key.kind == KeyKind::shape) {
            shapes.push_back(value != nullptr ? value->integers() : shapes.back());
        } else if (key.kind == KeyKind::shapes) {
            require(!value->list().empty(), "{} needs at least one shape", op.name);
            std::ranges::transform(value->list(), std::back_inserter(shapes), &Value::integers);
        }
    }
    return shapes;
}

/// Axes refer to the first shape. A scalar has one.
int64_t rank_for_axes(const Operator& op, const Value& keys) {
    const std::vector<Dims> shapes = shapes_in_keys(op, keys);
    return shapes.empty() ? 1 : std::max<int64_t>(std::ssize(shapes.front()), 1);
}

/// An axis that is out of range stays as it is, for the rules to refuse.
int64_t counted_from_start(int64_t axis, int64_t rank) {
    return axis < 0 && axis >= -rank ? axis + rank : axis;
}

Dims first_axes(int64_t count) {
    Dims axes(count);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

void resolve_axes(const Key& key, int64_t rank, Value& keys) {
    Value& value = *keys.find(key.name);
    if (key.kind == KeyKind::axis) {
        const int64_t axis = counted_from_start(value.integer(), rank);
        const bool is_default =
            key.fallback.is(Value::Kind::integer) && counted_from_start(key.fallback.integer(), rank) == axis;
        value = is_default ? key.fallback : axis;
        return;
    }
    Dims axes = value.is_word("all") ? Dims{} : value.integers();
    for (int64_t& axis : axes) {
        axis = counted_from_start(axis, rank);
    }
    if (key.kind == KeyKind::axes) {
        std::sort(axes.begin(), axes.end());
    }
    value = axes;
    if (key.kind == KeyKind::axes && (axes.empty() || axes == first_axes(rank))) {
        keys.erase(key.name);
    }
}

/// Writes one number where all axes have the same.
void resolve_per_axis(const Key& key, int64_t rank, Value& keys) {
    Value::List& numbers = keys.find(key.name)->list();
    if (const int64_t count = std::ssize(numbers);
        count > 1 && count == rank - key.first_axis && std::ranges::count(numbers, numbers[0]) == count) {
        numbers.resize(1);
    }
}

void add_per_axis(const Key& key, const Value* given, const TensorDesc& input, Value& params) {
    const Value unused = key.fallback.is(Value::Kind::list) ? key.fallback.list().front()
                         : key.kind == KeyKind::reals       ? Value(1.0)
                                                            : Value(std::max<int64_t>(key.minimum, 0));
    const Value::List numbers = given != nullptr ? given->list() : Value::List{unused};
    const int64_t count = input.rank() - key.first_axis;
    require(numbers.size() == 1 || std::ssize(numbers) == count,
            "{} has {} numbers, but takes one, or one for each of {}'s {} {}axes", key.name, numbers.size(), input.name,
            count, key.first_axis > 0 ? "spatial " : "");
    for (int axis = 0; axis < max_rank - key.first_axis; ++axis) {
        params.set(parameter_name(key) + std::to_string(axis),
                   axis < count ? numbers[numbers.size() == 1 ? 0 : axis] : unused);
    }
}

void add_permutation(const std::string& name, const Dims& order, const TensorDesc& input, Value& params) {
    const std::string text = fmt::format("{} [{}]", name, join(order));
    require(std::ssize(order) == input.rank() || (order.empty() && input.is_scalar),
            "{} has {} axes, but {} has rank {}", text, order.size(), input.name, input.rank());
    for (const int64_t axis : order) {
        require(axis >= 0 && axis < input.rank(), "{} names axis {}, but {} has axes 0 to {}", text, axis, input.name,
                input.rank() - 1);
        require(std::count(order.begin(), order.end(), axis) == 1, "{} is no permutation: it repeats axis {}", text,
                axis);
    }
    // Axes past the rank stay in place, so a kernel written for rank 4 can read perm3 in any case.
    for (int axis = 0; axis < max_rank; ++axis) {
        params.set(name + std::to_string(axis), axis < std::ssize(order) ? order[axis] : axis);
    }
}

void require_axis(int64_t axis, const TensorDesc& tensor) {
    require(axis >= 0 && axis < tensor.rank(), "there is no axis {}: {} has rank {}", axis, tensor.name, tensor.rank());
}

void add_axis_flags(const Key& key, const Dims& axes, const TensorDesc& input, Value& params) {
    for (const int64_t axis : axes) {
        require_axis(axis, input);
        require(std::count(axes.begin(), axes.end(), axis) == 1, "{} [{}] repeats axis {}", key.name, join(axes), axis);
    }
    for (int axis = 0; axis < max_rank; ++axis) {
        params.set(parameter_name(key) + std::to_string(axis), std::count(axes.begin(), axes.end(), axis) > 0);
    }
}

void add_parameters_of(const Key& key, Problem& problem) {
    const Value* value = problem.keys.find(key.name);
    const TensorDesc& input = problem.tensors.front();
    const std::string& name = parameter_name(key);
    if (key.kind == KeyKind::axes) {
        return add_axis_flags(key, value != nullptr ? value->integers() : first_axes(input.rank()), input,
                              problem.params);
    }
    if (key.is_per_axis()) {
        return add_per_axis(key, value, input, problem.params);
    }
    if (value == nullptr || key.kind == KeyKind::shape) {
        return;
    }
    if (key.kind == KeyKind::permutation) {
        add_permutation(name, value->integers(), input, problem.params);
    } else if (key.kind == KeyKind::pair || key.kind == KeyKind::border) {
        for (const auto& [part, number] : value->entries()) {
            problem.params.set(fmt::format("{}_{}", name, part), number);
        }
    } else if (key.kind == KeyKind::axis) {
        problem.params.set(name, counted_from_start(value->integer(), input.rank()));
        require_axis(problem.integer(name), input);
    } else {
        problem.params.set(name, key.kind == KeyKind::shapes ? Value(value->list().size()) : *value);
    }
}

std::vector<TensorSpec> numbered_tensors(const Operator& op, const Value& keys) {
    constexpr size_t named_in_advance = 32;
    std::vector<TensorSpec> tensors;
    tensors.reserve(op.tensors.size());
    for (const TensorSpec& spec : op.tensors) {
        if (spec.one_for_each.empty()) {
            tensors.push_back(spec);
            continue;
        }
        const Value* shapes = keys.find(spec.one_for_each);
        for (size_t index = 0; index < (shapes != nullptr ? shapes->list().size() : named_in_advance); ++index) {
            tensors.emplace_back(spec).name += std::to_string(index);
        }
    }
    return tensors;
}

/// The input that a single word for `dtype` speaks of: the first whose type is free. Failing that, the first float.
size_t typed_input(const std::vector<TensorSpec>& tensors) {
    for (const bool takes_fixed : {false, true}) {
        for (size_t index = 0; index < tensors.size(); ++index) {
            const std::optional<DType>& fixed = tensors[index].fixed_type;
            if (!fixed || (takes_fixed && is_float(*fixed))) {
                return index;
            }
        }
    }
    return 0;
}

/// What the case key `dtype` says of a tensor, if anything. A word speaks of the first input.
std::optional<DType> given_type(const Value& dtype, const TensorSpec& tensor, bool is_first) {
    const Value* word = dtype.is(Value::Kind::text) && is_first ? &dtype : dtype.find(tensor.name);
    return word != nullptr ? parse_dtype(word->text()) : std::nullopt;
}

}  // namespace

std::vector<std::string> tensor_names(const Operator& op, const Value& keys) {
    std::vector<std::string> names;
    std::ranges::transform(numbered_tensors(op, keys), std::back_inserter(names), &TensorSpec::name);
    return names;
}

std::vector<std::string> output_names(const Operator& op) {
    std::vector<std::string> names;
    for (const TensorSpec& tensor : op.tensors) {
        if (tensor.role == Role::output) {
            names.push_back(tensor.name);
        }
    }
    return names;
}

std::vector<TensorSpec> present_tensors(const Operator& op, const Value& keys) {
    std::vector<TensorSpec> tensors = numbered_tensors(op, keys);
    std::erase_if(tensors, [&](const TensorSpec& tensor) {
        return !tensor.present_if.empty() && !keys.at(tensor.present_if).boolean();
    });
    for (TensorSpec& tensor : tensors) {
        if (!tensor.constant_if.empty() && keys.at(tensor.constant_if).boolean()) {
            tensor.role = Role::constant;
        }
    }
    return tensors;
}

const TensorSpec& spec_of(const Operator& op, const TensorDesc& tensor) {
    const auto found = std::ranges::find_if(op.tensors, [&](const TensorSpec& spec) {
        return spec.one_for_each.empty() ? tensor.name == spec.name : tensor.name.starts_with(spec.name);
    });
    require(found != op.tensors.end(), "{} has no tensor named {}", op.name, tensor.name);
    return *found;
}

DType usual_type(const TensorSpec& tensor, DType first, const Value& settings) {
    if (tensor.fixed_type) {
        return *tensor.fixed_type;
    }
    if (tensor.holds_indices()) {
        return DType::s64;
    }
    return tensor.usual_type != nullptr ? tensor.usual_type(first, settings) : first;
}

bool has_exact_output(const Operator& op, const Problem& problem, size_t output) {
    return op.reference.is_exact && op.reference.is_exact(problem, problem.output(output));
}

std::vector<Value> per_axis_values(const Problem& problem, const std::string& parameter, int64_t count) {
    std::vector<Value> values;
    values.reserve(count);
    for (int64_t axis = 0; axis < count; ++axis) {
        values.push_back(problem.params.at(parameter + std::to_string(axis)));
    }
    return values;
}

Dims usual_order(const TensorSpec& tensor, const Value& settings, size_t rank) {
    Dims order = first_axes(std::max<int64_t>(static_cast<int64_t>(rank), 1));
    if (tensor.follows_layout && rank > 2 && settings.at("layout").is_word("nhwc")) {
        std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    }
    return order;
}

void resolve_keys(const Operator& op, Value& keys) {
    for (const Key& key : op.keys) {
        const bool names_axes =
            key.kind == KeyKind::axis || key.kind == KeyKind::axes || key.kind == KeyKind::permutation;
        if (names_axes && keys.has(key.name)) {
            resolve_axes(key, rank_for_axes(op, keys), keys);
        } else if (key.is_per_axis() && keys.has(key.name) && keys.at(key.name).is(Value::Kind::list)) {
            resolve_per_axis(key, rank_for_axes(op, keys), keys);
        }
    }
    if (op.resolve) {
        op.resolve(keys);
    }
}

Value canonical_dtype(const Operator& op, const Value& keys, const Value& dtype) {
    if (!dtype.is(Value::Kind::mapping) && !op.user) {
        return dtype.is(Value::Kind::null) ? Value(dtype_name(DType::f32)) : dtype;
    }
    const std::vector<TensorSpec> tensors = present_tensors(op, keys);
    const TensorSpec& typed = tensors[typed_input(tensors)];
    DType first = given_type(dtype, typed, true).value_or(DType::f32);
    // Where every type is fixed, naming that type says the same as leaving the key out.
    first = first == typed.fixed_type ? DType::f32 : first;
    Value types = Value::mapping({{typed.name, dtype_name(typed.fixed_type.value_or(first))}});
    for (const TensorSpec& tensor : tensors) {
        if (const auto given = given_type(dtype, tensor, false); given && *given != usual_type(tensor, first, keys)) {
            types.set(tensor.name, dtype_name(*given));
        }
    }
    return types.entries().size() > 1 ? types : Value(dtype_name(first));
}

Problem describe(const Operator& op, const Value& keys, const Value& dtype) {
    Problem problem;
    problem.op = op.name;
    problem.keys = keys;
    const std::vector<TensorSpec> specs = present_tensors(op, keys);
    const TensorSpec& typed = specs[problem.typed_input = typed_input(specs)];
    const DType first = given_type(dtype, typed, true).value_or(DType::f32);
    require(!typed.fixed_type || first == DType::f32 || first == typed.fixed_type,
            "{} is not defined for {}; all its tensors have fixed types", op.name, dtype_name(first));
    const auto add_tensors = [&](const std::vector<Dims>& shapes, bool outputs) {
        size_t added = 0;
        for (const TensorSpec& spec : specs) {
            if ((spec.role == Role::output) == outputs) {
                const Dims& shape = shapes.at(std::min(added++, shapes.size() - 1));
                const DType type = given_type(dtype, spec, false).value_or(usual_type(spec, first, keys));
                problem.tensors.push_back(
                    TensorDesc::dense(spec.name, spec.role, type, shape, usual_order(spec, keys, shape.size())));
            }
        }
    };
    problem.tensors.reserve(specs.size());
    add_tensors(op.input_shapes ? op.input_shapes(keys) : shapes_in_keys(op, keys), false);
    for (const Key& key : op.keys) {
        add_parameters_of(key, problem);
    }
    if (op.add_parameters) {
        op.add_parameters(problem);
    }
    if (op.quantize) {
        problem.params.set("requant_multiplier", 0).set("requant_shift", 0);
    }
    std::vector<Dims> shapes =
        op.output_shapes ? op.output_shapes(problem) : std::vector<Dims>{problem.tensors[0].shape};
    if (!op.user && std::ranges::all_of(problem.tensors, &TensorDesc::is_scalar)) {
        std::replace(shapes.begin(), shapes.end(), Dims{1}, Dims{});
    }
    add_tensors(shapes, true);
    return problem;
}

std::string problem_title(const Operator& op, const Problem& problem) {
    if (op.title) {
        return op.title(problem);
    }
    std::vector<std::string> parts;
    for (const Key& key : op.keys) {
        const Value* value = problem.keys.find(key.name);
        if (value == nullptr || *value == key.fallback) {
            continue;
        }
        if (key.kind == KeyKind::shape) {
            parts.push_back(value->list().empty() ? "scalar" : format_shape(value->integers()));
        } else if (key.is_per_axis() && value->list().size() == 1) {
            parts.push_back(key.name + " " + value->list()[0].to_yaml());
        } else {
            parts.push_back(key.kind == KeyKind::choice ? value->text() : key.name + " " + value->to_yaml());
        }
    }
    return join(parts, " ");
}

}  // namespace aclbench

#include "user/load.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "base/text.h"
#include "user/data.h"
#include "user/edge_keys.h"
#include "user/reference_process.h"

namespace aclbench {
namespace {

using user::Definition;

struct LoadedOperator {
    Value description;
    const Operator* op;
};

std::recursive_mutex loading_mutex;
std::vector<LoadedOperator> loaded_operators;
bool is_in_worker = false;
Value reserved_names = Value::mapping();

bool has_operator_suffix(std::string_view path) {
    const std::string lower = lowercase(path);
    return lower.ends_with(".py") || lower.ends_with(".json");
}

/// Splits `ops.py:my_norm` into the path and the function's name, which may be empty.
std::pair<std::string, std::string> split_source(std::string_view text) {
    const size_t colon = has_operator_suffix(text) ? std::string_view::npos : text.rfind(':');
    std::string path(text.substr(0, colon));
    path.erase(path.find_last_not_of(':') + 1);  // pytest's `ops.py::name` is typed too.
    return {path, colon == std::string_view::npos ? "" : std::string(text.substr(colon + 1))};
}

std::string joined_source(const std::string& path, const std::string& function) {
    return function.empty() ? path : path + ":" + function;
}

std::shared_ptr<const UserOperator> user_part(const std::shared_ptr<const Definition>& definition) {
    const Value& description = definition->description();
    const auto text = [&](const char* field) { return description.at(field).text(); };
    UserOperator user{.path = text("path"),
                      .kind = text("kind"),
                      .source = joined_source(text("path"), text("function")),
                      .spelling = joined_source(text("shown_path"), text("function")),
                      .fingerprint = text("fingerprint"),
                      .signature = text("signature")};
    for (const Value& tensor : description.at("tensors").list()) {
        user.is_restricted.push_back(tensor.at("is_made").boolean() || !tensor.at("range").list().empty());
    }
    user.compute = [definition](const ReferenceJob& job, Values values) { user::compute(*definition, job, values); };
    user.restrict_inputs = [definition](const Problem& problem, uint64_t seed, const std::vector<std::byte*>& inputs) {
        user::restrict_inputs(*definition, problem, seed, inputs);
    };
    user.steps = [definition](const Problem& problem) { return definition->sizes(problem.keys).steps; };
    user.working_bytes = [definition](const Problem& problem) { return definition->sizes(problem.keys).working_bytes; };
    return std::make_shared<const UserOperator>(std::move(user));
}

Operator operator_from(const Value& description) {
    const auto definition = std::make_shared<const Definition>(description);
    const Value smallest = user::smallest_keys(*definition);
    // A worker is given whole problems, and should not start Python only to confirm their shapes.
    const bool trusts_shapes = is_in_worker && definition->asks_for_shapes();
    Operator op{.name = description.at("name").text(),
                .keys = definition->keys(),
                .tensors = definition->tensors(),
                .dtypes = {},
                .reference = {},
                .user = user_part(definition)};
    for (const Value& word : description.at("dtypes").list()) {
        op.dtypes.push_back(parse_dtype(word.text()).value_or(DType::f32));
    }
    op.reference.is_exact = [](const Problem&, const TensorDesc& output) { return user::is_integral(output.dtype); };
    op.input_shapes = [definition](const Value& keys) { return definition->sizes(keys).inputs; };
    op.add_parameters = [definition](Problem& problem) { problem.params = definition->parameters(problem.keys); };
    op.output_shapes = [definition, trusts_shapes](const Problem& problem) {
        const bool is_described = problem.tensors.size() == definition->tensors().size();
        std::vector<Dims> shapes;
        if (trusts_shapes && is_described) {
            std::ranges::transform(problem.outputs(), std::back_inserter(shapes), &TensorDesc::shape);
            return shapes;
        }
        shapes = definition->sizes(problem.keys).outputs;
        if (is_described) {
            std::replace(shapes.begin(), shapes.end(), Dims{}, Dims{1});  // A scalar's descriptor has one axis.
        }
        return shapes;
    };
    op.rules = [definition](const Problem& problem) {
        for (size_t index = 0; index < problem.input_count(); ++index) {
            const TensorDesc& input = problem.tensors[index];
            require(!definition->is_made(index) || !input.overlaps_itself(),
                    "{} overlaps itself, so it cannot hold the data that the operator makes for it", input.name);
        }
    };
    op.data_recipes = [definition](const Problem& problem, DType accumulator) {
        return user::data_recipes(*definition, problem, accumulator);
    };
    op.flops = [definition, trusts_shapes](const Problem& problem) {
        return trusts_shapes ? 0 : definition->sizes(problem.keys).flops;
    };
    op.generate = [definition, smallest, trusts_shapes](ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
        return trusts_shapes ? smallest : user::draw_keys(*definition, smallest, random, max_steps);
    };
    op.simplify = [definition, smallest](const Value& keys) { return user::smaller_keys(*definition, smallest, keys); };
    op.title = [definition](const Problem& problem) {
        std::vector<std::string> parts;
        for (const Key& key : definition->keys()) {
            if (const Value& value = problem.keys.at(key.name); key.is_extent || value != key.fallback) {
                parts.push_back(key.name + " " + value.to_yaml());
            }
        }
        return join(parts, " ");
    };
    return op;
}

/// Calls `make_inputs` to learn which inputs it supplies. All others get the usual data sets.
void note_made_inputs(Value& description) {
    Value::List& tensors = description.find("tensors")->list();
    if (description.has("sample") ||
        std::ranges::none_of(tensors, [](const Value& tensor) { return tensor.at("is_made").boolean(); })) {
        return;
    }
    const Definition definition(description);
    const Value keys = user::smallest_keys(definition);
    const std::vector<Dims> shapes = definition.sizes(keys).inputs;
    const Value made =
        ask_reference({definition.request("made", keys).set("shapes", Value::List(shapes.begin(), shapes.end()))});
    const Value::List& names = made.at("names").list();
    for (const Value& name : names) {
        if (std::ranges::none_of(tensors, [&](const Value& tensor) {
                return tensor.at("name") == name && tensor.at("is_made").boolean();
            })) {
            throw InputError(fmt::format("{}:{}: make_inputs gives '{}', which is no input that it can make",
                                         description.at("shown_path").text(), description.at("line").integer(),
                                         name.text()));
        }
    }
    for (Value& tensor : tensors) {
        tensor.set("is_made", std::ranges::count(names, tensor.at("name")) > 0);
    }
}

const Operator& load_source(const std::string& path, const std::string& function) {
    const std::lock_guard lock(loading_mutex);
    for (const LoadedOperator& known : loaded_operators) {
        if (known.description.at("path").is_word(path) && (known.description.at("asked_for").is_word(function) ||
                                                           known.description.at("function").is_word(function))) {
            return *known.op;
        }
    }
    if (is_in_worker) {
        throw OperatorNeeded{joined_source(path, function)};
    }
    const Value header =
        Value::mapping({{"task", "describe"}, {"path", path}, {"function", function}, {"reserved", reserved_names}});
    Value description = ask_reference({header}).set("asked_for", function);
    note_made_inputs(description);
    return define_operator(description);
}

}  // namespace

bool names_operator_file(std::string_view text) {
    return has_operator_suffix(split_source(text).first);
}

const Operator& load_operator(const std::string& text, const std::string& folder) {
    const auto [typed, function] = split_source(text);
    const std::filesystem::path path = std::filesystem::path(folder) / typed;
    if (std::error_code ignored; !is_regular_file(path, ignored)) {
        throw InputError(fmt::format("there is no file {}", path.string()));
    }
    return load_source(canonical(path), function);
}

std::vector<Value> operator_descriptions(size_t first) {
    const std::lock_guard lock(loading_mutex);
    std::vector<Value> descriptions;
    for (size_t index = first; index < loaded_operators.size(); ++index) {
        descriptions.push_back(loaded_operators[index].description);
    }
    return descriptions;
}

void take_operators_from_supervisor() {
    is_in_worker = true;
}

const Operator& define_operator(const Value& description) {
    const std::lock_guard lock(loading_mutex);
    const std::string& name = description.at("name").text();
    const auto namesake = std::ranges::find(loaded_operators, name, [](const auto& known) { return known.op->name; });
    // A copy of a file defines the same operator.
    if (namesake != loaded_operators.end() && !description.at("fingerprint").is_word(namesake->op->user->fingerprint)) {
        throw InputError(fmt::format("{} and {} both define an operator named {}; rename one",
                                     namesake->op->user->spelling, description.at("shown_path").text(), name));
    }
    const Operator* op =
        namesake != loaded_operators.end() ? namesake->op : &add_user_operator(operator_from(description));
    loaded_operators.push_back({description, op});
    return *op;
}

void reserve_names(const std::vector<std::string>& keys, const std::vector<std::string>& operators) {
    reserved_names.set("keys", Value::List(keys.begin(), keys.end()));
    reserved_names.set("operators", Value::List(operators.begin(), operators.end()));
}

}  // namespace aclbench

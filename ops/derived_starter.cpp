#include "ops/derived_starter.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "base/text.h"
#include "op/schema.h"
#include "op/shape_random.h"

namespace aclbench {
namespace {

using Sections = std::map<std::string, std::string>;

Sections sections_of(std::string_view formula) {
    Sections sections;
    std::istringstream lines{std::string(formula)};
    std::string name;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("--- ")) {
            name = line.substr(4);
        } else {
            sections[name] += (line.empty() || name == "accepts" || name == "limit" ? "" : "    ") + line + "\n";
        }
    }
    return sections;
}

/// A starter cannot take a word as an argument, so each choice that changes the answer is fixed to one word.
Value pinned_keys(const Operator& op, const std::string& accepts) {
    Value pins = Value::mapping();
    for (const Key& key : op.keys) {
        if (key.kind == KeyKind::choice && key.affects_values && !key.added_later) {
            pins.set(key.name, key.fallback.is(Value::Kind::text) ? key.fallback : key.words.front());
        }
    }
    std::istringstream words(accepts);
    for (std::string name, word; words >> name >> word;) {
        name.pop_back();
        pins.set(name, word == "true" || word == "false" ? Value(word == "true")
                       : std::isdigit(word[0]) != 0      ? Value(std::stoll(word))
                                                         : Value(word));
    }
    return pins;
}

/// Valid cases, the larger ones first.
std::vector<Problem> drawn_cases(const Operator& op, DType dtype, const Value& pins, int64_t max_steps, int64_t limit) {
    ShapeRandom random(1);
    std::vector<Problem> found;
    for (int attempt = 0; attempt < 400 && found.size() < 12; ++attempt) {
        const Value drawn = generate_keys(op, random, dtype, max_steps << attempt / 100);
        Value keys = Value::mapping();
        for (const Key& key : op.keys) {
            const Value& value = pins.has(key.name)                        ? pins.at(key.name)
                                 : drawn.has(key.name) && !key.added_later ? drawn.at(key.name)
                                                                           : key.fallback;
            if (!value.is(Value::Kind::null)) {
                keys.set(key.name, value);
            }
        }
        Problem problem;
        const Status status = verdict_of([&] {
            resolve_keys(op, keys);
            problem = describe(op, keys, dtype_name(dtype));
            require(validate_problem(op, problem));
        });
        if (status.ok() && !problem.has_empty_tensor() && std::ranges::count(found, keys, &Problem::keys) == 0 &&
            std::ranges::max(problem.inputs(), {}, &TensorDesc::count).count() <= limit) {
            found.push_back(std::move(problem));
        }
    }
    if (found.empty()) {
        throw InputError(fmt::format("no small case of {} was found to start from", op.name));
    }
    std::ranges::sort(found, std::greater(), &Problem::bytes);
    return found;
}

/// A user's name for a key or a tensor may be taken in C, in OpenCL C or in the starter.
std::string c_name(const std::string& name) {
    constexpr std::string_view taken =
        " auto bool break case char const constant continue default do double else enum extern float for global goto "
        "half if inline int kernel local long position private register restrict return short signed static struct "
        "switch task typedef uint union unsigned void volatile while ";
    return taken.find(" " + name + " ") != std::string_view::npos ? name + "_" : name;
}

/// A number that the kernel gets, or with `count` above 0 a numbered family such as `perm0` to `perm5`.
struct StarterParameter {
    std::string name;
    bool is_real = false;
    int count = 0;

    std::string type() const { return is_real ? "float" : "long"; }
};

std::vector<StarterParameter> parameters_of(const Operator& op, const Problem& problem) {
    std::vector<StarterParameter> parameters;
    for (const auto& [name, value] : problem.params.entries()) {
        const std::string stem = name.substr(0, name.size() - 1);
        const bool is_numbered = std::isdigit(name.back()) != 0 && std::ranges::count(op.keys, name, &Key::name) == 0;
        if (value.is(Value::Kind::text) || name.starts_with("requant_")) {
            continue;
        }
        if (!is_numbered || parameters.empty() || parameters.back().name != stem) {
            parameters.push_back({is_numbered ? stem : name, value.is(Value::Kind::real)});
        }
        parameters.back().count += is_numbered ? 1 : 0;
    }
    return parameters;
}

struct StarterTensor {
    std::string name;
    /// In C.
    std::string type;
    bool is_output;
};

/// The tensors that a case with the pinned keys can have.
std::vector<StarterTensor> tensors_of(const Operator& op, const Problem& problem, const Value& pins) {
    std::vector<StarterTensor> tensors;
    for (const TensorSpec& spec : op.tensors) {
        const TensorDesc* present = problem.find(spec.name);
        if (present != nullptr || !pins.has(spec.present_if)) {
            const DType dtype = present != nullptr ? present->dtype : usual_type(spec, problem.dtype(), problem.params);
            const std::string type = opencl_type(dtype == DType::f16 ? DType::u16 : dtype);
            tensors.push_back({spec.name,
                               type == "char"   ? "signed char"
                               : type[0] == 'u' ? "unsigned " + type.substr(1)
                                                : type,
                               spec.role == Role::output});
        }
    }
    return tensors;
}

/// "[src_shape0, ..., src_shape5, 1, 1]".
std::string eight_of(const std::string& stem, int count, int filler) {
    std::vector<std::string> items(8, std::to_string(filler));
    for (int index = 0; index < count; ++index) {
        items[index] = stem + std::to_string(index);
    }
    return "[" + join(items) + "]";
}

class StarterWriter {
public:
    StarterWriter(const Operator& op, std::string op_key, std::string_view formula)
        : op_(op),
          op_key_(std::move(op_key)),
          sections_(sections_of(formula)),
          dtype_(std::ranges::count(op.dtypes, DType::f32) > 0 ? DType::f32 : op.dtypes.front()),
          pins_(pinned_keys(op, section("accepts"))),
          limit_(std::stoll(section("limit", std::to_string(INT64_MAX)))),
          small_(drawn_cases(op, dtype_, pins_, 1500, limit_)),
          tensors_(tensors_of(op, small_.front(), pins_)),
          parameters_(parameters_of(op, small_.front())) {}

    std::string task() const {
        std::string text =
            "// The tensors and the parameters. A tensor that the case lacks is null.\ntypedef struct {\n";
        for (const StarterTensor& tensor : tensors_) {
            text += fmt::format("    {}* {};\n    Layout {}_layout;\n", pointee("GLOBAL", tensor), c_name(tensor.name),
                                c_name(tensor.name));
        }
        for (const StarterParameter& parameter : parameters_) {
            text += fmt::format("    {} {}{};\n", parameter.type(), c_name(parameter.name),
                                parameter.count > 0 ? "[8]" : "");
        }
        text += "} Task;\n";
        std::string calls;
        for (const StarterTensor& tensor : tensors_) {
            if (tensor.is_output) {
                text += fmt::format(
                    "\n// The element of {0} at these coordinates.\nstatic {1} {0}_element(const Task* task, "
                    "Coordinates at) {{\n{2}}}\n",
                    tensor.name, tensor.type,
                    section(tensor.name, fmt::format("    (void)task;\n    (void)at;\n    return 0;  // Compute it "
                                                     "here. AT({}, at) is an element of an input.\n",
                                                     c_name(tensors_[0].name))));
                calls += fmt::format(
                    "    if (position < COUNT({0})) {{\n        const Coordinates at = coordinates_of(position, "
                    "&task->{0}_layout);\n        AT({0}, at) = {1}_element(task, at);\n    }}\n",
                    c_name(tensor.name), tensor.name);
            }
        }
        return text + "\nstatic void compute(const Task* task, long position) {\n" + calls + "}\n";
    }

    std::string opencl_kernel() const {
        std::vector<std::string> declared;
        std::string body;
        for (const StarterTensor& tensor : tensors_) {
            const std::string name = c_name(tensor.name);
            declared.push_back(fmt::format("{1}* {0}, long {0}_offset, int {0}_rank, int8 {0}_shape, long8 {0}_stride",
                                           name, pointee("global", tensor)));
            body += fmt::format(
                "    task.{0} = {0} + {0}_offset;\n    task.{0}_layout = layout_of({0}_rank, {0}_shape, {0}_stride);\n",
                name);
        }
        for (const StarterParameter& parameter : parameters_) {
            const std::string name = c_name(parameter.name);
            declared.push_back(fmt::format("{}{} {}", parameter.type(), parameter.count > 0 ? "8" : "", name));
            body += parameter.count > 0 ? fmt::format("    vstore8({0}, 0, task.{0});\n", name)
                                        : fmt::format("    task.{0} = {0};\n", name);
        }
        return fmt::format(
            "\nkernel void my_{}(\n    {}) {{\n    Task task;\n{}    compute(&task, get_global_id(0));\n}}\n", op_.name,
            join(declared, ",\n    "), body);
    }

    std::string manifest() const {
        std::string text = fmt::format("entry: my_{}\naccepts: {}\n", op_.name, accepted().to_yaml());
        std::vector<std::string> limits;
        std::string items = "0";
        std::string arguments;
        for (const StarterTensor& tensor : tensors_) {
            if (tensor.is_output) {
                items = items == "0" ? tensor.name + "_count" : fmt::format("max({}, {}_count)", items, tensor.name);
            } else if (limit_ < INT64_MAX) {
                limits.push_back(fmt::format("{}_count <= {}", tensor.name, limit_));
            }
            arguments += fmt::format(
                "  - {0}\n  - long: {0}_offset\n  - int: {0}_rank\n  - int8: {1}\n  - long8: {2}\n", tensor.name,
                eight_of(tensor.name + "_shape", max_rank, 1), eight_of(tensor.name + "_stride", max_rank, 0));
        }
        for (const StarterParameter& parameter : parameters_) {
            arguments += parameter.count > 0 ? fmt::format("  - {}8: {}\n", parameter.type(),
                                                           eight_of(parameter.name, parameter.count, 0))
                                             : fmt::format("  - {}: {}\n", parameter.type(), parameter.name);
        }
        text += limits.empty() ? "" : fmt::format("require: [{}]  # This kernel is slow.\n", join(limits));
        return text + fmt::format("args:\n{}global: [\"{}\"]\n", arguments, items) +
               "local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.\ntune: {GROUP: "
               "[64, 16, 256]}\n";
    }

    std::string plugin() const {
        std::string tests = fmt::format("!aclbench_is_op(problem, \"{}\") || problem->in_place", op_.name);
        for (size_t index = 0; index < small_.front().input_count(); ++index) {
            if (const TensorDesc& input = small_.front().tensors[index]; index == small_.front().typed_input) {
                std::string word = dtype_name(input.dtype);
                std::ranges::transform(word, word.begin(), [](char letter) { return std::toupper(letter); });
                tests += fmt::format(" ||\n        aclbench_find_tensor(problem, \"{}\")->dtype != ACLBENCH_{}",
                                     input.name, word);
            }
        }
        for (const auto& [key, value] : pins_.entries()) {
            const std::string& name = parameter_name(*std::ranges::find(op_.keys, key, &Key::name));
            tests += value.is(Value::Kind::text)
                         ? fmt::format(" ||\n        !aclbench_is(problem, \"{}\", \"{}\")", name, value.text())
                         : fmt::format(" ||\n        aclbench_int(problem, \"{}\") != {}", name, value.integer());
        }
        std::string text = fmt::format(
            "\nstatic aclbench_status validate(const aclbench_problem* problem) {{\n    if ({}) {{\n        return "
            "\"takes only {} with {}\";\n    }}\n",
            tests, op_.name, accepted().to_yaml());
        std::string body;
        std::vector<std::string> ends;
        for (const StarterTensor& tensor : tensors_) {
            body += fmt::format(
                "    task.{0} = aclbench_data(pack, \"{1}\");\n    task.{0}_layout = layout_of(problem, \"{1}\");\n",
                c_name(tensor.name), tensor.name);
            if (tensor.is_output) {
                ends.push_back(fmt::format("position < task.{}_layout.count", c_name(tensor.name)));
            } else if (limit_ < INT64_MAX) {
                text += fmt::format(
                    "    if (layout_of(problem, \"{0}\").count > {1}) {{\n        return \"is too slow for over {1} "
                    "elements in {0}\";\n    }}\n",
                    tensor.name, limit_);
            }
        }
        for (const StarterParameter& parameter : parameters_) {
            for (int index = 0; index < std::max(parameter.count, 1); ++index) {
                const bool is_numbered = parameter.count > 0;
                body += fmt::format("    task.{}{} = aclbench_{}(problem, \"{}{}\");\n", c_name(parameter.name),
                                    is_numbered ? fmt::format("[{}]", index) : "", parameter.is_real ? "real" : "int",
                                    parameter.name, is_numbered ? std::to_string(index) : "");
            }
        }
        return text +
               "    return ACLBENCH_OK;\n}\n\nstatic aclbench_status run(void* handle, const aclbench_pack* pack, "
               "const aclbench_window* window) {\n"
               "    (void)handle;\n    (void)window;\n    const aclbench_problem* problem = pack->problem;\n    Task "
               "task = {0};\n" +
               body +
               fmt::format(
                   "    for (long position = 0; {}; ++position) {{\n        compute(&task, position);\n    }}\n    "
                   "return ACLBENCH_OK;\n}}\n",
                   join(ends, " || "));
    }

    std::string python() const {
        std::vector<std::string> accepts;
        const Value keys = accepted();
        for (const auto& [name, value] : keys.entries()) {
            accepts.push_back(fmt::format("\"{}\": {}", name,
                                          value.is(Value::Kind::boolean) ? (value.boolean() ? "True" : "False")
                                          : value.is(Value::Kind::text)  ? '"' + value.text() + '"'
                                                                         : value.to_yaml()));
        }
        std::vector<std::string> names;
        std::string zeros;
        for (const StarterTensor& tensor : tensors_) {
            names.push_back(tensor.name);
            zeros += tensor.is_output ? fmt::format("    {}[...] = 0  # Compute it here.\n", tensor.name) : "";
        }
        const std::string body = section("python", zeros);
        for (const StarterParameter& parameter : parameters_) {
            if (body == zeros ? parameter.count == 0 : body.find(parameter.name) != std::string::npos) {
                names.push_back(std::ssize(names) == std::ssize(tensors_) ? "*, " + parameter.name : parameter.name);
            }
        }
        return fmt::format("@ab.kernel(\"{}\", accepts={{{}}})\ndef my_kernel({}):\n{}", op_key_, join(accepts),
                           join(names), body);
    }

    std::string sweep() const {
        std::string text = "sweeps:\n";
        // The smallest case, and then the largest ones.
        for (size_t turn = 0; turn < std::min<size_t>(small_.size(), 4); ++turn) {
            text += sweep_line("edges", turn == 0 ? small_.back() : small_[turn - 1],
                               Value::mapping({{"padding", Value::List{"none", "edge"}}, {"time", false}}));
        }
        return text +
               sweep_line("timed",
                          drawn_cases(op_, dtype_, pins_, std::min<int64_t>(limit_, 100'000) * 4, limit_).front(),
                          Value::mapping());
    }

private:
    std::string section(const std::string& name, const std::string& fallback = "") const {
        return sections_.contains(name) ? sections_.at(name) : fallback;
    }

    static std::string pointee(const char* space, const StarterTensor& tensor) {
        return fmt::format("{} {}{}", space, tensor.is_output ? "" : "const ", tensor.type);
    }

    Value accepted() const {
        Value keys = pins_;
        keys.entries().insert(keys.entries().begin(), {"dtype", dtype_name(dtype_)});
        return keys;
    }

    std::string sweep_line(const char* name, const Problem& problem, const Value& more) const {
        Value keys = Value::mapping({{"name", name}, {"op", op_key_}, {"dtype", dtype_name(dtype_)}});
        for (const Key& key : op_.keys) {
            if (const Value* value = problem.keys.find(key.name); value != nullptr && *value != key.fallback) {
                keys.set(key.name, *value);
            }
        }
        std::ranges::copy(more.entries(), std::back_inserter(keys.entries()));
        return "  - " + keys.to_yaml() + "\n";
    }

    const Operator& op_;
    std::string op_key_;
    Sections sections_;
    DType dtype_;
    Value pins_;
    int64_t limit_;
    std::vector<Problem> small_;
    std::vector<StarterTensor> tensors_;
    std::vector<StarterParameter> parameters_;
};

}  // namespace

DerivedStarter derive_starter(const Operator& op, const std::string& op_key, std::string_view formula) {
    const StarterWriter writer(op, op_key, formula);
    return {writer.task(), writer.opencl_kernel(), writer.manifest(), writer.plugin(), writer.python(), writer.sweep()};
}

}  // namespace aclbench

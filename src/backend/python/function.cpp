#include "backend/python/function.h"

#include <algorithm>

#include "backend/python/python_kernel.h"
#include "base/json.h"
#include "base/text.h"
#include "op/schema.h"
#include "op/user_operator.h"
#include "sweep/keys.h"

namespace aclbench::python {
namespace {

void set_line(YamlNode& node, int line) {
    node.line = line;
    for (std::vector<YamlNode>* children : {&node.keys, &node.items}) {
        std::ranges::for_each(*children, [&](YamlNode& child) { set_line(child, line); });
    }
}

/// The decorator's arguments as a manifest would have them, all on the decorator's line.
YamlNode manifest_of(const Value& declared) {
    YamlNode root = parse_yaml(to_json(declared.at("terms")), declared.at("file").text()).front();
    set_line(root, static_cast<int>(declared.at("line").integer()));
    return root;
}

bool has_key(const Operator& op, const std::string& name) {
    return std::ranges::count(op.keys, name, &Key::name) > 0;
}

/// The key's value, with words such as `auto` resolved and a number for each axis. Null if the case lacks the key.
Value resolved_value(const Key& key, const Problem& problem) {
    if (key.is_per_axis()) {
        const TensorDesc& first = problem.tensors.front();
        return per_axis_values(problem, parameter_name(key), first.is_scalar ? 0 : first.rank() - key.first_axis);
    }
    const Value* given = problem.keys.find(key.name);
    const Value* parameter = problem.params.find(parameter_name(key));
    const bool is_number = key.kind == KeyKind::integer || key.kind == KeyKind::real;
    return parameter != nullptr && is_number ? *parameter : given != nullptr ? *given : Value();
}

}  // namespace

const Operator& Function::operator_of(const Value& declared, const Catalogue& catalogue) {
    return read_operator(*manifest_of(declared).find("op"), catalogue);
}

Function::Function(const Value& declared, const Operator& op)
    : name_(declared.at("name").text()),
      declared_(declared),
      terms_(manifest::read_terms(manifest_of(declared), op)),
      opt_ins_(terms_.claims.opt_ins()) {
    const expression::Variables variables(op);
    std::vector<std::string> known = tensor_names(op, {});
    std::ranges::transform(op.tensors, std::back_inserter(known), &TensorSpec::name);
    std::ranges::transform(op.keys, std::back_inserter(known), &Key::name);
    for (const Value::Entry& parameter : declared.at("parameters").entries()) {
        const std::string& name = parameter.first;
        const bool has_default = parameter.second.boolean();
        if (const expression::Term* term = variables.find(name); term != nullptr && !has_key(op, name)) {
            variables_.emplace_back(name, *term);
        } else if (!has_default && std::ranges::count(known, name) == 0) {
            std::vector<std::string> tensors;
            std::vector<std::string> keys;
            std::ranges::transform(op.tensors, std::back_inserter(tensors), &TensorSpec::name);
            std::ranges::transform(op.keys, std::back_inserter(keys), &Key::name);
            manifest_of(declared).fail(fmt::format("{} takes '{}', but {} has the tensors {} and the keys {}", name_,
                                                   name, op.name, join(tensors), keys.empty() ? "(none)" : join(keys)));
        }
    }
    ignores_quantization_ =
        !op.moves_data && opt_ins_.listed_dtypes.empty() && std::ranges::none_of(variables_, [](const auto& variable) {
            return variable.first.ends_with("_scale") || variable.first.ends_with("_scales");
        });
    if (declared.has("solves")) {
        // Other harnesses run a solution in its problem's own type. Further types run only where a case names them.
        opt_ins_.listed_dtypes = {dtype_name(op.dtypes.front())};
        opt_ins_.types = OptIns::everything().types;
    }
}

void Function::require_accepted(const Problem& problem, const DeviceInfo& device) const {
    require(validate_problem(op(), problem));
    require_opted_in(opt_ins_, op(), problem);
    terms_.claims.require_claimed(problem);
    for (const TensorDesc& tensor : problem.tensors) {
        if (const Value* reason = declared_.at("missing_types").find(dtype_name(tensor.dtype))) {
            throw Refusal(reason->text());
        }
        require(!ignores_quantization_ || !is_quantized(tensor.dtype),
                "it takes no scale of a quantized tensor, such as {}_scale", tensor.name);
        require_viewable(tensor);
        if (terms_.claims.only_unpadded()) {
            TensorDesc unpadded = tensor;
            unpadded.set_padding({});
            require(unpadded.strides == tensor.strides && unpadded.span == tensor.span && tensor.offset == 0,
                    "accepts only padding: none");
        }
    }
    const Value no_tuning = Value::mapping();
    const expression::Scope scope{problem, device, no_tuning};
    for (const expression::Expression& rule : terms_.rules) {
        require(rule.holds(scope), "requires {}", rule.text());
    }
}

Requirements Function::requirements(const Problem& problem, const DeviceInfo& device) const {
    Requirements needs;
    needs.alignment = declared_.at("alignment").integer();
    needs.liberties = terms_.liberties;
    if (terms_.overread_bytes) {
        const int64_t bytes = terms_.overread_bytes->integer({problem, device, Value::mapping()});
        require(bytes >= 0, "{} is {}, which is no number of bytes", terms_.overread_bytes->text(), bytes);
        needs.liberties.overread_bytes = bytes;
    }
    return needs;
}

Value Function::describe_call(const Problem& problem, const DeviceInfo& device) const {
    Value keys = Value::mapping();
    for (const Key& key : op().keys) {
        keys.set(key.name, resolved_value(key, problem));
    }
    Value variables = problem.params;
    const Value no_tuning = Value::mapping();
    const expression::Scope scope{problem, device, no_tuning};
    for (const auto& variable : variables_) {
        const std::string& name = variable.first;
        const TensorDesc* scaled = name.ends_with("_scales") ? problem.find(name.substr(0, name.rfind('_'))) : nullptr;
        if (scaled != nullptr) {
            variables.set(name, Value::List(scaled->quant.scales.begin(), scaled->quant.scales.end()));
        } else if (!problem.params.has(name)) {
            std::visit([&](const auto& value) { variables.set(name, value); }, variable.second.value(scope));
        }
    }
    Value::List tensor_groups;
    Value::List real_keys;
    for (const TensorSpec& tensor : op().tensors) {
        tensor_groups.insert(tensor_groups.end(), tensor.one_for_each.empty() ? 0 : 1, tensor.name);
    }
    for (const Key& key : op().keys) {
        real_keys.insert(real_keys.end(), key.kind == KeyKind::real ? 1 : 0, key.name);
    }
    const std::vector<std::string> names = tensor_names(op(), {});
    return Value::mapping({{"kernel", declared_.at("number")},
                           {"operator_file", op().user ? op().user->path : ""},
                           {"tensor_names", Value::List(names.begin(), names.end())},
                           {"tensor_groups", tensor_groups},
                           {"keys", keys},
                           {"real_keys", real_keys},
                           {"variables", variables},
                           {"threads", problem.threads}});
}

}  // namespace aclbench::python

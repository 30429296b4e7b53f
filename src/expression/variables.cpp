#include "expression/variables.h"

#include <algorithm>

#include "base/text.h"
#include "op/schema.h"
#include "op/shape_random.h"

namespace aclbench::expression {
namespace {

std::string scales_of(const TensorDesc& tensor) {
    std::vector<std::string> literals;
    for (size_t index = 0; index < std::max<size_t>(tensor.quant.scales.size(), 1); ++index) {
        literals.push_back(real_literal(tensor.quant.scale(static_cast<int64_t>(index))) + "f");
    }
    return join(literals, ",");
}

struct TensorInteger {
    const char* suffix;
    int64_t (*of)(const TensorDesc&);
};

constexpr TensorInteger tensor_integers[] = {
    {"_rank", [](const TensorDesc& t) -> int64_t { return t.rank(); }},
    {"_offset", [](const TensorDesc& t) { return t.offset; }},
    {"_count", [](const TensorDesc& t) { return t.count(); }},
    {"_span", [](const TensorDesc& t) { return t.span; }},
    {"_itemsize", [](const TensorDesc& t) { return t.item_bytes(); }},
    {"_block_items", [](const TensorDesc& t) { return t.items_in_block(); }},
    {"_dense", [](const TensorDesc& t) -> int64_t { return t.is_dense() ? 1 : 0; }},
    {"_zero_point", [](const TensorDesc& t) -> int64_t { return t.quant.zero_point; }},
    {"_padding_left", [](const TensorDesc& t) { return t.padding.left; }},
    {"_padding_right", [](const TensorDesc& t) { return t.padding.right; }},
    {"_padding_top", [](const TensorDesc& t) { return t.padding.top; }},
    {"_padding_bottom", [](const TensorDesc& t) { return t.padding.bottom; }},
};

}  // namespace

std::string real_literal(double number) {
    const auto narrow = static_cast<float>(number);
    const std::string digits = narrow == number ? fmt::format("{}", narrow) : fmt::format("{}", number);
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

Variables::Variables(const Operator& op) : tensor_names_(aclbench::tensor_names(op, {})) {
    add_parameters(op);
    for (const std::string& tensor : tensor_names_) {
        add_tensor(tensor);
    }
    add_device();
    define("dtype", {Type::text, [](const Scope& scope) { return dtype_name(scope.problem.dtype()); },
                     dtype_names(all_dtypes())});
    define("in_place", {Type::integer, [](const Scope& scope) -> int64_t { return scope.problem.in_place() ? 1 : 0; }});
}

void Variables::add_parameters(const Operator& op) {
    const Problem sample = sample_problem(op);
    for (const Value::Entry& entry : sample.params.entries()) {
        const std::string name = entry.first;
        if (entry.second.is(Value::Kind::real)) {
            define(name, {Type::real, [name](const Scope& scope) { return scope.problem.params.at(name).real(); }});
        } else if (entry.second.is(Value::Kind::text)) {
            const auto key = std::ranges::find(op.keys, name, &Key::name);
            define(name, {Type::text, [name](const Scope& scope) { return scope.problem.params.at(name).text(); },
                          key != op.keys.end() ? key->words : std::vector<std::string>()});
        } else {
            define(name, {Type::integer, [name](const Scope& scope) { return scope.problem.integer(name); }});
        }
        if (name.ends_with('0') && !entry.second.is(Value::Kind::real)) {
            const std::string stem = name.substr(0, name.size() - 1);
            families_[stem] = [stem](const Scope& scope, int64_t index) {
                const Value* member = scope.problem.params.find(stem + std::to_string(index));
                require(member != nullptr, "there is no {}[{}]", stem, index);
                return member->integer();
            };
        }
    }
}

void Variables::add_tensor(const std::string& tensor) {
    for (const TensorInteger& property : tensor_integers) {
        define(tensor + property.suffix, {Type::integer, [tensor, of = property.of](const Scope& scope) {
                                              const TensorDesc* desc = scope.problem.find(tensor);
                                              return desc != nullptr ? of(*desc) : 0;
                                          }});
    }
    define(tensor + "_scale", {Type::real, [tensor](const Scope& scope) {
                                   const TensorDesc* desc = scope.problem.find(tensor);
                                   return desc != nullptr ? double{desc->quant.scale()} : 0.0;
                               }});
    define(tensor + "_scales", {Type::text, [tensor](const Scope& scope) {
                                    const TensorDesc* desc = scope.problem.find(tensor);
                                    return desc != nullptr ? scales_of(*desc) : "0";
                                }});
    // A parameter that is given a null buffer still needs a type, so an absent tensor has the case's.
    define(tensor + "_ctype", {Type::text, [tensor](const Scope& scope) {
                                   const TensorDesc* desc = scope.problem.find(tensor);
                                   const DType dtype = desc != nullptr ? desc->dtype : scope.problem.dtype();
                                   return scope.device.api == DeviceApi::cuda ? cuda_type(dtype) : opencl_type(dtype);
                               }});

    define(tensor + "_dtype", {Type::text,
                               [tensor](const Scope& scope) {
                                   const TensorDesc* desc = scope.problem.find(tensor);
                                   return dtype_name(desc != nullptr ? desc->dtype : scope.problem.dtype());
                               },
                               dtype_names(all_dtypes())});
    define(tensor + "_format", {Type::text, [tensor](const Scope& scope) {
                                    const TensorDesc* desc = scope.problem.find(tensor);
                                    return desc != nullptr ? desc->format_tag() : "";
                                }});

    using AxisNumber = int64_t (*)(const TensorDesc&, int64_t axis);
    const auto add_axes = [&](const std::string& stem, AxisNumber number, int64_t past_the_rank) {
        const Family family = [tensor, number, past_the_rank](const Scope& scope, int64_t index) -> int64_t {
            const TensorDesc* desc = scope.problem.find(tensor);
            if (desc == nullptr) {
                return 0;
            }
            const int64_t axis = index < 0 ? index + desc->rank() : index;
            return axis >= 0 && axis < desc->rank() ? number(*desc, axis) : past_the_rank;
        };
        families_[stem] = family;
        for (int axis = 0; axis < max_rank; ++axis) {
            define(stem + std::to_string(axis),
                   {Type::integer, [family, axis](const Scope& scope) { return family(scope, axis); }});
        }
    };
    add_axes(
        tensor + "_shape", [](const TensorDesc& t, int64_t axis) { return t.shape[axis]; }, 1);
    add_axes(
        tensor + "_stride", [](const TensorDesc& t, int64_t axis) { return t.strides[axis]; }, 0);
    add_axes(
        tensor + "_block", [](const TensorDesc& t, int64_t axis) { return t.block_length(axis); }, 1);
    add_axes(
        tensor + "_blocks", [](const TensorDesc& t, int64_t axis) { return t.outer_shape()[axis]; }, 1);
}

void Variables::add_device() {
    const auto add = [&](const char* name, int64_t DeviceInfo::*limit) {
        define(name, {Type::integer, [limit](const Scope& scope) { return scope.device.*limit; }});
    };
    add("device_compute_units", &DeviceInfo::compute_units);
    add("device_max_work_group_size", &DeviceInfo::max_work_group_size);
    add("device_local_memory", &DeviceInfo::local_memory_bytes);
    define("device_image_pitch_alignment", {Type::integer, [](const Scope& scope) {
                                                return std::max<int64_t>(scope.device.image_pitch_alignment_pixels, 1);
                                            }});
    define("device_has_fp16", {Type::integer, [](const Scope& scope) -> int64_t {
                                   return scope.device.api == DeviceApi::cuda ||
                                                  scope.device.extensions.find("cl_khr_fp16") != std::string::npos
                                              ? 1
                                              : 0;
                               }});
    add("device_compute_capability", &DeviceInfo::compute_capability);
}

const Term* Variables::find(const std::string& name) const {
    const auto found = terms_.find(name);
    return found != terms_.end() ? &found->second : nullptr;
}

const Family* Variables::find_family(const std::string& name) const {
    const auto found = families_.find(name);
    return found != families_.end() ? &found->second : nullptr;
}

std::string Variables::advice_on(const std::string& name) const {
    std::vector<std::string> all;
    std::vector<std::string> brief;
    const std::string first_prefix = tensor_names_.empty() ? "" : tensor_names_.front() + "_";
    for (const auto& [known, term] : terms_) {
        if (std::ranges::count(term.words, name) > 0) {
            return fmt::format("a word goes in quotes: {} == '{}'", known, name);
        }
        all.push_back(known);
        const auto owns = [&known = known](const std::string& tensor) { return known.starts_with(tensor + "_"); };
        if (known.starts_with(first_prefix) || std::ranges::none_of(tensor_names_, owns)) {
            brief.push_back(known);
        }
    }
    if (find("has_" + name) != nullptr) {
        return fmt::format("did you mean 'has_{}'?", name);
    }
    if (find(name + "_h") != nullptr) {
        return fmt::format("write {0}_h or {0}_w", name);
    }
    if (std::ranges::any_of(all_dtypes(), [&](DType dtype) { return opencl_type(dtype) == name; })) {
        return fmt::format("a macro whose value is a word is written {{text: {}}}", name);
    }
    if (name.size() > 2 && (name.starts_with("ne") || name.starts_with("nb")) &&
        name.find_first_not_of("0123456789", 2) == std::string::npos) {
        return fmt::format(
            "for a tensor T, ggml's ne0 is T_shape[-1], ne1 is T_shape[-2], and nb1 is T_stride[-2] * T_itemsize; "
            "the tensors are {}",
            join(tensor_names_));
    }
    const std::string nearest = suggestion(name, all);
    return nearest.ends_with('?') ? nearest
                                  : fmt::format("the variables are {}{}", join(brief),
                                                tensor_names_.empty() ? "" : ", and the same for each other tensor");
}

}  // namespace aclbench::expression

#include "backend/manifest/arguments.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/arithmetic.h"
#include "base/text.h"
#include "device/accelerator/launch_limits.h"
#include "op/schema.h"
#include "yaml/scalars.h"

namespace aclbench::manifest {
namespace {

using MakeArgument = std::function<Argument(const Scope&)>;

constexpr std::array scalar_types{DType::s32, DType::u32, DType::s64, DType::u64, DType::f32, DType::f16,
                                  DType::f64, DType::s16, DType::u16, DType::s8,  DType::u8};

struct ValueType {
    DType element;
    size_t lanes;
};

/// What host code and CUDA call the types.
constexpr std::pair<std::string_view, DType> c_types[] = {{"int8_t", DType::s8},
                                                          {"uint8_t", DType::u8},
                                                          {"int16_t", DType::s16},
                                                          {"uint16_t", DType::u16},
                                                          {"int32_t", DType::s32},
                                                          {"uint32_t", DType::u32},
                                                          {"int64_t", DType::s64},
                                                          {"uint64_t", DType::u64},
                                                          {"unsigned", DType::u32},
                                                          {"unsigned int", DType::u32},
                                                          {"unsigned long", DType::u64},
                                                          {"long long", DType::s64},
                                                          {"unsigned long long", DType::u64},
                                                          {"size_t", DType::u64},
                                                          {"ptrdiff_t", DType::s64}};

std::optional<ValueType> value_type_named(std::string_view name) {
    for (const auto& [c_name, element] : c_types) {
        if (name == c_name) {
            return ValueType{element, 1};
        }
    }
    name.remove_prefix(name.starts_with("cl_") ? 3 : 0);
    if (name == "bool") {
        return ValueType{DType::boolean, 1};
    }
    for (const DType element : scalar_types) {
        for (const size_t lanes : {1, 2, 3, 4, 8, 16}) {
            if (name == opencl_type(element) + (lanes > 1 ? std::to_string(lanes) : "")) {
                return ValueType{element, lanes};
            }
        }
    }
    return std::nullopt;
}

void store_lane(const Expression& lane, const Scope& scope, DType element, std::byte* stored) {
    const double number = lane.real(scope);
    const bool fits = element == DType::s64 || (number >= lowest_value(element) && number <= highest_value(element));
    require(fits, "{} is {}, which does not fit the type {}", lane.text(), lane.spelled(scope),
            element == DType::boolean ? "bool" : opencl_type(element));
    if (element == DType::s64 || element == DType::u64) {  // A double would lose their last bits.
        const int64_t whole = lane.integer(scope);
        std::memcpy(stored, &whole, sizeof whole);
    } else {
        encode(element, &number, 1, stored);
    }
}

MakeArgument value_argument(const YamlNode& key, const YamlNode& node, ValueType type, const Variables& variables) {
    std::vector<Expression> lanes;
    for (const YamlNode& item : flat_items(node)) {
        lanes.emplace_back(item, variables, is_float(type.element) ? Expression::Use::real : Expression::Use::integer);
    }
    if (lanes.size() != type.lanes) {
        key.fail(fmt::format("{} takes {}, but is given {}", key.text,
                             plural(static_cast<int64_t>(type.lanes), "value"), lanes.size()));
    }
    return [lanes, type](const Scope& scope) {
        const auto lane_bytes = static_cast<size_t>(item_size(type.element));
        // In OpenCL, three lanes take the room of four.
        const bool is_padded = type.lanes == 3 && scope.device.api == DeviceApi::opencl;
        ValueArgument argument{std::vector<std::byte>(lane_bytes * (is_padded ? 4 : type.lanes))};
        for (size_t lane = 0; lane < lanes.size(); ++lane) {
            store_lane(lanes[lane], scope, type.element, &argument.bytes[lane * lane_bytes]);
        }
        return argument;
    };
}

MakeArgument buffer_argument(const YamlNode& name, const ArgumentContext& context, bool at_first_element = false) {
    const Variables& variables = context.variables;
    std::vector<std::string> known = variables.tensor_names();
    if (std::ranges::count(known, name.text) > 0) {
        return [tensor = name.text, at_first_element](const Scope& scope) {
            const int index = scope.problem.index_of(tensor);
            return TensorArgument{index, at_first_element, index < 0 ? 0 : scope.problem.tensors[index].buffer_bytes()};
        };
    }
    if (name.text == "workspace") {
        if (!context.has_workspace) {
            name.fail("the workspace is passed, but no key 'workspace' gives its size in bytes");
        }
        return [](const Scope&) { return WorkspaceArgument{}; };
    }
    known.emplace_back("workspace");
    const bool looks_like_value = variables.find(name.text) != nullptr || name.text.find_first_of("0123456789") == 0 ||
                                  name.text.find_first_of(" +-*/(") != std::string::npos;
    name.fail(name.text.find(':') != std::string::npos ? "write 'type: value', with a colon and a space"
              : looks_like_value
                  ? fmt::format("{} is no tensor; a value needs its type, as in {{int: {}}}", name.shown(), name.text)
                  : fmt::format("there is no tensor {}; {}", name.shown(), suggestion(name.text, known)));
}

MakeArgument image_argument(const YamlNode& node, const Variables& variables) {
    node.expect_keys({"image", "width", "height", "pitch", "when"}, "an image");
    const std::string tensor = read_word(*node.find("image"), "image", variables.tensor_names());
    const auto size = [&](const char* key) {
        const YamlNode* given = node.find(key);
        if (given == nullptr) {
            node.fail(fmt::format("an image needs its {}, in pixels", key));
        }
        return Expression(*given, variables, Expression::Use::integer);
    };
    const auto pitch = node.find("pitch") != nullptr ? std::optional(size("pitch")) : std::nullopt;
    return [tensor, width = size("width"), height = size("height"), pitch](const Scope& scope) {
        const TensorDesc* desc = scope.problem.find(tensor);
        require(desc != nullptr, "there is no {} to lay an image over", tensor);
        ImageArgument image{scope.problem.index_of(tensor), width.integer(scope), height.integer(scope)};
        image.pitch_bytes = pitch ? pitch->integer(scope) : checked_mul(image.width, 4 * desc->item_bytes());
        if (scope.device.has_image_from_buffer) {
            require_image_fits(image, *desc, scope.device);
        }
        return image;
    };
}

MakeArgument keyed_argument(const YamlNode& node, const ArgumentContext& context) {
    const Variables& variables = context.variables;
    const bool is_cuda = context.api == DeviceApi::cuda;
    if (node.find("image") != nullptr && !is_cuda) {
        return image_argument(node, variables);
    }
    if (node.keys.size() != (node.find("when") != nullptr ? 2 : 1)) {
        node.fail(
            fmt::format("an argument is one 'type: value' and perhaps a 'when', so start each with its own '-'; {}",
                        quoting_advice));
    }
    const size_t index = node.keys.front().text == "when" ? 1 : 0;
    const YamlNode& key = node.keys[index];
    const YamlNode& value = node.items[index];
    if (const auto type = value_type_named(key.text)) {
        return value_argument(key, value, *type, variables);
    }
    if (key.text == "pointer") {
        if (!is_cuda) {
            key.fail("OpenCL cannot pass an address within a buffer; pass the tensor, and its offset as a value");
        }
        return value.is(YamlNode::Kind::null) ? [](const Scope&) { return TensorArgument{}; }
                                              : buffer_argument(value, context, true);
    }
    if (key.text == "local") {
        if (is_cuda) {
            key.fail("in CUDA, shared memory is no argument; give its bytes under the key 'shared'");
        }
        return [bytes = Expression(value, variables, Expression::Use::integer)](const Scope& scope) {
            return LocalArgument{bytes.integer(scope)};
        };
    }
    if (key.text == "tensor" || key.text == "buffer") {
        return buffer_argument(value, context);
    }
    if (value.is(YamlNode::Kind::null)) {  // {bias, when: has_bias}
        return buffer_argument(key, context);
    }
    std::vector<std::string> known{"tensor", is_cuda ? "pointer" : "local", is_cuda ? "bool" : "image"};
    std::ranges::transform(scalar_types, std::back_inserter(known), opencl_type);
    key.fail(fmt::format("an argument cannot be of type {}; {}", key.shown(), suggestion(key.text, known)));
}

}  // namespace

Condition::Condition(const YamlNode& owner, const Variables& variables) {
    if (const YamlNode* when = owner.find("when")) {
        when_.emplace(*when, variables, Expression::Use::condition);
    }
}

ArgumentRule read_argument(const YamlNode& node, const ArgumentContext& context) {
    if (node.is(YamlNode::Kind::null)) {
        node.fail("this argument is empty; give a tensor's name, or a type and a value such as {int: 1}");
    }
    const auto typed =
        std::ranges::find_if(node.keys, [](const YamlNode& key) { return value_type_named(key.text).has_value(); });
    return {node.location(), Condition(node, context.variables),
            node.is(YamlNode::Kind::mapping) ? keyed_argument(node, context) : buffer_argument(node, context),
            typed != node.keys.end() ? typed->text : ""};
}

void ArgumentRule::expect_suits(const std::string& parameter) const {
    const std::optional<ValueType> given = value_type_named(type);
    const std::optional<ValueType> declared = value_type_named(parameter.substr(0, parameter.rfind(' ')));
    if (given && declared &&
        (is_float(given->element) != is_float(declared->element) ||
         item_size(given->element) != item_size(declared->element))) {
        throw InputError(fmt::format("{}: the parameter '{}' is given a value of type {}", location, parameter, type));
    }
}

}  // namespace aclbench::manifest

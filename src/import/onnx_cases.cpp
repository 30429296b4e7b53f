// Which cases do the work of each type of ONNX node.

#include <set>

#include "base/arithmetic.h"
#include "import/onnx_step.h"
#include "import/onnx_types.h"

namespace aclbench {
namespace {

using Cases = std::vector<Value>;

/// A scalar is a tensor of one element.
Dims with_rank(const Dims& shape) {
    return shape.empty() ? Dims{1} : shape;
}

Value start_case(const OnnxStep& step, const char* op) {
    const std::optional<DType> dtype = dtype_of_onnx(step.input(0).type);
    step.shape(0);  // Unknown shapes are the likelier cause of an unknown type.
    require(dtype.has_value(), "sweeps have no such element type");
    const bool quantized = step.node.type.starts_with("QLinear") || step.node.type.ends_with("Integer");
    return Value::mapping({{"op", op},
                           {"dtype", !quantized            ? dtype_name(*dtype)
                                     : *dtype == DType::u8 ? "qasymm8"
                                                           : "qasymm8_signed"}});
}

Value shaped_case(const OnnxStep& step, const char* op, const char* key, const Value& value) {
    return start_case(step, op).set("shape", with_rank(step.shape(0))).set(key, value);
}

/// A signal of one axis is an image of one row.
Value window_case(const OnnxStep& step, const char* op, const Dims& kernel) {
    Dims shape = step.shape(0);
    require(shape.size() == 3 || shape.size() == 4, "its window has {} axes, not 1 or 2", std::ssize(shape) - 2);
    const size_t axes = shape.size() - 2;
    const auto pair = [&](const char* name, const Dims& given) {
        require(given.size() == axes, "its {} has {} numbers for {} axes", name, given.size(), axes);
        return Value::mapping({{"h", axes == 2 ? given[0] : 1}, {"w", given.back()}});
    };
    shape.insert(shape.begin() + 2, 2 - axes, 1);
    Value keys = start_case(step, op).set("shape", shape).set("kernel", pair("kernel", kernel));
    keys.set("stride", pair("strides", step.integers("strides", Dims(axes, 1))));
    keys.set("dilation", pair("dilations", step.integers("dilations", Dims(axes, 1))));
    if (const std::string automatic = step.text("auto_pad", "NOTSET"); automatic != "NOTSET" && !automatic.empty()) {
        return keys.set("pad", automatic);
    }
    const Dims pads = step.integers("pads", Dims(2 * axes, 0));
    require(pads.size() == 2 * axes, "it has {} pads for {} axes", pads.size(), axes);
    return keys.set("pad", Value::mapping({{"top", axes == 2 ? pads[0] : 0},
                                           {"left", pads[axes - 1]},
                                           {"bottom", axes == 2 ? pads[2] : 0},
                                           {"right", pads.back()}}));
}

Cases convolution_cases(const OnnxStep& step) {
    const bool quantized = step.node.type == "QLinearConv";
    const Dims& filters = step.shape(quantized ? 3 : 1);
    require(filters.size() == step.shape(0).size() && filters.size() > 2, "its weights do not suit its input");
    Value keys = window_case(step, "conv2d", {filters.begin() + 2, filters.end()});
    const int64_t group = step.integer("group", 1);
    require(checked_mul(filters[1], group) == step.shape(0)[1], "its weights do not suit its input");
    keys.set("out_channels", filters[0]).set("group", group);
    keys.set("bias", step.node.type != "ConvInteger" && step.has_input(quantized ? 8 : 2));
    return {keys.set("per_channel", quantized && element_count(step.shape(4)) > 1)};
}

Cases pooling_cases(const OnnxStep& step) {
    const bool is_max = step.node.type.ends_with("MaxPool");
    const Dims& shape = step.shape(0);
    require(shape.size() > 2, "its input has no axis to pool");
    const Dims kernel =
        step.node.type.starts_with("Global") ? Dims(shape.begin() + 2, shape.end()) : step.integers("kernel_shape", {});
    Value keys = window_case(step, "pool2d", kernel).set("mode", is_max ? "max" : "avg");
    keys.set("ceil_mode", step.integer("ceil_mode", 0) != 0);
    return {keys.set("count_include_pad", step.integer("count_include_pad", 0) != 0)};
}

Dims broadcast_of(Dims a, Dims b) {
    a.insert(a.begin(), std::max(a.size(), b.size()) - a.size(), 1);
    b.insert(b.begin(), a.size() - b.size(), 1);
    std::transform(a.begin(), a.end(), b.begin(), a.begin(), [](int64_t x, int64_t y) { return x == 1 ? y : x; });
    return a;
}

Cases gemm_cases(const OnnxStep& step) {
    const Dims& a = step.shape(0);
    const Dims& b = step.shape(1);
    const bool transpose_a = step.integer("transA", 0) != 0;
    const bool transpose_b = step.integer("transB", 0) != 0;
    require(a.size() == 2 && b.size() == 2 && a[transpose_a ? 0 : 1] == b[transpose_b ? 1 : 0],
            "its inputs are not matrices that can be multiplied");
    const Dims result{a[transpose_a ? 1 : 0], b[transpose_b ? 0 : 1]};
    Cases cases{start_case(step, "matmul").set("m", result[0]).set("n", result[1]).set("k", a[transpose_a ? 0 : 1])};
    cases[0].set("transpose_a", transpose_a).set("transpose_b", transpose_b).set("constant_b", step.input(1).constant);
    const auto add_binary = [&](const char* function, const Dims& left, const Dims& right) {
        cases.push_back(start_case(step, "binary").set("fn", function).set("shape", left).set("shape_b", right));
    };
    const bool scales = step.real("alpha", 1) != 1;
    if (scales) {
        add_binary("mul", result, {1});
    }
    if (step.has_input(2) && step.real("beta", 1) != 0) {
        const Dims addend = with_rank(step.shape(2));
        if (step.real("beta", 1) != 1 && !step.input(2).constant) {
            add_binary("mul", addend, {1});
        }
        if (!scales && addend.back() == result[1] && element_count(addend) == result[1]) {
            cases[0].set("bias", true);
        } else {
            add_binary("add", result, addend);
        }
    }
    return cases;
}

Cases matmul_cases(const OnnxStep& step) {
    const size_t second = step.node.type == "QLinearMatMul" ? 3 : 1;
    Dims a = step.shape(0);
    Dims b = step.shape(second);
    a.insert(a.begin(), a.size() == 1 ? 1 : 0, 1);
    b.insert(b.end(), b.size() == 1 ? 1 : 0, 1);
    require(!a.empty() && !b.empty() && a.back() == b.end()[-2], "its inputs are not matrices that can be multiplied");
    const Dims outer_b(b.begin(), b.end() - 2);
    const int64_t batch = element_count(broadcast_of({a.begin(), a.end() - 2}, outer_b));
    // With one b for the whole batch, the rows of all the a's are one matrix.
    const bool shared = element_count(outer_b) == 1;
    Value keys = start_case(step, "matmul").set("m", checked_mul(a.end()[-2], shared ? batch : 1));
    keys.set("n", b.back()).set("k", a.back()).set("batch", shared ? 1 : batch);
    return {keys.set("constant_b", step.input(second).constant)};
}

/// Sum, Min and Max take any number of inputs.
Cases binary_cases(const OnnxStep& step, const std::string& function) {
    require(step.inputs.size() > 1, "it computes nothing");
    Cases cases;
    Dims shape = with_rank(step.shape(0));
    for (size_t input = 1; input < step.inputs.size(); ++input) {
        Dims other = with_rank(step.shape(input));
        if (step.opset < 7 && step.node.attributes.has("axis")) {  // It says where b's axes start among a's.
            other.resize(std::max(other.size(), shape.size() - step.axis(step.integer("axis", 0))), 1);
        }
        cases.push_back(start_case(step, "binary").set("fn", function).set("shape", shape).set("shape_b", other));
        shape = broadcast_of(shape, other);
    }
    return cases;
}

Cases activation_cases(const OnnxStep& step, const std::string& function) {
    require(step.text("approximate", "none") == "none", "gelu is the exact function, not its tanh approximation");
    Value keys = shaped_case(step, "activation", "fn", function);
    if (function == "leaky_relu") {
        // The attribute is a float, whose shortest digits are what its author typed.
        keys.set("alpha", fmt::format("{}", static_cast<float>(step.real("alpha", 0.01))));
    }
    return {keys};
}

Cases clip_cases(const OnnxStep& step) {
    const auto bound = [&](const char* name, size_t input, double none) {
        require(!step.has_input(input) || step.values(input).size() == 1, "its bounds are not numbers");
        return step.has_input(input) ? step.values(input)[0] : step.real(name, none);
    };
    const double high = bound("max", 2, INFINITY);
    require(bound("min", 1, -INFINITY) == 0 && (high == 6 || high >= highest_value(DType::f32)),
            "its bounds are not those of relu or relu6");
    return activation_cases(step, high == 6 ? "relu6" : "relu");
}

Cases softmax_cases(const OnnxStep& step) {
    Value keys = shaped_case(step, "softmax", "log", step.node.type == "LogSoftmax");
    const int64_t axis = step.axis(step.integer("axis", step.opset < 13 ? 1 : -1));
    if (step.opset < 13) {  // Until then, every axis from `axis` on was one.
        Dims shape(step.shape(0).begin(), step.shape(0).begin() + axis);
        shape.push_back(element_count({step.shape(0).begin() + axis, step.shape(0).end()}));
        keys.set("shape", shape);
    }
    return {keys.set("axis", axis)};
}

Cases reduction_cases(const OnnxStep& step, const std::string& function) {
    const Dims axes = step.reduced_axes();
    require(!axes.empty(), "it computes nothing");
    return {shaped_case(step, "reduce", "fn", function)
                .set("axes", axes)
                .set("keepdims", step.integer("keepdims", 1) != 0)};
}

Cases concatenation_cases(const OnnxStep& step) {
    Value::List shapes;
    for (size_t input = 0; input < step.inputs.size(); ++input) {
        if (element_count(step.shape(input)) != 0) {  // A decoder's cache starts empty.
            shapes.emplace_back(step.shape(input));
        }
    }
    return {start_case(step, "concat").set("shapes", shapes).set("axis", step.integer("axis", 1))};
}

Cases transposition_cases(const OnnxStep& step) {
    const Dims forward = first_axes(with_rank(step.shape(0)).size());
    return {shaped_case(step, "permute", "perm", step.integers("perm", {forward.rbegin(), forward.rend()}))};
}

}  // namespace

std::vector<Value> cases_of_node(const OnnxStep& step) {
    static const std::map<std::string, Cases (*)(const OnnxStep&)> by_type{
        {"Conv", convolution_cases},
        {"ConvInteger", convolution_cases},
        {"MatMulInteger", matmul_cases},
        {"QLinearConv", convolution_cases},
        {"MaxPool", pooling_cases},
        {"AveragePool", pooling_cases},
        {"GlobalMaxPool", pooling_cases},
        {"GlobalAveragePool", pooling_cases},
        {"MatMul", matmul_cases},
        {"QLinearMatMul", matmul_cases},
        {"Gemm", gemm_cases},
        {"Clip", clip_cases},
        {"Softmax", softmax_cases},
        {"LogSoftmax", softmax_cases},
        {"Concat", concatenation_cases},
        {"Transpose", transposition_cases},
    };
    static const std::map<std::string, std::pair<Cases (*)(const OnnxStep&, const std::string&), std::string>>
        by_function{
            {"Add", {binary_cases, "add"}},
            {"Sum", {binary_cases, "add"}},
            {"Sub", {binary_cases, "sub"}},
            {"Mul", {binary_cases, "mul"}},
            {"Div", {binary_cases, "div"}},
            {"Min", {binary_cases, "min"}},
            {"Max", {binary_cases, "max"}},
            {"Relu", {activation_cases, "relu"}},
            {"LeakyRelu", {activation_cases, "leaky_relu"}},
            {"Sigmoid", {activation_cases, "sigmoid"}},
            {"Tanh", {activation_cases, "tanh"}},
            {"Gelu", {activation_cases, "gelu"}},
            {"com.microsoft.Gelu", {activation_cases, "gelu"}},
            {"HardSwish", {activation_cases, "hard_swish"}},
            {"ReduceSum", {reduction_cases, "sum"}},
            {"ReduceMean", {reduction_cases, "mean"}},
            {"ReduceMax", {reduction_cases, "max"}},
            {"ReduceMin", {reduction_cases, "min"}},
        };
    static const std::set<std::string> views{"Dropout", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"};
    const std::string& type = step.node.type;
    if (const auto found = by_type.find(type); found != by_type.end()) {
        return found->second(step);
    }
    if (const auto found = by_function.find(type); found != by_function.end()) {
        return found->second.first(step, found->second.second);
    }
    throw Refusal(views.contains(type)     ? "it computes nothing"
                  : step.node.has_subgraph ? "the nodes inside it are not read"
                                           : "there is no such operator");
}

}  // namespace aclbench

#include <algorithm>

#include "base/status.h"
#include "ops/conv2d/conv2d.h"
#include "ops/spec/keys.h"
#include "ops/spec/products.h"
#include "ops/spec/sliding_window.h"

namespace aclbench::conv2d {
namespace {

const std::vector<std::string>& activation_words() {
    static const std::vector<std::string> words{"none", "relu", "relu6"};
    return words;
}

/// The products in one output, less those that must fall on the border.
int64_t real_terms(const Problem& problem) {
    const SlidingWindow window = SlidingWindow::of(problem);
    const auto taps = [](const WindowAxis& axis) {
        return std::min(axis.kernel, (axis.input - 1) / axis.dilation + 1);
    };
    return element_count({problem.tensors[1].shape[1], taps(window.rows), taps(window.columns)});
}

void resolve(Value& keys) {
    const bool depthwise = keys.at("group").is_word("depthwise");
    if (!depthwise && !keys.has("out_channels")) {
        throw InputError("conv2d needs the key 'out_channels', unless 'group' is 'depthwise'");
    }
    resolve_window_keys(keys);
    const Dims shape = keys.at("shape").integers();
    if (depthwise && shape.size() == 4) {
        keys.set("group", shape[1]);
        if (!keys.has("out_channels")) {
            keys.set("out_channels", shape[1]);
        }
    }
}

std::vector<Dims> input_shapes(const Value& keys) {
    const SlidingWindow window = SlidingWindow::of_keys(keys);
    const Dims shape = keys.at("shape").integers();
    const int64_t filters = keys.at("out_channels").integer();
    const int64_t group = keys.at("group").integer();
    require(group >= 1 && shape[1] % group == 0 && (shape[1] > 0 || group == 1),
            "group {} does not divide the {} input channels", group, shape[1]);
    require(filters % group == 0, "group {} does not divide the {} output channels", group, filters);
    return {shape, {filters, shape[1] / group, window.rows.kernel, window.columns.kernel}, {filters}};
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const SlidingWindow window = SlidingWindow::of(problem);
    return {{problem.tensors[0].shape[0], problem.tensors[1].shape[0], window.rows.outputs("height"),
             window.columns.outputs("width")}};
}

void rules(const Problem& problem) {
    const DType weights = problem.tensors[1].dtype;
    require(!problem.flag("per_channel") || is_quantized(weights),
            "per_channel needs qasymm8 or qasymm8_signed, not {}", dtype_name(weights));
    require_product_operands(problem, problem.flag("per_channel"));
    require(problem.output().dtype != DType::s32 || problem.params.at("activation").is_word("none"),
            "an s32 dst holds the plain sums, so it takes no activation");
}

std::vector<Dims> independent_axes(const Problem& problem) {
    const Geometry g = geometry(problem);
    std::vector<Dims> cuts{{0, -1, -1, 0}};
    if (g.group == 1 || (g.group == g.in_channels && g.group == g.out_channels)) {
        cuts.push_back({g.group == 1 ? -1 : 1, 0, 0, 1});
    }
    for (Dims& cut : cuts) {
        cut.erase(cut.begin() + 2, cut.begin() + (g.has_bias ? 2 : 3));
    }
    return cuts;
}

double flops(const Problem& problem) {
    const Dims& filter = problem.tensors[1].shape;
    return 2 * static_cast<double>(problem.output().count()) * static_cast<double>(filter[1] * filter[2] * filter[3]);
}

std::string title(const Problem& problem) {
    const Geometry g = geometry(problem);
    std::string text = fmt::format("{} -> {} filter{} {}", format_shape(problem.tensors[0].shape), g.out_channels,
                                   g.out_channels == 1 ? "" : "s", SlidingWindow::of(problem).title());
    if (g.group > 1) {
        text += g.group == g.in_channels ? " depthwise" : fmt::format(" in {} groups", g.group);
    }
    text += g.has_bias ? " +bias" : "";
    text += g.activation != Activation::none ? " +" + problem.params.at("activation").text() : "";
    text += problem.flag("per_channel") ? " per-channel" : "";
    return text + (g.nhwc ? ", nhwc" : ", nchw");
}

}  // namespace

Geometry geometry(const Problem& problem) {
    const SlidingWindow window = SlidingWindow::of(problem);
    const Dims& source = problem.tensors[0].shape;
    const Dims& result = problem.output().shape;
    return {.batch = source[0],
            .in_channels = source[1],
            .in_h = source[2],
            .in_w = source[3],
            .out_channels = result[1],
            .out_h = result[2],
            .out_w = result[3],
            .kernel_h = window.rows.kernel,
            .kernel_w = window.columns.kernel,
            .stride_h = window.rows.stride,
            .stride_w = window.columns.stride,
            .dilation_h = window.rows.dilation,
            .dilation_w = window.columns.dilation,
            .pad_top = window.rows.before,
            .pad_left = window.columns.before,
            .pad_bottom = window.rows.after,
            .pad_right = window.columns.after,
            .group = source[1] > 0 ? source[1] / problem.tensors[1].shape[1] : 1,
            .has_bias = problem.flag("has_bias"),
            .nhwc = problem.params.at("layout").is_word("nhwc"),
            .activation = static_cast<Activation>(word_index(problem.params.at("activation"), activation_words()))};
}

Operator schema() {
    const auto weights_type = [](DType first, const Value& settings) {
        return is_quantized(first) && settings.at("per_channel").boolean() ? DType::qasymm8_signed : first;
    };
    return {
        .name = "conv2d",
        .known_as = {"conv"},
        .keys = {shape_key(),
                 {.name = "out_channels", .minimum = 0, .optional = true, .known_as = {"filters", "num_output", "oc"}},
                 kernel_key(),
                 stride_key(),
                 dilation_key(),
                 pad_key(),
                 {.name = "group", .fallback = 1, .words = {"depthwise"}, .known_as = {"groups", "num_groups"}},
                 bias_key(),
                 {.name = "activation", .kind = KeyKind::choice, .fallback = "none", .words = activation_words()},
                 flag_key("per_channel"),
                 layout_key(),
                 batch_key()},
        .tensors = {{.name = "src", .follows_layout = true},
                    {.name = "weights", .role = Role::constant, .follows_layout = true, .usual_type = weights_type},
                    bias_tensor(),
                    {.name = "dst", .role = Role::output, .follows_layout = true}},
        .dtypes = float_and_quantized_dtypes(),
        .mixing = Mixing::own_rules,
        .common_mixes = product_mixes(),
        .is_product = true,
        .axis_names = {"image", "channel", "row", "column"},
        .real_layers =
            {"shape: [1, 3, 224, 224], out_channels: 64, kernel: 7, stride: 2, pad: 3",
             "shape: [1, 3, 224, 224], out_channels: [16, 32], kernel: 3, stride: 2, pad: same",
             "shape: [1, 3, 224, 224], out_channels: 768, kernel: 16, stride: 16",
             "shape: [1, 3, 227, 227], out_channels: 96, kernel: 11, stride: 4",
             ("shape: [[1, 64, 56, 56], [1, 128, 28, 28], [2, 256, 14, 14], [1, 512, 7, 7]], "
              "out_channels: [64, 256], kernel: 1"),
             ("shape: [[1, 64, 56, 56], [1, 128, 28, 28], [1, 256, 13, 13], [1, 320, 32, 32]], "
              "out_channels: [64, 128, 256], kernel: 3, pad: 1"),
             "shape: [1, 256, 28, 28], out_channels: 512, kernel: 1, stride: 2",
             "shape: [[1, 32, 112, 112], [1, 144, 56, 56], [1, 960, 7, 7]], group: depthwise, kernel: 3, pad: 1",
             "shape: [[1, 96, 56, 56], [1, 240, 28, 28]], group: depthwise, kernel: 5, stride: 2, pad: same",
             "shape: [1, 128, 56, 56], out_channels: 128, group: 32, kernel: 3, pad: 1",
             "shape: [1, 256, 33, 33], out_channels: 256, kernel: 3, dilation: 6, pad: 6",
             "shape: [1, 128, 17, 17], out_channels: 192, kernel: [1x7, 7x1], pad: same",
             "shape: [1, 80, 1, 3000], out_channels: 384, kernel: 1x3, pad: same"},
        .reference = {.compute = reference, .independent_axes = independent_axes},
        .resolve = resolve,
        .input_shapes = input_shapes,
        .add_parameters = add_batch_parameter,
        .output_shapes = output_shapes,
        .rules = rules,
        .quantize =
            [](Problem& problem, Random& random) {
                quantize_products(problem, real_terms(problem), problem.flag("per_channel"), random);
            },
        .data_recipes =
            [](const Problem& problem, DType accumulator) {
                return product_recipes(problem, real_terms(problem), problem.params.at("activation").is_word("relu6"),
                                       accumulator);
            },
        .flops = flops,
        .title = title,
        .touches_border = window_touches_border,
        .generate = generate,
        .simplify = simplify};
}

}  // namespace aclbench::conv2d

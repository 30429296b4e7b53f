#include <algorithm>

#include "op/shape_random.h"
#include "ops/conv2d/conv2d.h"
#include "ops/spec/keys.h"
#include "ops/spec/products.h"
#include "ops/spec/quantization.h"
#include "ops/spec/sliding_window.h"

namespace aclbench::conv2d {
namespace {

const std::vector<std::string>& activation_words() {
    static const std::vector<std::string> words{"none", "relu", "relu6"};
    return words;
}

Dims filter_shape(const SlidingWindow& window, int64_t in_channels, int64_t out_channels, int64_t group) {
    require(group >= 1 && in_channels % group == 0, "group {} does not divide the {} input channels", group,
            in_channels);
    require(out_channels % group == 0, "group {} does not divide the {} output channels", group, out_channels);
    return {out_channels, in_channels / group, window.rows.kernel, window.columns.kernel};
}

Dims convolved_shape(const SlidingWindow& window, int64_t batch, int64_t out_channels) {
    return {batch, out_channels, window.rows.outputs("height"), window.columns.outputs("width")};
}

/// The products in one output, less those that must fall on the border.
int64_t real_terms(const Problem& problem) {
    const SlidingWindow window = SlidingWindow::of(problem);
    const auto taps = [](const WindowAxis& axis) {
        return std::min(axis.kernel, (axis.input - 1) / axis.dilation + 1);
    };
    return element_count({problem.tensors[1].shape[1], taps(window.rows), taps(window.columns)});
}

/// Groups, channels in a group, filters in a group, output rows and output columns.
Dims random_sizes(ShapeRandom& random, int64_t budget) {
    const double roll = random.unit();
    if (random.extents() == ShapeRandom::Extents::large && roll > 0.15 && budget > 50'000 && budget < 400'000) {
        // Tiled algorithms such as Winograd start at many channels, on an image of a few tiles.
        const auto rows = random.pick<int64_t>({12, 13, 13, 14});
        const auto columns = random.pick<int64_t>({13, 13, 14, 15});
        const auto channels = static_cast<int64_t>(std::sqrt(budget / rows / columns));
        return {1, channels + random.between(0, 3), channels + random.between(0, 3), rows, columns};
    }
    if (roll < 0.22) {
        const auto multiplier = random.pick<int64_t>({1, 1, 1, 1, 2, 3, random.between(2, 9)});
        const Dims sizes = random_shape(random, 3, budget / multiplier / 2);
        return {sizes[0], 1, multiplier, sizes[1], sizes[2]};
    }
    if (random.extents() != ShapeRandom::Extents::independent && roll > 0.28) {
        // Blocked paths ask more of the channels and filters than of the rows and columns.
        Dims sizes = random.shape(4, budget);
        std::sort(sizes.begin(), sizes.end());
        const int first = random.pick({0, 1});
        const int second = random.pick({0, 1});
        return {1, sizes[2 + first], sizes[3 - first], sizes[second], sizes[1 - second]};
    }
    if (roll < 0.28) {  // One long sum.
        const int64_t channels = std::clamp<int64_t>(budget / 8, 1, 4000);
        return {1, random.between((channels + 1) / 2, channels), random.between(1, 4), 1, random.between(1, 2)};
    }
    const int64_t group = roll < 0.42 ? random.between(2, 5) : 1;
    Dims sizes = random_shape(random, 4, budget / group);
    sizes.insert(sizes.begin(), group);
    return sizes;
}

/// 1x1 or 3x3 with a stride of 1, for which libraries have the most special paths.
SlidingWindow commonest_window(ShapeRandom& random) {
    WindowAxis axis;
    axis.kernel = random.chance(random.extents() == ShapeRandom::Extents::large ? 0.75 : 0.35) ? 3 : 1;
    axis.before = axis.after = random.chance(0.7) ? axis.kernel / 2 : 0;
    return {axis, axis};
}

class Conv2d final : public Operator {
public:
    std::string name() const override { return "conv2d"; }
    std::vector<std::string> known_as() const override { return {"conv"}; }
    std::vector<DType> dtypes() const override { return float_and_quantized_dtypes(); }
    void reference(const ReferenceJob& job) const override { conv2d::reference(job); }

    const std::vector<Key>& keys() const override {
        static const std::vector<Key> keys{
            shape_key(),
            {.name = "out_channels", .optional = true, .known_as = {"filters", "num_output", "oc"}},
            kernel_key(),
            stride_key(),
            dilation_key(),
            pad_key(),
            {.name = "group", .fallback = 1, .words = {"depthwise"}, .known_as = {"groups", "num_groups"}},
            flag_key("bias", {"has_bias", "use_bias"}),
            {.name = "activation", .kind = KeyKind::choice, .fallback = "none", .words = activation_words()},
            flag_key("per_channel"),
            layout_key(),
            batch_key(),
        };
        return keys;
    }

    std::vector<std::string> tensor_names(const Value& /*keys*/) const override {
        return {"src", "weights", "bias", "dst"};
    }

    void resolve(Value& keys) const override {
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

    Problem describe(const Value& keys, DType dtype) const override {
        const SlidingWindow window = SlidingWindow::of_keys(keys);
        const Dims shape = keys.at("shape").integers();
        const Dims order = image_order(keys);
        const int64_t filters = keys.at("out_channels").integer();
        const bool per_channel = keys.at("per_channel").boolean();
        require(!per_channel || is_quantized(dtype), "per_channel needs qasymm8 or qasymm8_signed, not {}",
                dtype_name(dtype));

        Problem problem;
        problem.op = name();
        problem.tensors.push_back(TensorDesc::dense("src", Role::input, dtype, shape, order));
        problem.tensors.push_back(
            TensorDesc::dense("weights", Role::constant, per_channel ? DType::qasymm8_signed : dtype,
                              filter_shape(window, shape[1], filters, keys.at("group").integer()), order));
        if (keys.at("bias").boolean()) {
            problem.tensors.push_back(TensorDesc::dense("bias", Role::constant, bias_dtype(dtype), {filters}));
        }
        problem.tensors.push_back(
            TensorDesc::dense("dst", Role::output, dtype, convolved_shape(window, shape[0], filters), order));

        window.write_params(problem.params);
        problem.params.set("batch", shape[0]).set("has_bias", keys.at("bias"));
        for (const char* key : {"out_channels", "group", "activation", "per_channel", "layout"}) {
            problem.params.set(key, keys.at(key));
        }
        set_requantization(problem, 0);
        return problem;
    }

    Dims output_shape(const Problem& problem) const override {
        const SlidingWindow window = SlidingWindow::of(problem);
        const Dims& shape = problem.tensor("src").shape;
        const int64_t filters = problem.integer("out_channels");
        require_shape(problem.tensor("weights"), filter_shape(window, shape[1], filters, problem.integer("group")));
        require_product_operands(problem, filters, problem.params.at("per_channel").boolean());
        return convolved_shape(window, shape[0], filters);
    }

    void quantize(Problem& problem, Random& random) const override {
        quantize_products(problem, real_terms(problem), problem.params.at("per_channel").boolean(), random);
    }

    DataRecipes data_recipes(const Problem& problem, DType accumulator) const override {
        return product_recipes(problem, real_terms(problem), problem.params.at("activation").is_word("relu6"),
                               accumulator);
    }

    double flops(const Problem& problem) const override {
        const Dims& filter = problem.tensors[1].shape;
        return 2 * static_cast<double>(problem.output().count()) *
               static_cast<double>(filter[1] * filter[2] * filter[3]);
    }

    std::string title(const Problem& problem) const override {
        const Geometry g = geometry(problem);
        std::string text = fmt::format("{} -> {} filter{} {}", format_shape(problem.tensors[0].shape), g.out_channels,
                                       g.out_channels == 1 ? "" : "s", SlidingWindow::of(problem).title());
        if (g.group > 1) {
            text += g.group == g.in_channels ? " depthwise" : fmt::format(" in {} groups", g.group);
        }
        text += g.has_bias ? " +bias" : "";
        text += g.activation != Activation::none ? " +" + problem.params.at("activation").text() : "";
        text += problem.params.at("per_channel").boolean() ? " per-channel" : "";
        return text + (g.nhwc ? ", nhwc" : ", nchw");
    }

    std::vector<std::string> axis_names(const Problem& /*problem*/) const override {
        return {"image", "channel", "row", "column"};
    }

    bool touches_border(const Problem& problem, const Dims& coordinates) const override {
        const SlidingWindow window = SlidingWindow::of(problem);
        return window.rows.touches_border(coordinates[2]) || window.columns.touches_border(coordinates[3]);
    }

    std::vector<std::string> real_layers() const override {
        return {"shape: [1, 3, 224, 224], out_channels: 64, kernel: 7, stride: 2, pad: 3",
                "shape: [1, 3, 224, 224], out_channels: [16, 32], kernel: 3, stride: 2, pad: same",
                "shape: [1, 3, 224, 224], out_channels: 768, kernel: 16, stride: 16",
                "shape: [1, 3, 227, 227], out_channels: 96, kernel: 11, stride: 4",
                "shape: [[1, 64, 56, 56], [1, 128, 28, 28], [2, 256, 14, 14], [1, 512, 7, 7]], out_channels: [64, "
                "256], kernel: 1",
                "shape: [[1, 64, 56, 56], [1, 128, 28, 28], [1, 256, 13, 13], [1, 320, 32, 32]], out_channels: [64, "
                "128, 256], "
                "kernel: 3, pad: 1",
                "shape: [1, 256, 28, 28], out_channels: 512, kernel: 1, stride: 2",
                "shape: [[1, 32, 112, 112], [1, 144, 56, 56], [1, 960, 7, 7]], group: depthwise, kernel: 3, pad: 1",
                "shape: [[1, 96, 56, 56], [1, 240, 28, 28]], group: depthwise, kernel: 5, stride: 2, pad: same",
                "shape: [1, 128, 56, 56], out_channels: 128, group: 32, kernel: 3, pad: 1",
                "shape: [1, 256, 33, 33], out_channels: 256, kernel: 3, dilation: 6, pad: 6",
                "shape: [1, 128, 17, 17], out_channels: 192, kernel: [1x7, 7x1], pad: same",
                "shape: [1, 80, 1, 3000], out_channels: 384, kernel: 1x3, pad: same"};
    }

    Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) const override {
        // An element costs the harness about as much as this many multiply-adds cost the reference.
        constexpr int64_t steps_per_element = 4;
        const int64_t budget = std::max<int64_t>(max_steps, 64);
        for (;;) {
            const bool is_related = random.extents() != ShapeRandom::Extents::independent;
            SlidingWindow window =
                is_related && random.chance(0.6) ? commonest_window(random) : random_window(random, budget / 8);
            const int64_t taps = window.rows.kernel * window.columns.kernel;
            const bool spends_on_sizes = random.extents() == ShapeRandom::Extents::large;
            const int64_t batch = spends_on_sizes ? 1 : random.pick<int64_t>({1, 1, 1, 1, 2, random.between(2, 5)});
            const Dims sizes = random_sizes(random, budget / taps / batch);
            fit_input(window.rows, sizes[3], random);
            fit_input(window.columns, sizes[4], random);
            const Dims shape{batch, sizes[0] * sizes[1], window.rows.input, window.columns.input};
            const int64_t filters = sizes[0] * sizes[2];
            const int64_t outputs = element_count(convolved_shape(window, batch, filters));
            if (outputs * sizes[1] * taps > 2 * budget ||
                (element_count(shape) + outputs) * steps_per_element > 2 * budget) {
                continue;
            }
            Value keys = Value::mapping({{"shape", shape}, {"out_channels", filters}});
            window.write_keys(keys);
            keys.set("group", sizes[0]).set("bias", random.chance(0.5));
            keys.set("activation", random.chance(is_related ? 0.4 : 0.6) ? "none" : random.pick({"relu", "relu6"}));
            keys.set("per_channel", is_quantized(dtype) && random.chance(0.4));
            keys.set("layout", random.pick({"nchw", "nhwc"}));
            return keys;
        }
    }

    std::vector<Value> simplify(const Value& keys) const override {
        std::vector<Value> simpler = simpler_windows(keys);
        if (keys.at("shape").list().size() != 4 || !keys.at("group").is(Value::Kind::integer)) {
            return simpler;
        }
        const int64_t group = keys.at("group").integer();
        const int64_t channels = keys.at("shape").list()[1].integer() / group;
        const int64_t filters = keys.at("out_channels").integer() / group;
        const auto offer = [&](int64_t new_group, int64_t new_channels, int64_t new_filters) {
            Value candidate = keys;
            candidate.find("shape")->list()[1] = new_group * new_channels;
            candidate.set("group", new_group).set("out_channels", new_group * new_filters);
            if (std::min({new_group, new_channels, new_filters}) >= 1 && candidate != keys) {
                simpler.push_back(std::move(candidate));
            }
        };
        if (group > 1) {
            for (const int64_t fewer : {int64_t{1}, group / 2, group - 1}) {
                offer(fewer, channels, filters);
            }
            for (const int64_t fewer : {int64_t{1}, channels / 2, channels - 1}) {
                offer(group, fewer, filters);
            }
            for (const int64_t fewer : {int64_t{1}, filters / 2, filters - 1}) {
                offer(group, channels, fewer);
            }
        }
        return simpler;
    }
};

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
            .group = problem.integer("group"),
            .has_bias = problem.params.at("has_bias").boolean(),
            .nhwc = problem.params.at("layout").is_word("nhwc"),
            .activation = static_cast<Activation>(word_index(problem.params.at("activation"), activation_words()))};
}

const Operator& spec() {
    static const Conv2d op;
    return op;
}

}  // namespace aclbench::conv2d

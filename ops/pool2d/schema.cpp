#include <algorithm>

#include "base/status.h"
#include "ops/pool2d/pool2d.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/keys.h"
#include "ops/spec/quantization.h"
#include "ops/spec/sliding_window.h"
#include "ops/spec/wide_data.h"

namespace aclbench::pool2d {
namespace {

Dims pooled_shape(const Dims& shape, const SlidingWindow& window, bool ceil_mode) {
    return {shape[0], shape[1], window.rows.nonempty_windows("height", ceil_mode),
            window.columns.nonempty_windows("width", ceil_mode)};
}

/// A border as wide as the window would leave that window empty.
void narrow_border(WindowAxis& axis) {
    axis.before = std::min(axis.before, axis.reach() - 1);
    axis.after = std::min(axis.after, axis.reach() - 1);
}

void resolve(Value& keys) {
    const Dims shape = keys.at("shape").integers();
    if (keys.at("kernel").is_word("global") && shape.size() == 4) {
        keys.set("kernel", Value::mapping({{"h", shape[2]}, {"w", shape[3]}}));
    }
    if (keys.at("mode").is_word("max")) {
        keys.set("count_include_pad", false);
    }
    resolve_window_keys(keys);
}

std::vector<Dims> input_shapes(const Value& keys) {
    SlidingWindow::of_keys(keys);
    return {keys.at("shape").integers()};
}

std::vector<Dims> output_shapes(const Problem& problem) {
    return {pooled_shape(problem.tensors[0].shape, SlidingWindow::of(problem), problem.flag("ceil_mode"))};
}

int64_t taps(const Problem& problem) {
    return element_count({problem.integer("kernel_h"), problem.integer("kernel_w")});
}

void rules(const Problem& problem) {
    const DType dtype = problem.dtype();
    if (averages(problem)) {
        require(is_float(dtype) || is_quantized(dtype),
                "mode avg is not defined for {}, which has no scale; use qasymm8 or qasymm8_signed", dtype_name(dtype));
        require_per_tensor_quantization(problem.tensors[0]);
        require_per_tensor_quantization(problem.output());
    } else {
        require_shared_quantization(problem);
    }
    taps(problem);
}

void quantize(Problem& problem, Random& random) {
    TensorDesc& source = problem.tensors[0];
    TensorDesc& result = problem.tensors[1];
    // Networks mostly keep the quantization across an average, and some libraries can do nothing else.
    if (!averages(problem) || (result.dtype == source.dtype && result.quant.scales.empty() &&
                               (!source.quant.scales.empty() || random.chance(0.5)))) {
        share_quantization(problem, random);
    } else {
        quantize_if_unset(source, random);
        const RealRange range = real_range(source);
        quantize_to_hold(result, {range.low * 1.3, range.high * 1.05}, random);
    }
    set_requantization(problem, double{source.quant.scale()} / result.quant.scale());
}

DataRecipes data_recipes(const Problem& problem, DType accumulator) {
    const DType dtype = narrowest_type(problem);
    return averages(problem) ? sum_recipes(dtype, taps(problem), true, accumulator)
                             : extremum_recipes(dtype, false, -1);
}

std::string title(const Problem& problem) {
    const Value& params = problem.params;
    return fmt::format("{} {} {}{}{}, {}", format_shape(problem.tensors[0].shape), params.at("mode").text(),
                       SlidingWindow::of(problem).title(), params.at("ceil_mode").boolean() ? " ceil" : "",
                       params.at("count_include_pad").boolean() ? " counting the border" : "",
                       params.at("layout").text());
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    const int64_t budget = std::max<int64_t>(max_steps, 64);
    const bool average = (is_float(dtype) || is_quantized(dtype)) && random.chance(0.55);
    const bool global = random.chance(0.12);
    for (;;) {
        const auto batch = random.pick<int64_t>({1, 1, 1, 2, random.between(2, 5)});
        const bool ceil_mode = random.chance(0.35);
        SlidingWindow window = global ? SlidingWindow{} : random_window(random, budget / 8);
        const int64_t cost =
            std::max(window.rows.kernel * window.columns.kernel, 4 * window.rows.stride * window.columns.stride);
        const Dims sizes = random.full_shape(3, budget / cost / batch);
        for (const auto& [axis, size] : {std::pair{&window.rows, sizes[1]}, std::pair{&window.columns, sizes[2]}}) {
            narrow_border(*axis);
            fit_input(*axis, size, random);
            axis->kernel = global ? axis->input : axis->kernel;
        }
        const Dims shape{batch, sizes[0], window.rows.input, window.columns.input};
        if (element_count(shape) > budget || !verdict_of([&] { pooled_shape(shape, window, ceil_mode); }).ok()) {
            continue;
        }
        Value keys = Value::mapping({{"shape", shape}, {"mode", average ? "avg" : "max"}});
        window.write_keys(keys);
        keys.set("ceil_mode", ceil_mode).set("count_include_pad", average && random.chance(0.5));
        keys.set("layout", random.pick({"nchw", "nhwc"}));
        return keys;
    }
}

}  // namespace

bool averages(const Problem& problem) {
    return problem.params.at("mode").is_word("avg");
}

Operator schema() {
    return {
        .name = "pool2d",
        .known_as = {"pool"},
        .keys = {shape_key(),
                 {.name = "mode",
                  .kind = KeyKind::choice,
                  .words = {"max", "avg"},
                  .known_as = {"fn", "type", "pool_type"}},
                 kernel_key({"global"}),
                 stride_key(),
                 dilation_key(),
                 pad_key(),
                 flag_key("ceil_mode"),
                 flag_key("count_include_pad", {"include_padding", "exclude_padding"}),
                 layout_key(),
                 batch_key()},
        .tensors = {{.name = "src", .follows_layout = true},
                    {.name = "dst", .role = Role::output, .follows_layout = true}},
        .dtypes = float_and_quantized_dtypes({DType::u8, DType::s8}),
        .axis_names = {"image", "channel", "row", "column"},
        .real_layers = {"shape: [1, 64, 112, 112], mode: max, kernel: 3, stride: 2, pad: [0, same]",
                        "shape: [[1, 64, 224, 224], [1, 512, 13, 13]], mode: max, kernel: 2, stride: 2",
                        "shape: [[1, 2048, 7, 7], [8, 96, 56, 56]], mode: avg, kernel: global",
                        "shape: [1, 256, 20, 20], mode: max, kernel: [5, 9, 13], pad: same",
                        "shape: [1, 192, 35, 35], mode: avg, kernel: 3, pad: 1",
                        "shape: [1, 512, 14, 14], mode: avg, kernel: 5, stride: 3"},
        .reference = {.compute = reference,
                      .independent_axes =
                          [](const Problem& problem) {
                              return aligned_axes_but(problem, {2, 3});
                          }},
        .resolve = resolve,
        .input_shapes = input_shapes,
        .add_parameters = add_batch_parameter,
        .output_shapes = output_shapes,
        .rules = rules,
        .quantize = quantize,
        .data_recipes = data_recipes,
        .flops = [](const Problem& problem) { return flops_per_output(static_cast<double>(taps(problem)))(problem); },
        .title = title,
        .touches_border = window_touches_border,
        .generate = generate,
        .simplify = simpler_windows};
}

}  // namespace aclbench::pool2d

#include <algorithm>
#include <cmath>

#include "ops/resize/resize.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"
#include "ops/spec/sliding_window.h"
#include "ops/spec/wide_data.h"

namespace aclbench::resize {
namespace {

Key choice_key(const char* name, std::vector<std::string> words, const char* in_onnx) {
    return {.name = name, .kind = KeyKind::choice, .fallback = words[0], .words = words, .known_as = {in_onnx}};
}

Key reals_key(const char* name, const Value& fallback, std::vector<std::string> known_as) {
    const bool optional = fallback.is(Value::Kind::null);
    return {.name = name,
            .kind = KeyKind::reals,
            .fallback = optional ? fallback : Value::List{fallback},
            .optional = optional,
            .known_as = std::move(known_as),
            .first_axis = 2};
}

const std::vector<Key>& own_keys() {
    static const std::vector<Key> keys{
        {.name = "shape", .kind = KeyKind::shape},
        {.name = "size",
         .kind = KeyKind::integers,
         .minimum = 0,
         .optional = true,
         .known_as = {"sizes", "output_size"},
         .first_axis = 2},
        reals_key("scale", {}, {"scales", "scale_factor"}),
        choice_key("mode", {"nearest", "linear", "cubic"}, "fn"),
        choice_key("coordinates",
                   {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                    "tf_half_pixel_for_nn", "tf_crop_and_resize"},
                   "coordinate_transformation_mode"),
        choice_key("rounding", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}, "nearest_mode"),
        {.name = "cubic_a", .kind = KeyKind::real, .fallback = -0.75, .known_as = {"cubic_coeff_a"}},
        flag_key("antialias"),
        flag_key("exclude_outside"),
        reals_key("roi_start", 0.0, {"roi"}),
        reals_key("roi_end", 1.0, {}),
        {.name = "extrapolation", .kind = KeyKind::real, .fallback = 0.0, .known_as = {"extrapolation_value"}},
        layout_key()};
    return keys;
}

const Key& own_key(std::string_view name) {
    return *std::ranges::find(own_keys(), name, &Key::name);
}

void resolve(Value& keys) {
    if (!keys.has("size") && !keys.has("scale")) {
        throw InputError("resize needs the key 'size' or 'scale'");
    }
    const auto reset_unless = [&](bool matters, std::initializer_list<const char*> names) {
        for (const char* name : names) {
            keys.set(name, matters ? keys.at(name) : own_key(name).fallback);
        }
    };
    const bool is_cubic = keys.at("mode").is_word("cubic");
    reset_unless(keys.at("mode").is_word("nearest"), {"rounding"});
    reset_unless(!keys.at("mode").is_word("nearest"), {"antialias"});
    reset_unless(is_cubic, {"cubic_a"});
    reset_unless(is_cubic || keys.at("antialias").boolean(), {"exclude_outside"});
    reset_unless(keys.at("coordinates").is_word("tf_crop_and_resize"), {"roi_start", "roi_end", "extrapolation"});
}

std::vector<Dims> input_shapes(const Value& keys) {
    const Dims shape = keys.at("shape").integers();
    require(shape.size() >= 3, "src has rank {}, but needs N, C and at least one axis to resize", shape.size());
    return {shape};
}

/// Kernels see both `size` and `scale`, whichever the case gives.
void complete_sizes(Problem& problem) {
    const Dims& shape = problem.tensors[0].shape;
    for (size_t axis = 2; axis < shape.size(); ++axis) {
        const std::string number = std::to_string(axis - 2);
        const auto input = static_cast<double>(shape[axis]);
        const auto size = static_cast<double>(problem.integer("size" + number));
        const double scale = problem.params.at("scale" + number).real();
        require(scale > 0 && input * scale < 0x1p60, "scale is {} on axis {}, but must be positive and finite", scale,
                axis);
        if (!problem.keys.has("scale")) {
            require(input > 0 || size == 0, "axis {} is empty, so it cannot be resized to {}", axis, size);
            problem.params.set("scale" + number, size > 0 ? size / input : 1.0);
        } else if (!problem.keys.has("size")) {
            // A product that misses a whole number only by the rounding of a float, as 10 * 0.7 does, counts as whole.
            const double product = input * scale;
            const bool is_whole = static_cast<float>(product) == static_cast<float>(std::rint(product));
            problem.params.set("size" + number, static_cast<int64_t>(is_whole ? std::rint(product) : product));
        } else {
            require(size > input * scale - 1 && size < input * scale + 0.501,
                    "on axis {}, size {} is not {} times scale {}, rounded", axis, size, input, scale);
        }
    }
}

std::vector<Dims> output_shapes(const Problem& problem) {
    Dims shape = per_axis(problem, "size", 2);
    shape.insert(shape.begin(), problem.tensors[0].shape.begin(), problem.tensors[0].shape.begin() + 2);
    return {shape};
}

bool is_nearest(const Problem& problem) {
    return problem.params.at("mode").is_word("nearest");
}

bool can_interpolate(DType dtype) {
    return std::ranges::count(float_and_quantized_dtypes({DType::u8, DType::s8}), dtype) > 0;
}

void rules(const Problem& problem) {
    require(is_nearest(problem) || can_interpolate(problem.dtype()), "mode {} is not defined for {}",
            problem.params.at("mode").text(), dtype_name(problem.dtype()));
    const Geometry geometry = Geometry::of(problem);
    require(std::fabs(geometry.cubic_a) <= 4, "cubic_a is {}, but must lie between -4 and 4", geometry.cubic_a);
    for (const Axis& axis : geometry.axes) {
        require(std::fabs(axis.roi_start) <= 1e6 && std::fabs(axis.roi_end) <= 1e6,
                "a crop from {} to {} lies too far from the image, which runs from 0 to 1", axis.roi_start,
                axis.roi_end);
    }
}

DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const DType dtype = problem.dtype();
    if (!is_float(dtype)) {
        return {{{"random-bit", {{}}}}};
    }
    const auto [tiny, huge] = wide_exponents(dtype);
    return {{{"normal", {{Kind::normal, 0, 2}}}, {"one-signed", {{Kind::uniform, 16, 255}}}},
            {{"huge", {any_scale(huge - 3, huge - 1)}, {.needs_f32_range = true}},
             {"tiny", {any_scale(tiny, tiny + 4)}, {.needs_f32_range = true}},
             {"mixed-scale", {any_scale(tiny, huge - 1)}, {.uneven = true, .needs_f32_range = true}}}};
}

double flops(const Problem& problem) {
    double operations = is_nearest(problem) ? 0 : 2;
    for (const Axis& axis : Geometry::of(problem).axes) {
        operations *= static_cast<double>(axis.output) * static_cast<double>(axis.taps());
    }
    return operations;
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    Value keys = Value::mapping();
    for (const char* name : {"mode", "coordinates", "rounding", "layout"}) {
        keys.set(name, random.pick(own_key(name).words));
    }
    keys.set("mode", can_interpolate(dtype) ? keys.at("mode") : "nearest");
    keys.set("cubic_a", random.pick({-0.75, -0.5})).set("extrapolation", random.pick({0.0, 1.0, 10.0}));
    keys.set("antialias", random.chance(0.3)).set("exclude_outside", random.chance(0.4));
    const int axes = random.pick({1, 2, 2, 2, 2, 3, 3, 4});
    const int64_t cost = 8 + (keys.at("mode").is_word("cubic") ? 1 << 2 * axes : 1 << axes);
    Dims shape = random.full_shape(axes + 1, max_steps / cost);
    shape.insert(shape.begin(), random.pick<int64_t>({1, 1, 1, 2, 3}));
    const bool by_scale = random.chance(0.5);
    const double common = random.pick({0.0, 0.0, 0.0, 2.0, 2.0, 0.5, 4.0});
    Value::List sizes, starts, ends;
    for (int64_t& input : std::span(shape).subspan(2)) {
        const double drawn =
            common > 0 ? common : random.pick({1.0, 2.0, 3.0, 1.5, 0.6, 0.25, 0.1 + 3 * random.unit()});
        const auto longer = static_cast<double>(input);
        input = std::max<int64_t>(std::llrint(longer / std::max(drawn, 1.0)), 1);
        const double scale = std::max(std::round(drawn * 100) / 100, 1 / static_cast<double>(input));
        const int64_t size =
            std::max<int64_t>(std::llrint(static_cast<double>(input) * scale) + random.pick({0, 0, 1, -1}), 1);
        sizes.push_back(by_scale ? Value(scale) : Value(size));
        starts.emplace_back(random.pick({0.0, 0.0, 0.25, 0.4, -0.3, 1.0}));
        ends.emplace_back(random.pick({1.0, 1.0, 0.75, 0.6, 1.2}));
    }
    return keys.set("shape", shape)
        .set(by_scale ? "scale" : "size", sizes)
        .set("roi_start", starts)
        .set("roi_end", ends);
}

void place_outputs(Axis& axis, Coordinates coordinates) {
    const auto input = static_cast<double>(axis.input);
    const auto output = static_cast<double>(axis.output);
    // Under a scale, the resized axis can have a fraction of an element more than the output holds.
    const double length = std::fabs(input * axis.scale - output) < 1e-6 ? output : input * axis.scale;
    if (coordinates == Coordinates::align_corners || coordinates == Coordinates::crop) {
        const double extent = (axis.roi_end - axis.roi_start) * (input - 1);
        axis.numerator = axis.output > 1 ? extent : 0;
        axis.denominator = axis.output > 1 ? length - 1 : 1;
        axis.offset =
            axis.roi_start * (input - 1) + (axis.output == 1 && coordinates == Coordinates::crop ? extent / 2 : 0);
    } else if (coordinates != Coordinates::pytorch || axis.output > 1) {
        axis.denominator = axis.scale;
        axis.shift = coordinates == Coordinates::asymmetric ? 0 : 0.5;
        axis.offset = coordinates == Coordinates::tf_half_pixel ? 0 : -axis.shift;
        axis.offset += coordinates == Coordinates::symmetric ? input / 2 * (1 - output / length) : 0;
    }
}

}  // namespace

Geometry Geometry::of(const Problem& problem) {
    const auto word = [&](const char* name) { return word_index(problem.params.at(name), own_key(name).words); };
    const bool antialias = problem.flag("antialias");
    Geometry geometry{static_cast<Mode>(word("mode")),
                      static_cast<Rounding>(word("rounding")),
                      static_cast<Coordinates>(word("coordinates")),
                      problem.params.at("cubic_a").real(),
                      problem.flag("exclude_outside"),
                      antialias || problem.flag("exclude_outside")};
    for (int index = 0; index < problem.output().rank(); ++index) {
        Axis axis{problem.tensors[0].shape[index], problem.output().shape[index]};
        if (index >= 2) {
            const auto real = [&](const char* name) {
                return problem.params.at(name + std::to_string(index - 2)).real();
            };
            axis = {axis.input, axis.output, real("scale"), real("roi_start"), real("roi_end")};
        }
        if (axis.is_resized() && axis.output > 0) {
            place_outputs(axis, geometry.coordinates);
            axis.sharpness = antialias ? std::min(axis.scale, 1.0) : 1;
            axis.radius = static_cast<int>(geometry.mode) / axis.sharpness;
        }
        geometry.axes.push_back(axis);
    }
    return geometry;
}

uint64_t stored_fill(const Problem& problem) {
    const TensorDesc& dst = problem.output();
    const double number = problem.params.at("extrapolation").real() / dst.quant.scale() + dst.quant.zero_point;
    uint64_t bits = 0;
    encode(dst.dtype, &number, 1, reinterpret_cast<std::byte*>(&bits));
    return bits;
}

Operator schema() {
    return {.name = "resize",
            .known_as = {"upsample", "interpolate", "resampling", "scale"},
            .keys = own_keys(),
            .tensors = {{.name = "src", .follows_layout = true},
                        {.name = "dst", .role = Role::output, .follows_layout = true}},
            .dtypes = element_dtypes(),
            .mixing = Mixing::none,
            .real_layers = {"shape: [[1, 256, 20, 20], [1, 64, 64, 64]], scale: 2", "shape: [1, 21, 33, 33], size: 257",
                            "shape: [1, 384, 37, 37], size: 16", "shape: [1, 3, 480, 640], size: 224",
                            "shape: [1, 128, 1, 1], size: 33", "shape: [1, 32, 8, 16, 16], scale: 2"},
            .reference = {.compute = reference,
                          .independent_axes =
                              [](const Problem&) {
                                  return std::vector<Dims>{{0, 0}, {1, 1}};
                              },
                          .is_exact = [](const Problem& problem, const TensorDesc&) { return is_nearest(problem); }},
            .resolve = resolve,
            .input_shapes = input_shapes,
            .add_parameters = complete_sizes,
            .output_shapes = output_shapes,
            .rules = rules,
            .data_recipes = data_recipes,
            .flops = flops,
            .generate = generate};
}

}  // namespace aclbench::resize

#include "base/status.h"
#include "ops/rope/rope.h"
#include "ops/spec/keys.h"
#include "ops/spec/wide_data.h"

namespace aclbench::rope {
namespace {

int64_t rotated_length(const Value& keys) {
    const Value& given = keys.at("rotary_dim");
    return given.is_word("all") ? keys.at("shape").list().back().integer() : given.integer();
}

void resolve(Value& keys) {
    const Dims shape = keys.at("shape").integers();
    if (shape.size() == 4 && rotated_length(keys) == shape[3]) {
        keys.set("rotary_dim", "all");
    }
    if (shape.size() == 4 && shape[0] == 1) {
        keys.set("shared_angles", false);
    }
}

std::vector<Dims> input_shapes(const Value& keys) {
    const Dims shape = keys.at("shape").integers();
    require(shape.size() == 4, "the shape has rank {}, but must be batch, heads, positions and head size",
            shape.size());
    const int64_t rotated = rotated_length(keys);
    require(rotated <= shape[3], "rotary_dim is {}, but the head size is {}", rotated, shape[3]);
    require(rotated % 2 == 0, "{} elements of each head are to be rotated, but they go in pairs", rotated);
    return {shape, {keys.at("shared_angles").boolean() ? 1 : shape[0], shape[2], rotated / 2}};
}

std::vector<Dims> independent_axes(const Problem& problem) {
    const int64_t of_angles = problem.flag("shared_angles") ? -1 : 0;
    return {{0, of_angles, of_angles, 0}, {1, -1, -1, 1}, {2, 1, 1, 2}};
}

/// Cosines and sines are drawn independently, since scaled rotations such as YaRN's do not lie on the unit circle.
DataRecipes data_recipes(const Problem& problem, DType /*accumulator*/) {
    using Kind = Distribution::Kind;
    const auto [tiny, huge] = wide_exponents(narrowest_type(problem));
    const Distribution unit{Kind::either_sign, 0.05, 1};
    const Distribution small{Kind::nonzero, -2, 2};
    return {{{"normal", {{Kind::normal, 0, 2}, unit, unit}},
             {"small-integer", {{Kind::nonzero, -60, 60}, small, small}, {.exact_bits = 8}}},
            {{"mixed-scale", {any_scale(tiny, huge), unit, unit}, {.uneven = true, .needs_f32_range = true}}}};
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const auto batch = random.pick<int64_t>({1, 1, 2, 3});
    const Dims sizes = random.full_shape(3, max_steps / 8 / batch);
    const int64_t rest = random.chance(0.65) ? 0 : random.pick<int64_t>({1, sizes[2], 2 * sizes[2], random.extent(16)});
    return Value::mapping({{"shape", Dims{batch, sizes[0], sizes[1], 2 * sizes[2] + rest}},
                           {"interleaved", random.chance(0.5)},
                           {"rotary_dim", rest == 0 ? Value("all") : Value(2 * sizes[2])},
                           {"shared_angles", batch > 1 && random.chance(0.3)}});
}

/// These sizes must stay even, so the usual shrinking by one does not work for them.
std::vector<Value> simplify(const Value& keys) {
    std::vector<Value> simpler;
    const int64_t size = keys.at("shape").list().back().integer();
    const int64_t rotated = rotated_length(keys);
    for (const int64_t fewer : {int64_t{2}, rotated / 4 * 2, rotated - 2}) {
        if (fewer >= 2 && fewer < rotated) {
            simpler.emplace_back(keys).set("rotary_dim", fewer).find("shape")->list().back() = size - rotated + fewer;
        }
    }
    return simpler;
}

}  // namespace

Operator schema() {
    return {.name = "rope",
            .known_as = {"rotary"},
            .keys = {shape_key(),
                     flag_key("interleaved"),
                     {.name = "rotary_dim",
                      .fallback = "all",
                      .words = {"all"},
                      .minimum = 2,
                      .known_as = {"rotary_embedding_dim", "n_dims"}},
                     {.name = "shared_angles", .kind = KeyKind::boolean, .fallback = false, .added_later = true}},
            .tensors = {{"src"}, {"cos"}, {"sin"}, {"dst", Role::output}},
            .dtypes = float_dtypes(),
            .can_run_in_place = true,
            .axis_names = {"sequence", "head", "position", "element"},
            .real_layers = {"shape: [[1, 32, 512, 128], [8, 32, 1, 128], [1, 8, 2048, 64], [2, 8, 77, 256]]",
                            "shape: [1, 32, 128, 80], rotary_dim: 32", "shape: [1, 16, 128, 256], rotary_dim: 64"},
            .reference = {.compute = reference, .independent_axes = independent_axes},
            .resolve = resolve,
            .input_shapes = input_shapes,
            .add_parameters = [](Problem& problem) { problem.params.set("rotary_dim", rotated_length(problem.keys)); },
            .data_recipes = data_recipes,
            .flops = flops_per_output(3),
            .generate = generate,
            .simplify = simplify};
}

}  // namespace aclbench::rope

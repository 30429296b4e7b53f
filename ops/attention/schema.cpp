#include <bit>
#include <cmath>

#include "base/status.h"
#include "ops/attention/attention.h"
#include "ops/spec/keys.h"

namespace aclbench::attention {
namespace {

/// The value of a key that may be the name of another one.
int64_t size_in(const Value& keys, const char* name) {
    const Value& value = keys.at(name);
    return (value.is(Value::Kind::text) ? keys.at(value.text()) : value).integer();
}

bool mask_has(const Value& keys, char axis) {
    return keys.at("mask_axes").text().find(axis) != std::string::npos;
}

void resolve(Value& keys) {
    for (const auto& [name, usual] : {std::pair{"kv_heads", "heads"}, std::pair{"v_head_dim", "head_dim"}}) {
        if (size_in(keys, name) == size_in(keys, usual)) {
            keys.set(name, usual);
        }
    }
    if (!keys.at("causal").boolean()) {
        keys.set("causal_offset", 0);
    }
    // An axis that makes no difference is spelt as in the default.
    const auto letter = [&](char axis, const char* extent, bool usual) {
        const bool matters = keys.at("mask").boolean() && size_in(keys, extent) != 1;
        return std::string((matters ? mask_has(keys, axis) : usual) ? 1 : 0, axis);
    };
    keys.set("mask_axes", letter('b', "batch", true) + letter('h', "heads", false) + letter('q', "q_len", true) + "k");
}

std::vector<Dims> input_shapes(const Value& keys) {
    const auto size = [&](const char* name) { return size_in(keys, name); };
    const auto in_mask = [&](char axis, const char* name) { return mask_has(keys, axis) ? size(name) : 1; };
    require(size("heads") % size("kv_heads") == 0, "kv_heads is {}, which does not divide the {} heads",
            size("kv_heads"), size("heads"));
    return {{size("batch"), size("heads"), size("q_len"), size("head_dim")},
            {size("batch"), size("kv_heads"), size("kv_len"), size("head_dim")},
            {size("batch"), size("kv_heads"), size("kv_len"), size("v_head_dim")},
            {in_mask('b', "batch"), in_mask('h', "heads"), in_mask('q', "q_len"), size("kv_len")}};
}

void add_parameters(Problem& problem) {
    problem.params.set("kv_heads", size_in(problem.keys, "kv_heads"));
    problem.params.set("v_head_dim", size_in(problem.keys, "v_head_dim"));
    if (problem.keys.at("scale").is_word("auto")) {
        problem.params.set("scale", 1 / std::sqrt(static_cast<double>(problem.integer("head_dim"))));
    }
}

std::vector<Dims> output_shapes(const Problem& problem) {
    Dims shape = problem.tensors[q_index].shape;
    shape.back() = problem.tensors[v_index].shape.back();
    return {shape};
}

void rules(const Problem& problem) {
    const double scale = problem.params.at("scale").real();
    require(std::fabs(scale) <= highest_value(DType::f32), "scale is {}, but must be a finite f32", scale);
}

std::vector<Dims> independent_axes(const Problem& problem) {
    const Geometry g = Geometry::of(problem);
    std::vector<Dims> cuts;
    const auto add = [&](int64_t axis, bool cuts_keys) {
        Dims& cut = cuts.emplace_back(Dims{axis, cuts_keys ? axis : -1, cuts_keys ? axis : -1});
        if (g.has_mask) {
            cut.push_back(problem.tensors[mask_index].shape[axis] > 1 ? axis : -1);
        }
        cut.push_back(axis);
    };
    add(0, true);
    // When the heads are halved, each query head must still go with the same head of keys.
    if (g.group() == 1 || std::has_single_bit(static_cast<uint64_t>(g.kv_heads))) {
        add(1, g.kv_heads > 1);
    }
    if (!problem.flag("causal")) {
        add(2, false);
    }
    return cuts;
}

/// Two products, without the scores that a causal mask hides.
double flops(const Problem& problem) {
    const Geometry g = Geometry::of(problem);
    const auto real = [](int64_t number) { return static_cast<double>(number); };
    const double most_hidden = real(g.kv_len - g.keys_seen_by(0));
    const double rows = std::min(real(g.q_len), most_hidden);
    const double scores = real(g.q_len) * real(g.kv_len) - rows * (2 * most_hidden - rows + 1) / 2;
    return 2 * real(g.batch) * real(g.heads) * scores * real(g.head_dim + g.v_head_dim);
}

std::string title(const Problem& problem) {
    const Geometry g = Geometry::of(problem);
    const auto pair = [](int64_t first, int64_t second) {
        return first == second ? std::to_string(first) : fmt::format("{}/{}", first, second);
    };
    const int64_t offset = problem.integer("causal_offset");
    return fmt::format("{}{} heads of {}, {} x {}{}{}{}", g.batch != 1 ? fmt::format("{} x ", g.batch) : "",
                       pair(g.heads, g.kv_heads), pair(g.head_dim, g.v_head_dim), g.q_len, g.kv_len,
                       problem.flag("causal") ? ", causal" : "", offset != 0 ? fmt::format(" +{}", offset) : "",
                       g.has_mask ? ", mask " + problem.params.at("mask_axes").text() : "");
}

const std::vector<std::string> mask_axes{"bqk", "qk", "bk", "k", "bhqk", "hqk", "bhk", "hk"};

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const bool is_small = max_steps < 2000 || random.extents() == ShapeRandom::Extents::large;
    const auto batch = is_small ? 1 : random.pick<int64_t>({1, 1, 1, 2, 3});
    const auto kv_heads = random.pick<int64_t>({1, 1, 2, is_small ? 1 : 3});
    const auto group = random.pick<int64_t>({1, 1, 1, 2, is_small ? 2 : random.between(3, 8)});
    const int64_t budget = max_steps / (batch * kv_heads * group);
    Dims sizes = random.full_shape(3, budget);
    // Heads are short, whatever the sequences are.
    if (sizes[2] > 300) {
        std::swap(sizes[2], *std::ranges::min_element(sizes));
    }
    if (const double roll = random.unit(); roll < 0.15) {
        sizes = {1, std::min<int64_t>(sizes[0] * sizes[1], 8 * sizes[1] + 1), sizes[2]};
    } else if (roll < 0.4) {
        sizes[0] = sizes[1] = std::llround(std::sqrt(static_cast<double>(sizes[0] * sizes[1])));
    }
    const bool causal = random.chance(0.45);
    const int64_t spare_keys = std::max<int64_t>(sizes[1] - sizes[0], 0);
    return Value::mapping(
        {{"batch", batch},
         {"heads", kv_heads * group},
         {"kv_heads", group == 1 ? Value("heads") : Value(kv_heads)},
         {"q_len", sizes[0]},
         {"kv_len", sizes[1]},
         {"head_dim", sizes[2]},
         {"causal", causal},
         {"mask", random.chance(0.4)},
         {"scale", random.chance(0.7) ? Value("auto") : Value(random.pick({1.0, 0.125, 0.05, 0.3}))},
         {"v_head_dim", random.chance(0.8) ? Value("head_dim") : Value(random.extent(2 * sizes[2]))},
         {"causal_offset", causal ? random.pick<int64_t>({0, 0, spare_keys, random.between(0, sizes[1])}) : 0},
         {"mask_axes", random.chance(0.4) ? "bqk" : random.pick(mask_axes)}});
}

}  // namespace

Geometry Geometry::of(const Problem& problem) {
    const Dims& q = problem.tensors[q_index].shape;
    const Dims& v = problem.tensors[v_index].shape;
    return {.batch = q[0],
            .heads = q[1],
            .kv_heads = v[1],
            .q_len = q[2],
            .kv_len = v[2],
            .head_dim = q[3],
            .v_head_dim = v[3],
            .diagonal = problem.flag("causal") ? std::min(problem.integer("causal_offset"), v[2]) : v[2],
            .scale = static_cast<float>(problem.params.at("scale").real()),
            .has_mask = problem.flag("has_mask")};
}

Operator schema() {
    Key mask = flag_key("mask", {"attn_mask", "has_mask", "bias"});
    mask.parameter = "has_mask";
    return {.name = "attention",
            .known_as = {"sdpa", "flash", "attn", "mha"},
            .keys = {{.name = "batch", .fallback = 1, .minimum = 0, .known_as = {"batch_size"}},
                     {.name = "heads", .known_as = {"num_heads", "q_num_heads"}},
                     {.name = "kv_heads", .fallback = "heads", .words = {"heads"}, .known_as = {"kv_num_heads"}},
                     {.name = "q_len", .minimum = 0, .known_as = {"seq_len", "seqlen_q"}},
                     {.name = "kv_len", .known_as = {"seqlen_k"}},
                     {.name = "head_dim", .known_as = {"head_size"}},
                     flag_key("causal", {"is_causal"}),
                     mask,
                     {.name = "scale", .kind = KeyKind::real, .fallback = "auto", .words = {"auto"}},
                     {.name = "v_head_dim", .fallback = "head_dim", .words = {"head_dim"}, .added_later = true},
                     {.name = "causal_offset", .fallback = 0, .minimum = 0, .known_as = {"past"}, .added_later = true},
                     {.name = "mask_axes",
                      .kind = KeyKind::choice,
                      .fallback = "bqk",
                      .words = mask_axes,
                      .known_as = {"mask_shape"},
                      .added_later = true}},
            .tensors = {{"q"}, {"k"}, {"v"}, {.name = "mask", .present_if = "mask"}, {"dst", Role::output}},
            .dtypes = float_dtypes(),
            .axis_names = {"sequence", "head", "query", "element"},
            .real_layers = {"heads: 12, q_len: 197, kv_len: 197, head_dim: 64",
                            "heads: 32, kv_heads: 8, q_len: [1, 512], kv_len: [512, 2048], head_dim: 128",
                            "batch: 2, heads: 8, q_len: 1024, kv_len: 77, head_dim: [40, 80, 160]",
                            "heads: 12, q_len: 128, kv_len: 128, head_dim: [32, 64]",
                            "heads: 8, kv_heads: 1, q_len: 1, kv_len: 4096, head_dim: [96, 256]"},
            .reference = {.compute = reference, .independent_axes = independent_axes},
            .resolve = resolve,
            .input_shapes = input_shapes,
            .add_parameters = add_parameters,
            .output_shapes = output_shapes,
            .rules = rules,
            .data_recipes = data_recipes,
            .flops = flops,
            .title = title,
            .generate = generate};
}

}  // namespace aclbench::attention

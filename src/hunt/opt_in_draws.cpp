#include "hunt/opt_in_draws.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "hunt/numbers.h"
#include "op/schema.h"

namespace aclbench {
namespace {

constexpr double mixed_share = 0.3;
constexpr double format_share = 0.2;
constexpr double empty_share = 0.08;

bool is_of_kind(DType dtype, DType like) {
    return is_float(like) ? is_float(dtype) : is_quantized(like) && is_quantized(dtype);
}

Value common_mix(const HuntTarget& hunted, ShapeRandom& random) {
    std::vector<std::array<DType, 3>> mixes = hunted.op.common_mixes;
    std::erase_if(mixes, [&](const auto& mix) {
        return !std::ranges::all_of(mix, [&](DType dtype) { return hunted.opt_ins.takes(dtype); });
    });
    const std::array<DType, 3> mix = random.pick(mixes);
    const std::vector<std::string> names = tensor_names(hunted.op, {});
    Value types = Value::mapping({{names[0], dtype_name(mix[0])}, {names[1], dtype_name(mix[1])}});
    // Further inputs, such as a bias, go with the output unless the operands are integers.
    for (const std::string& name : std::span(names).subspan(2)) {
        if (&name == &names.back() || is_float(mix[0]) || is_block_type(mix[0])) {
            types.set(name, dtype_name(mix[2]));
        }
    }
    return types;
}

Value any_mix(const HuntTarget& hunted, DType first, ShapeRandom& random) {
    std::vector<DType> others = hunted_dtypes(hunted);
    std::erase_if(others, [&](DType dtype) { return !is_of_kind(dtype, first); });
    Value types = Value::mapping();
    for (const TensorSpec& tensor : hunted.op.tensors) {
        if (tensor.fixed_type) {
            continue;
        }
        if (types.entries().empty()) {
            types.set(tensor.name + (tensor.one_for_each.empty() ? "" : "0"), dtype_name(first));
        } else if (tensor.holds_indices()) {
            types.set(tensor.name, dtype_name(DType::s32));
        } else if (hunted.op.mixing != Mixing::none && !others.empty() &&
                   (is_float(first) || tensor.role != Role::constant) && random.chance(0.7)) {
            types.set(tensor.name, dtype_name(random.pick(others)));
        }
    }
    return types;
}

/// Libraries mostly split the channels, and the filters of weights too.
Format common_format(int rank, int64_t lanes, bool is_weights, ShapeRandom& random) {
    Format format{Dims(rank), {{std::min(rank - 1, 1), lanes}}};
    std::iota(format.order.begin(), format.order.end(), 0);
    if (is_weights && rank > 1) {
        format.blocks.insert(random.chance(0.7) ? format.blocks.end() : format.blocks.begin(), {0, lanes});
    }
    return format;
}

Format any_format(int rank, ShapeRandom& random) {
    Format format;
    for (int axis = 0; axis < rank; ++axis) {
        format.order.insert(random.chance(0.6) ? format.order.end() : format.order.begin() + random.between(0, axis),
                            axis);
    }
    for (int block = random.pick({0, 1, 1, 1, 2, 3}); block > 0; --block) {
        format.blocks.push_back({random.between(0, rank - 1), random.pick<int64_t>({2, 2, 3, 4, 4, 8})});
    }
    return format;
}

/// They point into `keys`.
std::vector<Value*> sizes_in(const Operator& op, Value& keys) {
    std::vector<Value*> sizes;
    for (const Key& key : op.keys) {
        if (Value* value = keys.find(key.name);
            value != nullptr && (is_size(key) || (key.kind == KeyKind::integer && key.minimum == 0))) {
            std::ranges::copy(integers_in(*value), std::back_inserter(sizes));
        }
    }
    return sizes;
}

/// The valid cases in which one size is changed, or it and all that equal it. They start at a random size.
template <class Resize>
std::vector<Value> with_a_size_changed(const HuntTarget& hunted, Value keys, ShapeRandom& random, Resize resize) {
    const auto count = std::ssize(sizes_in(hunted.op, keys));
    const int64_t first = random.between(0, std::max<int64_t>(count - 1, 0));
    std::vector<Value> valid;
    for (int64_t turn = 0; turn < 2 * count; ++turn) {
        Value changed = keys;
        const std::vector<Value*> sizes = sizes_in(hunted.op, changed);
        const Value* chosen = sizes[(first + turn / 2) % count];
        const int64_t old = chosen->integer();
        for (Value* size : sizes) {
            *size = size == chosen || (turn % 2 == 1 && size->integer() == old) ? resize(old) : size->integer();
        }
        if (hunted.resolve(changed)) {
            valid.push_back(std::move(changed));
        }
    }
    return valid;
}

/// Grows the case as little as gives whole blocks of `length` elements.
void fit_blocks(const HuntTarget& hunted, Value& keys, int64_t length, ShapeRandom& random) {
    const std::vector<Value> grown =
        with_a_size_changed(hunted, keys, random, [&](int64_t size) { return round_up(size, length); });
    if (!grown.empty()) {
        keys = std::ranges::min(grown, {}, [&](const Value& one) { return steps_of(*hunted.resolve(one)); });
    }
}

void make_empty(const HuntTarget& hunted, Value& keys, ShapeRandom& random) {
    const std::vector<Value> emptied = with_a_size_changed(hunted, keys, random, [](int64_t) { return 0; });
    keys = emptied.empty() ? keys : emptied.front();
}

void make_scalars(const HuntTarget& hunted, Value& keys, ShapeRandom& random) {
    Value changed = keys;
    for (const Key& key : hunted.op.keys) {
        if (key.kind == KeyKind::shape && (key.optional || random.chance(0.7))) {
            changed.set(key.name, Dims{});
        } else if (key.kind == KeyKind::axis || key.kind == KeyKind::axes) {
            changed.erase(key.name);
        }
    }
    keys = hunted.resolve(changed) ? changed : keys;
}

/// Gives each later word that the target takes as large a share as a released one has.
void draw_later_words(const HuntTarget& hunted, Value& keys, ShapeRandom& random) {
    for (const Key& key : hunted.op.keys) {
        const std::vector<std::string> words = hunted.opt_ins.words_of(key);
        if (words.size() + key.later_words.size() == key.words.size()) {
            continue;
        }
        const std::string word = random.pick(words);
        if (std::ranges::count(key.later_words, word) > 0 && hunted.resolve(Value(keys).set(key.name, word))) {
            keys.set(key.name, word);
        }
    }
}

}  // namespace

std::vector<DType> hunted_dtypes(const HuntTarget& hunted) {
    std::vector<DType> dtypes = hunted.op.dtypes;
    std::erase_if(dtypes, [&](DType dtype) { return !hunted.opt_ins.takes(hunted.op, dtype); });
    return dtypes;
}

Value draw_dtype(const HuntTarget& hunted, DType word, ShapeRandom& random) {
    const OptIns& opt_ins = hunted.opt_ins;
    if ((opt_ins.mixed_types || hunted.op.user) && !opt_ins.listed_dtypes.empty()) {
        return random.pick(opt_ins.listed_dtypes);
    }
    if (!opt_ins.mixed_types || !random.chance(mixed_share)) {
        return dtype_name(word);
    }
    return !hunted.op.common_mixes.empty() && random.chance(0.75) ? common_mix(hunted, random)
                                                                  : any_mix(hunted, word, random);
}

DType type_for_generator(const Operator& op, DType first) {
    return std::ranges::count(op.dtypes, first) > 0 ? first : op.dtypes.front();
}

DType first_type(const Operator& op, const Value& dtype) {
    const Value* word = dtype.is(Value::Kind::text) ? &dtype : dtype.find(tensor_names(op, {}).front());
    return word != nullptr ? parse_dtype(word->text()).value_or(DType::f32) : DType::f32;
}

Value draw_format(const HuntTarget& hunted, const Problem& problem, ShapeRandom& random) {
    if (!hunted.opt_ins.listed_formats.empty()) {
        return random.pick(hunted.opt_ins.listed_formats);
    }
    const bool is_common = random.chance(0.6);
    const auto lanes = random.pick<int64_t>({4, 8, 16});
    const bool formats_weights = random.chance(0.6);
    const double share = is_common ? random.pick({1.0, 1.0, 0.6}) : 0.6;
    Value formats = Value::mapping();
    for (const TensorDesc* tensor : problem.tensors_with_buffers()) {
        const bool is_weights = tensor->role == Role::constant;
        if (is_block_type(tensor->dtype) || !random.chance(share) ||
            (is_common && is_weights && (!formats_weights || tensor->rank() == 1))) {
            continue;
        }
        formats.set(tensor->name, (is_common ? common_format(tensor->rank(), lanes, is_weights, random)
                                             : any_format(tensor->rank(), random))
                                      .tag());
    }
    return formats;
}

void add_opt_ins(const HuntTarget& hunted, Value& keys, ShapeRandom& random) {
    draw_later_words(hunted, keys, random);
    const Value types = keys.at("dtype");
    for (size_t index = 0; types.is(Value::Kind::mapping) && index < types.entries().size(); ++index) {
        const int64_t length = item_length(parse_dtype(types.entries()[index].second.text()).value_or(DType::f32));
        if (length > 1 && !hunted.resolve(keys)) {
            fit_blocks(hunted, keys, length, random);
        }
    }
    const std::optional<Case> drawn =
        hunted.opt_ins.empty_tensors || hunted.opt_ins.formats ? hunted.resolve(keys) : std::nullopt;
    if (!drawn) {
        return;
    }
    // Large cases are few, and should stay what they were drawn for.
    const bool is_small = steps_of(*drawn) < 100'000;
    if (hunted.opt_ins.empty_tensors && is_small && random.chance(empty_share)) {
        random.chance(0.25) ? make_scalars(hunted, keys, random) : make_empty(hunted, keys, random);
    }
    if (hunted.opt_ins.formats && !hunted.pins.pins("format") &&
        random.chance(hunted.opt_ins.listed_formats.size() > 1 ? 1
                      : is_small                               ? format_share
                                                               : 0.05)) {
        keys.set("format", draw_format(hunted, hunted.resolve(keys).value_or(*drawn).problem, random));
    }
}

}  // namespace aclbench

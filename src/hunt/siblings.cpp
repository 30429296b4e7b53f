#include "hunt/siblings.h"

#include <algorithm>

#include "hunt/edge_quantization.h"
#include "hunt/numbers.h"
#include "hunt/opt_in_draws.h"
#include "op/schema.h"
#include "sweep/keys.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

/// Another value of one of the operator's own keys: that of another case, or this one with its numbers moved about.
Value other_own_value(const HuntTarget& hunted, const Case& elder, const std::string& name, ShapeRandom& random) {
    const Value own = operator_keys(hunted.op, elder.mapping);
    Value value = own.has(name) ? own.at(name) : Value();
    const std::vector<Value*> numbers = integers_in(value);
    const Key& key = *find_key(hunted.op, name);
    if (key.kind == KeyKind::boolean) {
        return !value.boolean();
    }
    if (key.kind == KeyKind::choice) {
        return random.pick(hunted.opt_ins.words_of(key));
    }
    if (numbers.empty() || random.chance(0.25)) {
        const Value other =
            generate_keys(hunted.op, random, type_for_generator(hunted.op, elder.problem.dtype()), 4000);
        return other.has(name) ? other.at(name) : value;
    }
    Value& first = *random.pick(numbers);
    Value& second = *random.pick(numbers);
    const double roll = random.unit();
    if (roll < 0.35) {
        std::swap(first, second);
    } else {
        const int64_t step = random.pick({-1, 1});
        first = first.integer() + step;
        second = second.integer() - (roll < 0.65 ? step : 0);
    }
    return value;
}

Value other_value(const HuntTarget& hunted, const Case& elder, const std::string& name, ShapeRandom& random) {
    if (name == "dtype") {
        return draw_dtype(hunted, random.pick(hunted_dtypes(hunted)), random);
    }
    if (name == "quant") {
        return is_quantized(elder.problem.dtype()) ? edge_quantization(elder.problem, random) : Value();
    }
    if (name == "format") {
        return draw_format(hunted, elder.problem, random);
    }
    if (name == "in_place") {
        return !elder.problem.in_place();
    }
    return name == "threads" ? Value(random.between(1, 4)) : other_own_value(hunted, elder, name, random);
}

bool has_shapes_of(const Case& elder, const Case& sibling) {
    return std::ranges::equal(elder.problem.tensors, sibling.problem.tensors, {}, &TensorDesc::shape,
                              &TensorDesc::shape);
}

}  // namespace

std::vector<std::string> sibling_keys(const HuntTarget& hunted) {
    std::vector<std::string> names;
    // The operator's options come most often.
    for (int round = 0; round < 3; ++round) {
        for (const Key& key : hunted.op.keys) {
            // Other sizes make other shapes, which few caches confuse.
            if (!key.is_held && (!is_size(key) || round == 0)) {
                names.push_back(key.name);
            }
        }
    }
    names.insert(names.end(), {"dtype", "quant", "in_place"});
    if (hunted.target.capabilities().splits_windows) {
        names.emplace_back("threads");
    }
    if (hunted.opt_ins.formats) {
        names.emplace_back("format");
    }
    std::erase_if(names, [&](const std::string& name) { return hunted.pins.pins(name); });
    return names;
}

std::vector<Case> siblings_of(const HuntTarget& hunted, const Case& elder, const std::string& key,
                              ShapeRandom& random) {
    std::vector<Case> siblings;
    const bool wants_shapes = random.chance(0.8);
    for (int attempt = 0; attempt < 6; ++attempt) {
        const Value value = other_value(hunted, elder, key, random);
        std::optional<Case> sibling =
            value.is(Value::Kind::null) ? std::nullopt : hunted.resolve(Value(elder.mapping).set(key, value));
        if (!sibling || sibling->id == elder.id || steps_of(*sibling) > 8 * steps_of(elder) + 4000) {
            continue;
        }
        const bool telling = !wants_shapes || has_shapes_of(elder, *sibling);
        siblings.insert(telling ? siblings.begin() : siblings.end(), std::move(*sibling));
        if (telling) {
            break;
        }
    }
    return siblings;
}

}  // namespace aclbench

#include "user/edge_keys.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"

namespace aclbench::user {
namespace {

std::vector<const Key*> extents_of(const Definition& definition) {
    std::vector<const Key*> extents;
    for (const Key& key : definition.keys()) {
        if (key.is_extent) {
            extents.push_back(&key);
        }
    }
    return extents;
}

/// The case's rough cost, in a hunt's units. Infinite if the keys are invalid or give an empty tensor.
double cost_of(const Definition& definition, const Value& keys) {
    double cost = HUGE_VAL;
    std::ignore = verdict_of([&] {
        const Definition::Sizes sizes = definition.sizes(keys);
        const auto is_empty = [](const Dims& shape) { return element_count(shape) == 0; };
        if (std::ranges::none_of(sizes.inputs, is_empty) && std::ranges::none_of(sizes.outputs, is_empty)) {
            cost = 4 * sizes.elements() + sizes.steps;
        }
    });
    return cost;
}

/// 0 for valid keys, and more the further they are from that.
size_t invalidity_of(const Definition& definition, const Value& keys) {
    size_t broken = SIZE_MAX;
    std::ignore = verdict_of([&] { broken = definition.broken_rules(keys).size(); });
    return broken > 0 ? std::max(broken, broken + 1) : std::isinf(cost_of(definition, keys)) ? 1 : 0;
}

/// Copies of `keys` with `key` at or just above `size`. Some also change another extent, in case a rule ties the two.
std::vector<Value> resized(const Definition& definition, const Value& smallest, const Value& keys, const Key& key,
                           int64_t size) {
    const int64_t old = keys.at(key.name).integer();
    const int64_t unit = std::max<int64_t>(smallest.at(key.name).integer(), 1);
    std::vector<Value> candidates;
    for (const int64_t near : {size, round_up(size, unit), size + unit - 1, round_up(size, std::max(old, unit))}) {
        const Value alone = Value(keys).set(key.name, near);
        if (std::ranges::count(candidates, alone) > 0) {
            continue;
        }
        candidates.push_back(alone);
        for (const Key* other : extents_of(definition)) {
            // Asking Python for shapes is slow. In that case, only extents with the same default are tried together.
            if (other == &key || (definition.asks_for_shapes() && other->fallback != key.fallback)) {
                continue;
            }
            const int64_t own = keys.at(other->name).integer();
            for (const int64_t tied : {own + near - old, ceil_div(own * near, std::max<int64_t>(old, 1))}) {
                candidates.push_back(Value(alone).set(other->name, std::max<int64_t>(tied, 1)));
            }
        }
    }
    return candidates;
}

}  // namespace

Value smallest_keys(const Definition& definition) {
    const Value& description = definition.description();
    if (definition.asks_for_shapes()) {
        return description.at("sample").at("keys");
    }
    const std::vector<const Key*> extents = extents_of(definition);
    Value keys = Value::mapping();
    for (const Key& key : definition.keys()) {
        keys.set(key.name, key.is_extent ? Value(1) : key.fallback);
    }
    // A walk that never moves to keys which break more rules. Small sizes are tried first.
    Random random(0);
    size_t invalidity = invalidity_of(definition, keys);
    constexpr int attempts = 20'000;
    for (int attempt = 0; attempt < attempts && invalidity > 0 && !extents.empty(); ++attempt) {
        const int64_t other = keys.at(random.pick(extents)->name).integer();
        const int64_t written = random.pick(description.at("numbers").integers());
        const auto size = random.pick<int64_t>({other, other + 1, random.between(1, 4 + attempt / 50), written,
                                                written + 1, other * written, int64_t{1} << random.between(0, 12)});
        Value moved = keys;
        for (int count = random.pick({1, 1, 2, 4}); count > 0 && size > 0 && size < (1 << 24); --count) {
            moved.set(random.pick(extents)->name, size);
        }
        if (const size_t now = invalidity_of(definition, moved); now <= invalidity) {
            invalidity = now;
            keys = std::move(moved);
        }
    }
    if (invalidity > 0) {
        const Status status = verdict_of([&] { definition.sizes(keys); });
        throw InputError(fmt::format("{}:{}: no sizes were found for which {} is valid; with {}, {}",
                                     description.at("shown_path").text(), description.at("line").integer(),
                                     description.at("name").text(), keys.to_yaml(),
                                     status.ok() ? "a tensor is empty" : status.reason()));
    }
    const Value ones = [&] {
        Value all = keys;
        std::ranges::for_each(extents, [&](const Key* key) { all.set(key->name, 1); });
        return all;
    }();
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        for (const Key* key : extents) {
            Dims sizes = description.at("numbers").integers();
            for (int64_t step = 1; step <= 64; ++step) {
                sizes.insert(sizes.end(), {step, std::max<int64_t>(keys.at(key->name).integer() / step, 1)});
            }
            for (const int64_t size : sizes) {
                if (size < 1 || size >= keys.at(key->name).integer()) {
                    continue;
                }
                for (Value& candidate : resized(definition, ones, keys, *key, size)) {
                    if (cost_of(definition, candidate) < cost_of(definition, keys)) {
                        keys = std::move(candidate);
                        has_shrunk = true;
                    }
                }
            }
        }
    }
    return keys;
}

Value draw_keys(const Definition& definition, const Value& smallest, ShapeRandom& random, int64_t max_steps) {
    std::vector<const Key*> extents;
    for (const Key* key : extents_of(definition)) {
        extents.insert(extents.begin() + random.between(0, std::ssize(extents)), key);
    }
    // An operator whose smallest case is already costly must still get a variety of sizes.
    const double least = cost_of(definition, smallest);
    const bool is_tiny = max_steps < 1000;
    const double limit =
        std::max({static_cast<double>(max_steps), 2 * least, std::min((is_tiny ? 4 : 40) * least, least + 3e6)});
    const auto budget = static_cast<int64_t>(std::max(static_cast<double>(max_steps) / least, is_tiny ? 16.0 : 2000.0));
    const Dims sizes = extents.empty() ? Dims() : random.full_shape(static_cast<int>(extents.size()), budget);

    Value options = smallest;
    for (const Key& key : definition.keys()) {
        if (!key.is_extent && !key.is_held) {
            options.set(key.name, random.pick(definition.choices_of(key)));
        }
    }
    Value keys = options;
    for (size_t index = 0; index < extents.size(); ++index) {
        keys.set(extents[index]->name, sizes[index]);
    }
    if (cost_of(definition, keys) <= limit) {
        return keys;
    }
    keys = options;
    for (size_t index = 0; index < extents.size(); ++index) {
        bool is_too_costly = true;
        const int64_t unit = random.chance(0.5) ? smallest.at(extents[index]->name).integer() : 1;
        for (int64_t size = sizes[index] * unit; size > 1 && is_too_costly; size /= 3) {
            is_too_costly = false;
            for (Value& candidate : resized(definition, smallest, keys, *extents[index], size)) {
                if (const double cost = cost_of(definition, candidate); std::isfinite(cost)) {
                    is_too_costly = cost > limit;
                    keys = is_too_costly ? keys : candidate;
                    break;
                }
            }
        }
    }
    return keys;
}

std::vector<Value> smaller_keys(const Definition& definition, const Value& smallest, const Value& keys) {
    std::vector<Value> smaller;
    const double cost = cost_of(definition, keys);
    for (const Key* key : extents_of(definition)) {
        const int64_t size = keys.at(key->name).integer();
        for (const int64_t lower : {smallest.at(key->name).integer(), size / 2}) {
            for (Value& candidate :
                 lower > 0 && lower < size ? resized(definition, smallest, keys, *key, lower) : std::vector<Value>()) {
                if (cost_of(definition, candidate) < cost) {
                    smaller.push_back(std::move(candidate));
                    break;
                }
            }
        }
    }
    return smaller;
}

}  // namespace aclbench::user

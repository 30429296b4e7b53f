#include "hunt/steering.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "hunt/numbers.h"
#include "hunt/opt_in_draws.h"
#include "hunt/refusal_text.h"
#include "op/schema.h"
#include "sweep/keys.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

constexpr int first_search_tries = 6000;
constexpr int64_t exploring_steps = 4000;
constexpr double usual_f32_share = 0.25;
constexpr size_t remembered_cases = 64;

void copy_key(Value& keys, const std::string& name, const Value& from) {
    if (const Value* value = from.find(name)) {
        keys.set(name, *value);
    } else {
        keys.erase(name);
    }
}

/// One change of the kinds that narrow kernels ask for. `hints` are numbers that the refusal quotes.
void tame(Value& keys, const Key& key, const Value& other, const Dims& hints, ShapeRandom& random) {
    Value* value = keys.find(key.name);
    const std::vector<Value*> numbers = value != nullptr ? integers_in(*value) : std::vector<Value*>();
    const bool hinted = !hints.empty() && random.chance(0.5);
    const double roll = random.unit();
    if (numbers.empty() || roll < 0.2) {
        copy_key(keys, key.name, other);
    } else if (is_size(key) && roll < 0.85) {
        Value* number = random.pick(numbers);
        const int64_t size = number->integer();
        const int64_t multiple = hinted ? std::max<int64_t>(random.pick(hints), 1) : int64_t{1} << random.between(0, 7);
        const auto rounded = random.pick<int64_t>(
            {1, random.pick(numbers)->integer(), random.between(2, 4), multiple, round_up(size, multiple)});
        if (size > 1 && random.chance(0.3)) {
            replace_integer(keys, size, rounded);
        } else {
            *number = rounded;
        }
    } else if (is_size(key)) {
        const int64_t multiple = int64_t{1} << random.between(1, 5);
        for (Value* number : numbers) {
            *number = round_up(number->integer(), multiple);
        }
    } else if (roll < 0.5) {
        keys.erase(key.name);
    } else {
        const int64_t wanted = hinted ? random.pick(hints) : random.pick<int64_t>({0, 1, 1, 2, 3, 3, 5, 7});
        for (Value* number : roll < 0.85 ? numbers : std::vector{random.pick(numbers)}) {
            *number = wanted;
        }
    }
}

}  // namespace

Steering::Steering(const HuntTarget& hunted, std::string impl) : hunted_(hunted), impl_(std::move(impl)) {}

Value Steering::fresh_keys(ShapeRandom& random, const Generator& generate, double f32_share) const {
    const Operator& op = hunted_.op;
    std::vector<DType> dtypes = hunted_dtypes(hunted_);
    if (!accepted_.empty() && random.chance(0.85)) {
        std::erase_if(dtypes,
                      [&](DType dtype) { return dtype_refusals_.contains(dtype) && dtype_refusals_.at(dtype) > 8; });
    }
    const bool favourite = random.chance(f32_share) && std::count(dtypes.begin(), dtypes.end(), DType::f32) > 0;
    const DType word = favourite || dtypes.empty() ? DType::f32 : random.pick(dtypes);
    Value dtype = draw_dtype(hunted_, word, random);
    // Keys that go with a type are only drawn if the generator knows the type.
    if (hunted_.pins.pins("dtype")) {
        Value pinned = generate_keys(op, random, word, exploring_steps);
        Random pin_random(pin_seed_);
        hunted_.pins.draw(pinned, pin_random);
        dtype = pinned.at("dtype");
    }
    Value keys = operator_keys(op, generate(type_for_generator(op, first_type(op, dtype))));
    keys.set("op", op.name).set("dtype", dtype);
    keys.set("in_place", op.can_run_in_place && random.chance(0.25) && dtype.is(Value::Kind::text));
    add_opt_ins(hunted_, keys, random);
    return keys;
}

bool Steering::accepts(CaseRunner& runner, Value& keys) {
    try {
        Random pin_random(pin_seed_);
        hunted_.pins.draw(keys, pin_random);
    } catch (const InputError&) {
        return false;
    }
    const std::optional<Case> candidate = hunted_.resolve(keys);
    if (!candidate) {
        if (accepted_.empty() && refused_ == 0) {
            note_invalid(keys);
        }
        return false;
    }
    const double steps = steps_of(*candidate);
    if (step_limit_ == 0) {
        step_limit_ = 4 * steps;
    } else if (steps > std::max(step_limit_, 8 * fewest_accepted_steps_) && !accepted_.empty()) {
        return false;
    }
    const Verdict verdict = runner.offer(hunted_.target_index, *candidate, impl_).front().verdict;
    int& dtype_refusals = dtype_refusals_[candidate->problem.dtype()];
    if (verdict.status == CaseStatus::unsupported) {
        ++refused_;
        dtype_refusals += dtype_refusals >= 0 && keys.at("dtype").is(Value::Kind::text) ? 1 : 0;
        const auto order = static_cast<int64_t>(obstacles_.size());
        Obstacle& obstacle =
            obstacles_.try_emplace(read_refusal(verdict.detail).kind, Obstacle{{}, {}, order}).first->second;
        ++obstacle.times_met;
        if (obstacle.example.empty() || steps < 1e7) {
            obstacle.example = verdict.detail;
            obstacle.keys = keys;
        }
        return false;
    }
    // A `validate` that crashes is a fault too, which the check will meet again.
    fewest_accepted_steps_ = accepted_.empty() ? steps : std::min(steps, fewest_accepted_steps_);
    dtype_refusals = -1;
    return true;
}

void Steering::note_invalid(const Value& keys) {
    std::string why;
    try {
        why = resolve_case(keys, hunted_.catalogue, 0).validity.reason();
    } catch (const InputError& error) {
        why = error.what();
    }
    Obstacle& obstacle = invalidities_.try_emplace(read_refusal(why).kind, Obstacle{why, {}}).first->second;
    ++obstacle.times_met;
}

std::optional<Value> Steering::explore(CaseRunner& runner, ShapeRandom& random) {
    const Value other = fresh_keys(
        random, [&](DType dtype) { return generate_keys(hunted_.op, random, dtype, exploring_steps); },
        usual_f32_share);
    Value keys = other;
    std::string refusal;
    if (!obstacles_.empty() && random.chance(0.85)) {
        Obstacle& least_tried = std::min_element(obstacles_.begin(), obstacles_.end(), [](auto& left, auto& right) {
                                    return left.second.tries < right.second.tries;
                                })->second;
        ++least_tried.tries;
        keys = least_tried.keys;
        refusal = least_tried.example;
    }
    // Where one sentence stands for every rule, only a case that is plain in most respects gets through.
    const double boldness = random.pick({0.0, 0.0, 0.0, 0.0, 0.3, 0.9});
    for (const Key& key : hunted_.op.keys) {
        if (random.chance(boldness) && !key.fallback.is(Value::Kind::null) && !key.is_extent) {
            keys.erase(key.name);
        }
    }
    std::vector<const Key*> suspects;
    for (const Key& key : hunted_.op.keys) {
        suspects.insert(suspects.end(),
                        key.is_held                                   ? 0
                        : refusal.find(key.name) != std::string::npos ? 8
                        : is_size(key)                                ? 3
                                                                      : 1,
                        &key);
    }
    const Dims hints = read_refusal(refusal).numbers;
    for (int change = random.pick({1, 1, 2, 3}); change > 0 && !suspects.empty(); --change) {
        tame(keys, *random.pick(suspects), other, hints, random);
    }
    if (random.chance(0.15)) {
        for (const char* name : {"dtype", "in_place", "format"}) {
            copy_key(keys, name, other);
        }
    }
    return accepts(runner, keys) ? std::optional(std::move(keys)) : std::nullopt;
}

int64_t Steering::common_divisor(const std::string& name, size_t index) {
    int64_t divisor = 0;
    for (Value& keys : accepted_) {
        const std::vector<Value*> numbers = keys.has(name) ? integers_in(*keys.find(name)) : std::vector<Value*>();
        divisor = std::gcd(divisor, index < numbers.size() ? numbers[index]->integer() : 0);
    }
    return std::max<int64_t>(divisor, 1);
}

void Steering::approach_key(CaseRunner& runner, Value& keys, const std::string& name, const Value& wanted) {
    const auto adopt = [&](Value candidate) {
        const bool moved = candidate != keys && accepts(runner, candidate);
        if (moved) {
            keys = std::move(candidate);
        }
        return moved;
    };
    Value whole = keys;
    copy_key(whole, name, wanted);
    if (whole == keys || adopt(whole) || !keys.has(name) || !wanted.has(name)) {
        return;
    }
    Value goal = wanted.at(name);
    const std::vector<Value*> goals = integers_in(goal);
    const bool rounds = is_size(*find_key(hunted_.op, name));
    for (size_t index = 0; !goals.empty() && index < integers_in(*keys.find(name)).size(); ++index) {
        const int64_t size = goals[index % goals.size()]->integer();
        int64_t tried = -1;
        for (const int64_t multiple :
             rounds ? Dims{1, 2, 4, 8, 16, 32, 64, 128, common_divisor(name, index)} : Dims{1}) {
            const int64_t rounded = rounds ? round_up(size, multiple) : size;
            if (std::exchange(tried, rounded) == rounded) {
                continue;
            }
            Value alone = keys;
            const int64_t old = std::exchange(*integers_in(*alone.find(name))[index], rounded).integer();
            Value together = keys;
            const bool shared = replace_integer(rounds && old > 1 ? together : *together.find(name), old, rounded) > 1;
            Value square = keys;
            if (old == rounded || adopt(alone) || (shared && adopt(together)) ||
                (replace_twins(*square.find(name), index, rounded) && adopt(square))) {
                break;
            }
        }
    }
}

Value Steering::approach(CaseRunner& runner, ShapeRandom& random, const Value& wanted) {
    const Value anchor = random.pick(accepted_);
    // Sizes are given up last, and in a block: they are the edge cases, and other keys depend on them.
    std::vector<std::string> names{"dtype", "in_place"};
    std::vector<std::string> sizes;
    for (const Key& key : hunted_.op.keys) {
        std::vector<std::string>& list = is_size(key) ? sizes : names;
        list.insert(list.begin() + random.between(0, std::ssize(list)), key.name);
    }
    names.insert(names.begin(), "format");
    Value keys = wanted;
    std::vector<std::string> given_up;
    bool accepted = false;
    for (auto name = names.begin(); name != names.end() && !accepted; ++name) {
        const Value before = keys;
        copy_key(keys, *name, anchor);
        if (keys != before) {
            given_up.push_back(*name);
            accepted = accepts(runner, keys);
        }
    }
    if (!accepted) {
        keys = anchor;
        given_up.insert(given_up.begin(), sizes.begin(), sizes.end());
    }
    for (const std::string& name : given_up) {
        approach_key(runner, keys, name, wanted);
    }
    return keys;
}

void Steering::remember(const Value& keys, ShapeRandom& random) {
    if (accepted_.size() < remembered_cases) {
        accepted_.push_back(keys);
    } else {
        accepted_[random.between(0, remembered_cases - 1)] = keys;
    }
}

std::optional<Value> Steering::draw(CaseRunner& runner, ShapeRandom& random, const Generator& generate,
                                    int64_t max_steps) {
    if (hopeless_) {
        return std::nullopt;
    }
    pin_seed_ = random.bits();
    Value keys;
    for (int attempt = 0; attempt < 3; ++attempt) {
        // A large output of a narrow type has up to four times the elements to check.
        keys = fresh_keys(random, generate, max_steps > 10'000'000 ? 0.7 : usual_f32_share);
        step_limit_ = 0;
        if (accepts(runner, keys)) {
            // Other cases start from those remembered, and must not inherit a great size.
            if (max_steps <= 10 * exploring_steps || accepted_.empty()) {
                remember(keys, random);
            }
            return keys;
        }
    }
    step_limit_ = std::max(step_limit_, 4 * static_cast<double>(max_steps));
    // The search goes on a little after its first success, as what is accepted may lie in separate regions.
    for (int attempt = 0; attempt < (accepted_.empty() ? first_search_tries : 2); ++attempt) {
        pin_seed_ = accepted_.empty() ? random.bits() : pin_seed_;
        if (const std::optional<Value> found = explore(runner, random)) {
            remember(*found, random);
        }
    }
    hopeless_ = accepted_.empty();
    if (hopeless_) {
        return std::nullopt;
    }
    keys = approach(runner, random, keys);
    if (max_steps <= 10 * exploring_steps) {
        remember(keys, random);
    }
    return keys;
}

std::vector<std::string> Steering::last_refusals() const {
    std::vector<std::string> refusals;
    for (const auto& [kind, obstacle] : obstacles_) {
        if (obstacle.order + 3 >= std::ssize(obstacles_)) {
            refusals.push_back(obstacle.example);
        }
    }
    return refusals;
}

std::string Steering::commonest_refusal() const {
    const auto most = std::ranges::max_element(obstacles_, {}, [](const auto& one) { return one.second.times_met; });
    return most != obstacles_.end() ? most->second.example : "";
}

std::string Steering::rarest_broken_rule() const {
    const auto least =
        std::ranges::min_element(invalidities_, {}, [](const auto& one) { return one.second.times_met; });
    return least != invalidities_.end() ? least->second.example : "";
}

}  // namespace aclbench

#include "hunt/shrinker.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <numeric>
#include <set>
#include <unordered_set>

#include "check/data_sets.h"
#include "hunt/edge_placement.h"
#include "hunt/numbers.h"
#include "op/schema.h"
#include "sweep/keys.h"
#include "sweep/resolve.h"

namespace aclbench {
namespace {

/// What to try in place of a number, smallest first: small sizes, those around vector widths, those with the same
/// remainders, and steps of a bisection.
std::set<int64_t> smaller_numbers(int64_t number) {
    std::set<int64_t> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 24, 32, 33, 64, 65, 128, 129, 256, 257};
    for (const int64_t width : {4, 8, 16, 32, 64}) {
        numbers.insert({number % width, number % width + width, number - width});
    }
    for (int64_t step = number / 2; step > 0; step /= step > number / 16 ? 2 : 4) {
        numbers.insert(number - step);
    }
    numbers.insert({number - 2, number - 1});
    std::erase_if(numbers, [&](int64_t smaller) { return smaller < 0 || smaller >= number; });
    return numbers;
}

/// The exact stride at which an index overflows tells nothing, and finding it would take hundreds of checks.
std::set<int64_t> smaller_distances(int64_t distance) {
    constexpr int64_t largest_exact = 1 << 20;
    if (distance <= largest_exact) {
        return smaller_numbers(distance);
    }
    std::set<int64_t> distances{0, 1, 2, 3, 17, 257, 4097, 65'537, largest_exact};
    for (int64_t power = int64_t{1} << 24; power <= distance / 2; power *= 2) {
        distances.insert(power);
    }
    distances.insert(static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(distance - 1))));
    return distances;
}

class Shrinker {
public:
    Shrinker(const HuntTarget& hunted, CaseRunner& runner, const Recorder& recorder, Failure failure, double seconds,
             const RunConditions& conditions)
        : hunted_(hunted),
          runner_(runner),
          recorder_(recorder),
          best_(std::move(failure)),
          tried_{best_.failed.id},
          seconds_(seconds),
          conditions_(conditions) {}

    Failure run() && {
        simplify();
        // A library's cache may have let a candidate that passed hide the fault from those after it.
        if (!hunted_.target.capabilities().restart_is_costly && !best_.earlier && has_time() &&
            !fail_alike(check(best_.failed).verdict, best_.outcome.verdict)) {
            checks_afresh_ = true;
            tried_ = {best_.failed.id};
            simplify();
        }
        return std::move(best_);
    }

private:
    void simplify() {
        take_the_plainest();
        for (uint64_t before = 0; before != best_.failed.id && has_time();) {
            before = best_.failed.id;
            // Sizes come late: among few values a fault shows by luck, and then every key seems to matter.
            drop_tuning();
            drop_keys();
            drop_entries("dtype");
            drop_entries("format");
            choose_earlier_words();
            drop_padding();
            follow_the_operator();
            lower_numbers(false);
            lower_equal_numbers();
            lower_numbers(true);
            pad_plainly();
        }
    }

    /// The case that differs from `candidate` as the best case's earlier sibling differs from it.
    std::optional<Case> earlier_than(const Case& candidate) const {
        Value earlier = candidate.mapping;
        for (const Case* one : {&best_.failed, &*best_.earlier}) {
            for (const auto& entry : one->mapping.entries()) {
                const Value* was = best_.earlier->mapping.find(entry.first);
                if (was == nullptr) {
                    earlier.erase(entry.first);
                } else if (!mapping().has(entry.first) || mapping().at(entry.first) != *was) {
                    earlier.set(entry.first, *was);
                }
            }
        }
        return hunted_.resolve(earlier);
    }

    Outcome check(const Case& candidate) {
        if (best_.earlier) {
            const std::optional<Case> earlier = earlier_than(candidate);
            return earlier && earlier->id != candidate.id
                       ? hunted_.check_after(runner_, &*earlier, candidate, best_.outcome.variant, conditions_)
                       : Outcome();
        }
        if (checks_afresh_) {
            runner_.executor().forget_earlier_cases(best_.outcome.target);
        }
        return hunted_.check(runner_, candidate, best_.outcome.variant, conditions_);
    }

    bool has_time() const {
        return std::chrono::steady_clock::now() - start_ < std::chrono::duration<double>(seconds_);
    }
    bool is_free(const std::string& name) const { return name != "op" && !hunted_.pins.pins(name); }
    const Value& mapping() const { return best_.failed.mapping; }

    /// The best case, spelt so that each number stands alone.
    Value keys() const {
        Value spelt = mapping();
        for (Value::Entry& entry : spelt.entries()) {
            if (const Key* key = find_key(hunted_.op, entry.first); key != nullptr && is_free(entry.first)) {
                entry.second =
                    entry.first == "padding" ? placement_of(best_.failed.problem) : full_form(*key, entry.second);
            }
        }
        return spelt;
    }

    bool still_fails(std::optional<Case> candidate) {
        if (!candidate || !has_time() || !tried_.insert(candidate->id).second) {
            return false;
        }
        const std::vector<TensorDesc>& tensors = candidate->problem.tensors;
        // Smaller strides must not make a view overlap itself, which would be a new property of the case.
        const auto is_tangled = [](const TensorDesc& one) {
            return one.overlaps_itself() && std::count(one.strides.begin(), one.strides.end(), 0) == 0;
        };
        if (std::any_of(tensors.begin(), tensors.end(), is_tangled) ||
            (candidate->problem.has_empty_tensor() && !best_.failed.problem.has_empty_tensor()) ||
            (has_aliased_input(candidate->problem) && !has_aliased_input(best_.failed.problem)) ||
            steps_of(*candidate) > 2 * steps_of(best_.failed) + 1000) {
            return false;
        }
        Outcome outcome = check(*candidate);
        if (!fail_alike(outcome.verdict, best_.outcome.verdict) || recorder_.is_known_failure(*candidate, outcome)) {
            return false;
        }
        // A race strikes by chance, and a case in which it seldom does is no use as a test.
        constexpr int repeats_of_a_race = 4;
        for (int repeat = 0; outcome.verdict.reason == Reason::race && repeat < repeats_of_a_race; ++repeat) {
            if (!is_failure(check(*candidate).verdict.status)) {
                return false;
            }
        }
        std::optional<Case> earlier = best_.earlier ? earlier_than(*candidate) : std::nullopt;
        best_ = {std::move(*candidate), std::move(outcome), std::move(earlier), best_.passes_alone};
        return true;
    }

    bool attempt(Value candidate) {
        for (const auto& [name, value] : mapping().entries()) {
            if (!is_free(name)) {
                candidate.set(name, value);
            }
        }
        const std::optional<Case> resolved = hunted_.resolve(candidate);
        if (still_fails(resolved)) {
            return true;
        }
        // With other sizes, it takes other offsets for a tensor to end at a guard page.
        const bool flushes = resolved && best_.outcome.verdict.reason == Reason::out_of_bounds && is_free("padding") &&
                             needs_flush_placement(hunted_.target.device) &&
                             steps_of(*resolved) < steps_of(best_.failed);
        return flushes && still_fails(hunted_.resolve(
                              candidate.set("padding", flush_placement(resolved->problem, hunted_.target.device))));
    }

    static Value without(Value keys, const std::string& name) {
        keys.erase(name);
        return keys;
    }

    /// When nearly every case fails, each try that succeeds may cost a crash or a hang, so few must do.
    void take_the_plainest() {
        Value plain = keys();
        std::erase_if(plain.entries(), [&](const Value::Entry& entry) {
            const Key* own = find_key(hunted_.op, entry.first);
            const bool defaulted = own != nullptr && !own->fallback.is(Value::Kind::null) && !own->is_extent;
            return defaulted || entry.first == "padding" || entry.first == "format" || entry.first == "threads" ||
                   entry.first == "windows";
        });
        Value smallest = plain;
        for (const Key& key : hunted_.op.keys) {
            if (Value* value = smallest.find(key.name);
                value != nullptr && key.kind != KeyKind::permutation && key.kind != KeyKind::axes) {
                for (Value* number : integers_in(*value)) {
                    *number = std::min<int64_t>(number->integer(), 1);
                }
            }
        }
        if (!attempt(smallest)) {
            attempt(plain);
        }
    }

    void drop_tuning() {
        const Value before = best_.outcome.variant.tuning;
        for (const auto& entry : before.entries()) {
            const Variant plainer{best_.outcome.variant.impl, without(best_.outcome.variant.tuning, entry.first)};
            Outcome outcome = hunted_.check(runner_, best_.failed, plainer, conditions_);
            if (fail_alike(outcome.verdict, best_.outcome.verdict)) {
                best_.outcome = std::move(outcome);
            }
        }
    }

    void drop_keys() {
        const Value before = mapping();
        for (const auto& entry : before.entries()) {
            attempt(without(keys(), entry.first));
        }
    }

    /// Of a key that is given for each tensor.
    void drop_entries(const std::string& name) {
        const Value before = mapping().has(name) ? mapping().at(name) : Value();
        if (!before.is(Value::Kind::mapping)) {
            return;
        }
        for (const auto& [tensor, value] : before.entries()) {
            if (mapping().has(name) && mapping().at(name).has(tensor)) {
                attempt(keys().set(name, without(mapping().at(name), tensor)));
            }
        }
    }

    void follow_the_operator() {
        for (bool moved = true; moved;) {
            moved = false;
            for (const Value& simpler : simpler_keys(hunted_.op, operator_keys(hunted_.op, mapping()))) {
                Value candidate = keys();
                for (const Key& key : hunted_.op.keys) {
                    candidate.erase(key.name);
                }
                for (const auto& [name, value] : simpler.entries()) {
                    candidate.set(name, value);
                }
                if ((moved = attempt(candidate) || attempt_with_other_formats(candidate))) {
                    break;
                }
            }
        }
    }

    /// Gives each tensor that has a format one block on one axis, whatever its rank now is.
    bool attempt_with_other_formats(const Value& candidate) {
        const std::optional<Case> plain =
            mapping().has("format") && is_free("format") ? hunted_.resolve(without(candidate, "format")) : std::nullopt;
        for (int64_t axis = 0; plain && axis < plain->problem.tensors.front().rank(); ++axis) {
            Value formats = Value::mapping();
            for (const TensorDesc& tensor : plain->problem.tensors) {
                const TensorDesc* was = best_.failed.problem.find(tensor.name);
                if (was != nullptr && !was->inner_blocks.empty()) {
                    Format format{Dims(tensor.rank()),
                                  {{std::min<int64_t>(axis, tensor.rank() - 1), was->inner_blocks.back().size}}};
                    std::iota(format.order.begin(), format.order.end(), 0);
                    formats.set(tensor.name, format.tag());
                }
            }
            const bool lost_an_axis =
                plain->problem.tensors.front().rank() < best_.failed.problem.tensors.front().rank();
            if (lost_an_axis && attempt(Value(candidate).set("format", formats))) {
                return true;
            }
        }
        return false;
    }

    void lower_numbers(bool of_padding) {
        const Value before = mapping();
        for (const auto& entry : before.entries()) {
            const std::string& name = entry.first;
            if (!is_free(name) || (name == "padding") != of_padding) {
                continue;
            }
            for (size_t index = 0; lower_number(name, index); ++index) {
            }
        }
    }

    /// False if the key has no such number.
    bool lower_number(const std::string& name, size_t index) {
        for (bool moved = true; moved;) {
            Value candidate = keys();
            const std::vector<Value*> numbers =
                candidate.has(name) ? integers_in(*candidate.find(name)) : std::vector<Value*>();
            if (index >= numbers.size()) {
                return false;
            }
            const std::set<int64_t> smaller =
                (name == "padding" ? smaller_distances : smaller_numbers)(numbers[index]->integer());
            moved = std::any_of(smaller.begin(), smaller.end(), [&](int64_t number) {
                *numbers[index] = number;
                Value square = keys();
                return attempt(candidate) || (replace_twins(*square.find(name), index, number) && attempt(square));
            });
        }
        return true;
    }

    void lower_equal_numbers() {
        Value own = operator_keys(hunted_.op, mapping());
        std::multiset<int64_t> numbers;
        for (const Value* number : integers_in(own)) {
            numbers.insert(number->integer());
        }
        for (const int64_t number : std::set(numbers.begin(), numbers.end())) {
            if (number < 2 || numbers.count(number) < 2) {
                continue;
            }
            for (const int64_t smaller : smaller_numbers(number)) {
                Value candidate = keys();
                for (const Key& key : hunted_.op.keys) {
                    if (Value* value = candidate.find(key.name); value != nullptr && key.kind != KeyKind::permutation) {
                        replace_integer(*value, number, smaller);
                    }
                }
                if (attempt(candidate)) {
                    break;
                }
            }
        }
    }

    /// So that a fault which has nothing to do with a type or a function always ends at the same one.
    void choose_earlier_words() {
        const auto try_words = [&](const std::string& name, const std::vector<std::string>& words) {
            for (const std::string& word : words) {
                if (!mapping().has(name) || mapping().at(name).is_word(word) || attempt(keys().set(name, word))) {
                    return;
                }
            }
        };
        try_words("dtype", dtype_names(hunted_.op.dtypes));
        choose_earlier_types();
        for (const Key& key : hunted_.op.keys) {
            if (key.kind == KeyKind::choice) {
                try_words(key.name, key.words);
            }
        }
    }

    void choose_earlier_types() {
        const Value before = mapping().has("dtype") ? mapping().at("dtype") : Value();
        for (size_t index = 0; before.is(Value::Kind::mapping) && index < before.entries().size(); ++index) {
            const auto& [tensor, own] = before.entries()[index];
            for (const std::string& word : dtype_names(hunted_.op.dtypes)) {
                const Value* types = mapping().find("dtype");
                if (types == nullptr || !types->has(tensor) || own.is_word(word) ||
                    attempt(keys().set("dtype", Value(*types).set(tensor, word)))) {
                    break;
                }
            }
        }
    }

    void drop_padding() {
        const Value before = placement_of(best_.failed.problem);
        for (const auto& entry : before.entries()) {
            attempt(keys().set("padding", without(placement_of(best_.failed.problem), entry.first)));
        }
    }

    /// Likewise for a fault that any padding shows: the earliest tensor, padded on the most ordinary side.
    void pad_plainly() {
        if (!mapping().has("padding")) {
            return;
        }
        const Value placement = placement_of(best_.failed.problem);
        const std::vector<TensorDesc> tensors = best_.failed.problem.tensors;
        for (const TensorDesc& tensor : tensors) {
            for (const char* side : {"right", "left", "bottom", "top", "offset"}) {
                const Value plain = Value::mapping({{tensor.name, Value::mapping({{side, 1}})}});
                if (plain == placement || attempt(keys().set("padding", plain))) {
                    return;
                }
            }
        }
    }

    const HuntTarget& hunted_;
    CaseRunner& runner_;
    const Recorder& recorder_;
    Failure best_;
    std::unordered_set<uint64_t> tried_;
    double seconds_;
    RunConditions conditions_;
    bool checks_afresh_ = false;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

Failure shrink(const HuntTarget& hunted, CaseRunner& runner, const Recorder& recorder, Failure failure, double seconds,
               const RunConditions& conditions) {
    return Shrinker(hunted, runner, recorder, std::move(failure), seconds, conditions).run();
}

}  // namespace aclbench

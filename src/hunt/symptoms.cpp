#include "hunt/symptoms.h"

#include <algorithm>

#include "base/text.h"
#include "hunt/edge_placement.h"

namespace aclbench {
namespace {

bool is_padding_access(Reason reason) {
    return reason == Reason::padding_write || reason == Reason::padding_read;
}

/// Whether a wrong address can fail a case in this way.
bool may_be_stray(const Verdict& verdict) {
    return verdict.status != CaseStatus::timeout && verdict.reason != Reason::error &&
           verdict.reason != Reason::accepts_invalid && verdict.reason != Reason::input_modified;
}

bool share_a_placed_tensor(const Failure& first, const Failure& second) {
    const Value placed = placement_of(second.failed.problem);
    const Value own = placement_of(first.failed.problem);
    return (first.needs_unlike_strides && second.needs_unlike_strides) ||
           std::ranges::any_of(own.entries(), [&](const Value::Entry& entry) { return placed.has(entry.first); });
}

/// A failure that needs so large a tensor likely comes from an overflowing index, which is a fault of its own.
bool needs_over_2_gib(const Failure& shrunk) {
    return std::ranges::any_of(shrunk.failed.problem.tensors,
                               [](const TensorDesc& tensor) { return tensor.buffer_bytes() > int64_t{1} << 31; });
}

bool is_symptom_of(const Fault& fault, const Fault& other) {
    const Failure& own = fault.smallest;
    const Failure& others = other.smallest;
    if (without_isa(own.outcome.variant.impl) != without_isa(others.outcome.variant.impl) ||
        is_special(own) != is_special(others) || needs_over_2_gib(own) != needs_over_2_gib(others) ||
        !may_be_stray(own.outcome.verdict) || !may_be_stray(others.outcome.verdict)) {
        return false;
    }
    const Reason reason = others.outcome.verdict.reason;
    const bool turns_into_it = std::ranges::count(own.other_reasons, reason) > 0 &&
                               (is_padding_access(reason) || std::ranges::includes(fault.needs, other.needs));
    return turns_into_it || (own.passes_alone && others.passes_alone) ||
           (fault.needs == other.needs && share_a_placed_tensor(own, others));
}

}  // namespace

void look_for_other_symptoms(const HuntTarget& hunted, CaseRunner& runner, Failure& shrunk) {
    if (!may_be_stray(shrunk.outcome.verdict)) {
        return;
    }
    const auto verdict_with = [&](const Value& keys) {
        const std::optional<Case> changed = hunted.resolve(keys);
        Verdict invalid;
        invalid.status = CaseStatus::invalid;
        return changed ? hunted.check(runner, *changed, shrunk.outcome.variant, {.is_shown = false}).verdict : invalid;
    };
    const Value& mapping = shrunk.failed.mapping;
    const Reason reason = shrunk.outcome.verdict.reason;
    const Verdict padded = verdict_with(Value(mapping).set("padding", "auto"));
    shrunk.needs_unlike_strides = mapping.has("padding") && padded.status == CaseStatus::pass;
    // Wide padding catches a stray access, and the values then come right.
    if (reason == Reason::out_of_bounds ? is_padding_access(padded.reason)
                                        : padded.reason == Reason::padding_write && !padded.has_wrong_values) {
        shrunk.other_reasons.push_back(padded.reason);
    }
    for (const char* option : {"in_place", "padding", "padding_applied", "threads", "windows"}) {
        if (Value without = mapping; without.has(option)) {
            without.erase(option);
            if (const Verdict verdict = verdict_with(without); is_failure(verdict.status)) {
                shrunk.other_reasons.push_back(verdict.reason);
            }
        }
    }
}

const Fault* cause_of(const Fault& fault, const std::vector<Fault>& faults) {
    std::vector<const Fault*> related{&fault};
    for (size_t known = 0; known < related.size(); ++known) {
        for (const Fault& other : faults) {
            if (std::ranges::count(related, &other) == 0 &&
                (is_symptom_of(*related[known], other) || is_symptom_of(other, *related[known]))) {
                related.push_back(&other);
            }
        }
    }
    // An access to padding comes with a picture of where it went.
    return std::ranges::min(related, {}, [](const Fault* one) {
        const Failure& smallest = one->smallest;
        return std::tuple(smallest.passes_alone && !smallest.earlier,
                          !is_padding_access(smallest.outcome.verdict.reason), one->needs.size(), one);
    });
}

}  // namespace aclbench

#include "hunt/fault_ledger.h"

#include <algorithm>
#include <bit>

#include "hunt/hunt_target.h"
#include "sweep/keys.h"

namespace aclbench {

std::set<std::string> needs_of(const Case& failed) {
    std::set<std::string> needs;
    for (const auto& [name, value] : failed.mapping.entries()) {
        const Key* key = find_key(*failed.op, name);
        if (key == nullptr || name == "threads" || name == "windows" || name == "schedule") {
            continue;  // Any case is split, if only by the audit.
        }
        if (value.is(Value::Kind::text) && name != "padding") {
            const bool first_word = !key->words.empty() && value.is_word(key->words.front());
            if (!first_word) {
                const bool quantized = name == "dtype" && is_quantized(failed.problem.dtype());
                needs.insert(name + ": " + (quantized ? "quantized" : value.text()));
            }
        } else if (name == "dtype") {
            for (const TensorDesc& tensor : failed.problem.tensors) {
                if (tensor.dtype != failed.problem.dtype()) {
                    needs.insert("another type for " + tensor.name);
                }
            }
        } else if (name == "padding" || name == "quant" || name == "format" || !key->fallback.is(Value::Kind::null)) {
            needs.insert(name);
        }
    }
    if (failed.problem.has_empty_tensor()) {
        needs.insert("an empty tensor");
    }
    return needs;
}

namespace {

bool includes(const std::set<std::string>& all, const std::set<std::string>& some) {
    return std::includes(all.begin(), all.end(), some.begin(), some.end());
}

bool is_alike(const Fault& fault, const Failure& failure) {
    return fail_alike(fault.smallest.outcome.verdict, failure.outcome.verdict) &&
           is_special(fault.smallest) == is_special(failure) &&
           without_isa(fault.smallest.outcome.variant.impl) == without_isa(failure.outcome.variant.impl);
}

/// `general` fails without something that `special` needs. If `special` is not far smaller, it is probably the same
/// fault reached another way: a border, say, that makes a row as long as the one that fails by itself.
bool accounts_for(const Case& general, const Case& special) {
    const std::set<std::string> few = needs_of(general);
    const std::set<std::string> many = needs_of(special);
    return few == many || (includes(many, few) && 8 * steps_of(special) + 200 >= steps_of(general));
}

/// A case that fails by itself is the best test, and one that fails after a known case is the next best.
bool improves_on(const Failure& shrunk, const Fault& fault) {
    const auto rank = [](const Failure& one) {
        return std::tuple(one.passes_alone && !one.earlier, one.passes_alone, needs_of(one.failed).size(),
                          steps_of(one.failed));
    };
    return rank(shrunk) < rank(fault.smallest);
}

}  // namespace

const Fault* FaultLedger::first_alike(const Failure& failure) const {
    const auto found =
        std::find_if(faults_.begin(), faults_.end(), [&](const Fault& fault) { return is_alike(fault, failure); });
    return found != faults_.end() ? &*found : nullptr;
}

const Fault* FaultLedger::explanation_of(const Failure& failure) const {
    const std::set<std::string> has = needs_of(failure.failed);
    const Fault* best = nullptr;
    for (const Fault& fault : faults_) {
        if (is_alike(fault, failure) && includes(has, fault.needs) &&
            (best == nullptr || fault.needs.size() > best->needs.size())) {
            best = &fault;
        }
    }
    return best;
}

bool FaultLedger::is_worth_shrinking(const Failure& failure) const {
    int64_t failures = 0;
    int64_t shrinks = 0;
    int64_t faults = 0;
    for (size_t index = 0; index < faults_.size(); ++index) {
        if (is_alike(faults_[index], failure)) {
            failures += faults_[index].failures;
            shrinks += shrinks_[index];
            ++faults;
        }
    }
    // Shrinks that told nothing new are allowed to grow only as the logarithm of the failures.
    const auto allowed = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(failures)));
    const int64_t in_vain = shrinks - faults;
    if (faults == 0 || failure.outcome.verdict.status == CaseStatus::timeout ||
        failure.outcome.verdict.reason == Reason::race) {
        return faults == 0;
    }
    return in_vain < (explanation_of(failure) == nullptr ? 2 * allowed + 2 : allowed);
}

const Fault* FaultLedger::repeated_by(const Failure& shrunk) const {
    const auto found = std::find_if(faults_.begin(), faults_.end(), [&](const Fault& fault) {
        // What a shrunk case needs means nothing if it fails by chance, or through what ran before it.
        const bool is_fickle =
            shrunk.outcome.verdict.reason == Reason::race || shrunk.passes_alone || fault.smallest.passes_alone;
        return is_alike(fault, shrunk) && (is_fickle || accounts_for(fault.smallest.failed, shrunk.failed) ||
                                           accounts_for(shrunk.failed, fault.smallest.failed));
    });
    return found != faults_.end() ? &*found : nullptr;
}

bool FaultLedger::is_news(const Failure& shrunk) const {
    const Fault* known = repeated_by(shrunk);
    return known == nullptr || improves_on(shrunk, *known);
}

const Fault& FaultLedger::enter(const Failure& failure) {
    const Fault* explanation = explanation_of(failure);
    Fault& fault = faults_[(explanation != nullptr ? explanation : first_alike(failure)) - faults_.data()];
    ++fault.failures;
    fault.impls.insert(failure.outcome.variant.impl);
    return fault;
}

const Fault& FaultLedger::enter_shrunk(Failure shrunk) {
    const Fault* known = repeated_by(shrunk);
    const size_t index = known != nullptr ? known - faults_.data() : faults_.size();
    const bool news = is_news(shrunk);
    faults_.resize(std::max(faults_.size(), index + 1));
    shrinks_.resize(faults_.size());
    Fault& fault = faults_[index];
    ++shrinks_[index];
    ++fault.failures;
    fault.impls.insert(shrunk.outcome.variant.impl);
    if (news) {
        fault.needs = needs_of(shrunk.failed);
        fault.smallest = std::move(shrunk);
    }
    // Faults that seemed unrelated may both be special cases of this one. The first match is the earliest.
    for (size_t later = faults_.size() - 1; later > index; --later) {
        if (is_alike(fault, faults_[later].smallest) &&
            accounts_for(fault.smallest.failed, faults_[later].smallest.failed)) {
            fault.failures += faults_[later].failures;
            fault.impls.merge(faults_[later].impls);
            faults_.erase(faults_.begin() + later);
            shrinks_.erase(shrinks_.begin() + later);
        }
    }
    return fault;
}

}  // namespace aclbench

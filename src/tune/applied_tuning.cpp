#include "tune/applied_tuning.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "session/timed_outcomes.h"
#include "tune/variants.h"
#include "yaml/text_file.h"
#include "yaml/tree.h"

namespace aclbench {
namespace {

/// Why these are not parameters of that kernel, or nothing if they are.
std::optional<std::string> misfit(const Value& parameters, const std::vector<Tunable>& tunables, bool any_value) {
    std::vector<std::string> names(tunables.size());
    std::transform(tunables.begin(), tunables.end(), names.begin(), [](const Tunable& each) { return each.name; });
    for (const auto& [name, value] : parameters.entries()) {
        const auto index = static_cast<size_t>(std::find(names.begin(), names.end(), name) - names.begin());
        if (index == names.size()) {
            return fmt::format("it has no parameter '{}'{}", name, names.empty() ? "" : "; " + suggestion(name, names));
        }
        const std::vector<int64_t>& values = tunables[index].values;
        if (!any_value && std::find(values.begin(), values.end(), value.integer()) == values.end()) {
            return fmt::format("it does not offer {} for {}", value.integer(), name);
        }
    }
    return std::nullopt;
}

}  // namespace

AppliedTuning::AppliedTuning(const std::string& typed) {
    if (const size_t start = typed.find_first_not_of(' '); start != std::string::npos && typed[start] == '{') {
        given_ = read_parameters(parse_yaml(typed, "--tuning").front());
    } else {
        path_ = tuning_file_path(typed);
        tuning_ = read_tuning(path_);
    }
}

std::string AppliedTuning::fingerprint() const {
    return given_ ? given_->to_yaml() : fmt::format("{:016x}", hash_bytes(read_text_file(path_)));
}

void AppliedTuning::note_other_drivers(const std::vector<Target>& targets) const {
    for (const Target& target : targets) {
        std::string other;
        bool has_own = false;
        for (const auto& [key, tuned] : tuning_) {
            if (key.device == target.device.name) {
                has_own = has_own || key.driver == target.device.driver;
                other = key.driver;
            }
        }
        if (!has_own && !other.empty()) {
            warn_once(fmt::format(
                "{} was tuned under driver {}, and {} now has {}; it runs its defaults until it is tuned again", path_,
                other, target.device.name, target.device.driver));
        }
    }
}

void AppliedTuning::apply(CaseRunner& runner, const Case& checked, const CheckSettings& settings, Outcome& outcome) {
    if (outcome.verdict.status != CaseStatus::pass && outcome.verdict.status != CaseStatus::unsupported) {
        return;
    }
    if (given_) {
        apply_given(runner, checked, outcome);
    } else if (const auto found =
                   tuning_.find(TuningKey::of(runner.targets()[outcome.target], checked, settings.threads));
               found != tuning_.end()) {
        apply_found(runner, checked, found->second, settings.impl.empty(), outcome);
    }
}

/// Typed parameters are an experiment: any value goes, and a refusal stands.
void AppliedTuning::apply_given(CaseRunner& runner, const Case& checked, Outcome& outcome) {
    const Target& target = runner.targets()[outcome.target];
    const std::string impl = impl_meant(target, checked, outcome);
    if (impl.empty()) {
        return;
    }
    if (const auto why = misfit(*given_, tunables_of(runner, outcome.target, checked, impl), true)) {
        warn_once(fmt::format("--tuning does not apply to {} of {}: {}", impl, target.name, *why));
        return;
    }
    outcome = offer_variant(runner, outcome.target, checked, {impl, *given_});
    ++applied_;
}

/// A file may be older than the kernel, which then runs its defaults.
void AppliedTuning::apply_found(CaseRunner& runner, const Case& checked, const TunedCase& found, bool may_choose_impl,
                                Outcome& outcome) {
    const Target& target = runner.targets()[outcome.target];
    auto entry = std::find_if(found.begin(), found.end(), [](const auto& each) { return each.second.preferred; });
    if (entry == found.end() || !may_choose_impl) {
        entry = found.find(impl_meant(target, checked, outcome));
    }
    if (entry == found.end()) {
        return;
    }
    const Variant variant{entry->first, entry->second.parameters};
    auto why = misfit(variant.tuning, tunables_of(runner, outcome.target, checked, variant.impl), false);
    if (!why) {
        Outcome offered = offer_variant(runner, outcome.target, checked, variant);
        if (offered.verdict.status != CaseStatus::unsupported) {
            outcome = std::move(offered);
            ++applied_;
            return;
        }
        why = offered.verdict.detail;
    }
    warn_once(fmt::format("{} is out of date for {} of {}, which runs its defaults: {}", path_, variant.impl,
                          target.name, *why));
}

}  // namespace aclbench

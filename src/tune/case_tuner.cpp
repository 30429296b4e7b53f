#include "tune/case_tuner.h"

#include <algorithm>

#include "tune/parameter_search.h"
#include "tune/variants.h"

namespace aclbench {
namespace {

/// Less than this is within what a buffer's address changes.
constexpr double least_gain = 0.02;
/// A race between candidates gets this share of `--max-time`, which the confirmation gets whole.
constexpr double racing_share = 0.25;

bool passed(const Outcome& outcome) {
    return outcome.verdict.status == CaseStatus::pass;
}

void dismiss_winner(Search& found) {
    if (is_failure(found.winner->verdict.status)) {
        found.rejected.push_back(std::move(*found.winner));
    }
    found.winner.reset();
}

}  // namespace

CaseTuner::CaseTuner(CaseRunner& runner, const Case& tuned, size_t target, const CheckSettings& checks,
                     const TimingSettings& timing, std::function<double()> now)
    : runner_(runner), case_(tuned), target_(target), checks_(checks), timing_(timing), now_(std::move(now)) {}

std::vector<Search> CaseTuner::tune(const TunedCase& known, double deadline) {
    std::vector<Search> searches;
    for (Outcome& offered : runner_.offer(target_, case_, checks_.impl)) {
        searches.emplace_back().untuned = std::move(offered);
    }
    for (size_t index = 0; index < searches.size(); ++index) {
        const double start = now_();
        search(searches[index], known, start + (deadline - start) / static_cast<double>(searches.size() - index));
    }
    if (searches.size() > 1) {
        prefer_fastest(searches);
    }
    return searches;
}

void CaseTuner::search(Search& found, const TunedCase& known, double deadline) {
    Outcome& untuned = found.untuned;
    const std::string impl = impl_meant(runner_.targets()[target_], case_, untuned);
    if (impl.empty() || !case_.validity.ok()) {
        return;
    }
    ParameterSearch proposals(tunables_of(runner_, target_, case_, impl), hash_combine(checks_.seed, case_.id));
    found.size = proposals.size();
    if (passed(untuned) && (found.size > 1 || checks_.impl == "all")) {
        runner_.check(case_, untuned);
    }
    if (untuned.verdict.status == CaseStatus::skipped) {
        return;
    }
    if (const auto earlier = known.find(impl); earlier != known.end()) {
        proposals.suggest(earlier->second.parameters);
    }

    // A kernel that does not take this case at all refuses every candidate, and there may be millions.
    constexpr int64_t most_refusals_without_a_pass = 1000;
    const double start = now_();
    int64_t raced = 0;
    // Confirming a winner takes about as long as another candidate.
    const auto has_time = [&] {
        const double now = now_();
        const double each = (now - start) / static_cast<double>(std::max<int64_t>(raced, 1));
        return found.tried == found.refused + 1 || now + each * (found.winner ? 2 : 1) < deadline;
    };
    while (has_time() && (passed(found.best()) || found.refused < most_refusals_without_a_pass)) {
        const std::optional<Value> parameters = proposals.next();
        if (!parameters) {
            break;
        }
        std::optional<Outcome> candidate = admit(found, {impl, *parameters});
        raced = found.tried - found.refused - 1;
        if (candidate && overtakes(found, *candidate)) {
            found.winner = std::move(candidate);
            proposals.adopt_last();
        }
    }
    if (found.winner) {
        confirm_winner(found);
    }
}

std::optional<Outcome> CaseTuner::admit(Search& found, const Variant& variant) {
    ++found.tried;
    Outcome candidate{target_, variant, {}, {}, {}};
    try {
        candidate = offer_variant(runner_, target_, case_, variant);
        runner_.check(case_, candidate);
    } catch (const InputError& mistake) {  // A manifest may be wrong for some values only.
        candidate.verdict.status = CaseStatus::fail;
        candidate.verdict.reason = Reason::error;
        candidate.verdict.detail = mistake.what();
    }
    if (passed(candidate)) {
        return candidate;
    }
    if (is_failure(candidate.verdict.status)) {
        found.rejected.push_back(std::move(candidate));
    } else {
        ++found.refused;
    }
    return std::nullopt;
}

bool CaseTuner::overtakes(Search& found, Outcome& candidate) {
    Outcome& leader = found.winner ? *found.winner : found.untuned;
    TimingSettings race = timing_;
    race.policy.max_seconds *= racing_share;
    race.policy.probes = false;
    if (passed(leader)) {
        time_outcomes(runner_, case_, {&leader, &candidate}, 0, race);
    }
    const bool leader_stands = passed(leader);
    if (found.winner && !leader_stands) {
        dismiss_winner(found);
    }
    if (!passed(candidate)) {
        found.rejected.push_back(std::move(candidate));
        return false;
    }
    const bool compared = candidate.time && candidate.time->versus;
    return !leader_stands ||
           (compared && candidate.time->versus->ci_high < 1 && candidate.time->versus->ratio < 1 - least_gain / 2);
}

/// The best of many noisy races flatters itself, and a racy kernel may have passed by luck. So both are done again.
void CaseTuner::confirm_winner(Search& found) {
    Outcome& winner = *found.winner;
    winner.time.reset();
    runner_.check(case_, winner);
    if (passed(winner) && passed(found.untuned)) {
        found.speedup = confirmed_lead(winner, found.untuned).value_or(0);
    }
    if (passed(winner) && !passed(found.untuned)) {
        time_outcomes(runner_, case_, {&winner}, std::nullopt, timing_);
    }
    if (!passed(winner) || (passed(found.untuned) && found.speedup == 0)) {
        dismiss_winner(found);
    }
}

std::optional<double> CaseTuner::confirmed_lead(Outcome& challenger, Outcome& incumbent) {
    TimingSettings gate = timing_;
    gate.policy.threshold = least_gain;
    gate.policy.probes = false;
    incumbent.time.reset();
    time_outcomes(runner_, case_, {&challenger, &incumbent}, 0, gate);
    const bool confirmed = incumbent.time && incumbent.time->versus && incumbent.time->versus->regression;
    return confirmed ? std::optional(incumbent.time->versus->ratio) : std::nullopt;
}

void CaseTuner::prefer_fastest(std::vector<Search>& searches) {
    const std::string usual = runner_.offer(target_, case_, "").front().variant.impl;
    const auto choice = std::find_if(searches.begin(), searches.end(),
                                     [&](const Search& each) { return each.untuned.variant.impl == usual; });
    if (choice == searches.end()) {
        return;
    }
    const auto best_of = [](Search& found) -> Outcome& { return found.winner ? *found.winner : found.untuned; };
    Search* fastest = nullptr;
    double longest_lead = 0;
    for (Search& rival : searches) {
        if (&rival != &*choice && passed(rival.best()) && passed(choice->best())) {
            const double lead = confirmed_lead(best_of(rival), best_of(*choice)).value_or(0);
            fastest = lead > longest_lead ? &rival : fastest;
            longest_lead = std::max(lead, longest_lead);
        }
    }
    for (Search& found : searches) {
        if (found.winner && !passed(*found.winner)) {
            dismiss_winner(found);
        }
    }
    if (fastest != nullptr) {
        fastest->lead_over_choice = longest_lead;
    }
}

}  // namespace aclbench

#include "hunt/hunt.h"

#include <algorithm>

#include "base/text.h"
#include "base/visible_text.h"
#include "hunt/shrinker.h"
#include "hunt/symptoms.h"
#include "op/user_operator.h"
#include "session/jobs.h"
#include "session/remarks.h"
#include "tune/variants.h"

namespace aclbench {
namespace {

/// The first failure of a kind is what the user will read; later ones are only shrunk in case they differ.
constexpr double first_shrink_seconds = 60;
constexpr double later_shrink_seconds = 5;

constexpr std::chrono::milliseconds slow_case{30};
/// Repeats of known faults that cost a worker are weighed in about hundredths of a second.
constexpr int64_t tolerated_repeat_cost = 400;

/// For half of the cases, other values of some tunable parameters, if `validate` accepts them.
void vary_tuning(CaseRunner& runner, const Case& checked, Outcome& offered) {
    Random random(checked.id);
    if (offered.verdict.status != CaseStatus::pass || random.chance(0.5)) {
        return;
    }
    Variant variant = offered.variant;
    for (const Tunable& tunable : tunables_of(runner, offered.target, checked, variant.impl)) {
        if (const int64_t value = random.pick(tunable.values); value != tunable.values.front()) {
            variant.tuning.set(tunable.name, value);
        }
    }
    if (!variant.tuning.entries().empty()) {
        Outcome tuned = offer_variant(runner, offered.target, checked, variant);
        if (tuned.verdict.status != CaseStatus::unsupported) {
            offered = std::move(tuned);
        }
    }
}

}  // namespace

Hunt::Hunt(const HuntTarget& hunted, const HuntLimits& limits, const CheckSettings& settings, Recorder& recorder,
           ResultsWriter& writer)
    : hunted_(hunted),
      limits_(limits),
      settings_(settings),
      recorder_(recorder),
      writer_(writer),
      source_(hunted, settings.impl, limits.seed, limits.sparse),
      progress_(fmt::format("hunt {} on {}", hunted.op.name, hunted.target.name)),
      coverage_(hunted) {}

void Hunt::run(const std::vector<Target>& targets) {
    work_in_jobs(targets, settings_, [this](CaseRunner& runner) { return step(runner); });
    progress_.clear();
}

std::optional<CaseGroup> Hunt::next_group(CaseRunner& runner) {
    const std::lock_guard draw(drawing_);
    {
        const std::lock_guard lock(books_);
        const bool late = limits_.seconds > 0 && drawn_ > 0 && progress_.elapsed_seconds() >= limits_.seconds;
        if (late || !why_stopped_.empty() || (limits_.cases > 0 && drawn_ == limits_.cases)) {
            return std::nullopt;
        }
    }
    std::optional<CaseGroup> drawn = source_.next(runner);
    drawn_ += drawn ? 1 : 0;
    const std::lock_guard lock(books_);
    if (!drawn && drawn_ > 0) {
        why_stopped_ = "no other case is accepted";
    }
    return drawn;
}

bool Hunt::step(CaseRunner& runner) {
    const std::optional<CaseGroup> group = next_group(runner);
    if (!group) {
        return false;
    }
    if (group->new_process) {
        runner.executor().forget_earlier_cases(hunted_.target_index);
    }
    for (size_t index = 0; index < group->cases.size(); ++index) {
        const auto start = std::chrono::steady_clock::now();
        const bool passed = try_case(runner, *group, index);
        // A kernel that is compiled or simulated for each case would make its siblings as costly as the hunt itself.
        const bool was_slow = hunted_.target.capabilities().compiles &&
                              std::chrono::steady_clock::now() - start > slow_case &&
                              (index > 0 || group->cases[0].id % 4 != 0);
        if (!passed || was_slow) {
            break;
        }
    }
    const std::lock_guard lock(books_);
    ++checked_;
    seconds_taken_ = progress_.elapsed_seconds();
    if (progress_.due()) {
        progress_.show(std::max(limits_.cases > 0 ? static_cast<double>(checked_) / limits_.cases : 0,
                                limits_.seconds > 0 ? std::min(1.0, seconds_taken_ / limits_.seconds) : 0),
                       fmt::format("{}, {}", plural(checked_, "case"), plural(faults_found_, "fault")));
    }
    return true;
}

bool Hunt::try_case(CaseRunner& runner, const CaseGroup& group, size_t index) {
    const Case& drawn = group.cases[index];
    bool ran = false;
    bool failed = false;
    for (Outcome& offered : runner.offer(hunted_.target_index, drawn, settings_.impl)) {
        Failure tried{drawn, std::move(offered), index > 0 ? std::optional(group.cases[index - 1]) : std::nullopt};
        if (limits_.tunings) {
            vary_tuning(runner, tried.failed, tried.outcome);
        }
        runner.check(tried.failed, tried.outcome, hunting_conditions());
        Value shrunk = is_unlisted_failure(tried) ? investigate(runner, tried) : Value();
        const CaseStatus status = tried.outcome.verdict.status;
        ran |= status == CaseStatus::pass || is_failure(status);
        failed |= is_failure(status);
        if (index == 0 || is_failure(status)) {
            record(tried.failed, tried.outcome, std::move(shrunk));
        }
    }
    const std::lock_guard lock(books_);
    if (ran) {
        coverage_.add_case(group, index);
        std::set<std::string> needs = needs_of(drawn);
        std::erase_if(needs, [&](const std::string& need) { return common_needs_ && !common_needs_->contains(need); });
        common_needs_ = std::move(needs);
    }
    return !failed;
}

bool Hunt::is_unlisted_failure(const Failure& tried) const {
    return is_failure(tried.outcome.verdict.status) && !recorder_.is_known_failure(tried.failed, tried.outcome);
}

/// Most of a special case's data is usual, and a failure on that is a fault like any other.
Failure Hunt::without_special_values(CaseRunner& runner, Failure failure) const {
    if (!is_special(failure) || hunted_.pins.pins("values")) {
        return failure;
    }
    const std::optional<Case> usual = hunted_.resolve(Value(failure.failed.mapping).set("values", "usual"));
    Failure plain{usual.value_or(failure.failed), {}, failure.earlier};
    plain.outcome = hunted_.check(runner, plain.failed, failure.outcome.variant, hunting_conditions());
    return is_unlisted_failure(plain) ? plain : failure;
}

/// Keeps the earlier sibling only if the case passes alone and fails after it.
void Hunt::find_history(CaseRunner& runner, Failure& failure) const {
    const auto fails_after = [&](const Case* earlier) {
        return is_failure(
            hunted_.check_after(runner, earlier, failure.failed, failure.outcome.variant, hunting_conditions())
                .verdict.status);
    };
    const bool is_suspect = failure.earlier || failure.outcome.verdict.reason == Reason::stale_state;
    failure.passes_alone = is_suspect && failure.outcome.verdict.status != CaseStatus::timeout && !fails_after(nullptr);
    if (failure.earlier && !(failure.passes_alone && fails_after(&*failure.earlier))) {
        failure.earlier.reset();
    }
}

Value Hunt::investigate(CaseRunner& runner, Failure& failure) {
    const std::lock_guard investigation(investigating_);
    Failure subject = without_special_values(runner, failure);
    if (!ledger_.is_worth_shrinking(subject)) {
        note_repeat(subject.outcome.verdict);
        return ledger_.enter(subject).smallest.failed.mapping;
    }
    find_history(runner, subject);
    const double seconds = ledger_.explanation_of(subject) != nullptr ? later_shrink_seconds : first_shrink_seconds;
    const bool is_repeatable =
        subject.earlier || !subject.passes_alone || subject.outcome.verdict.reason == Reason::race;
    Failure shrunk =
        is_repeatable ? shrink(hunted_, runner, recorder_, subject, seconds, hunting_conditions()) : subject;
    if (ledger_.is_news(shrunk) && !confirm(runner, shrunk)) {
        patient_ = true;
        failure.outcome = hunted_.check(runner, failure.failed, failure.outcome.variant, hunting_conditions());
        if (!is_unlisted_failure(failure)) {
            return {};
        }
        shrunk = {failure.failed, failure.outcome};
    }
    const Fault& fault = ledger_.enter_shrunk(std::move(shrunk));
    const std::lock_guard lock(books_);
    faults_found_ = std::ranges::count_if(faults(), [&](const Fault& one) { return !is_difference(one); });
    return fault.smallest.failed.mapping;
}

/// Checks a shrunk case once more, as `run` would. False if it was only a hurried call that made it time out.
bool Hunt::confirm(CaseRunner& runner, Failure& shrunk) const {
    const Case* earlier = shrunk.earlier ? &*shrunk.earlier : nullptr;
    Outcome again = hunted_.check_after(runner, earlier, shrunk.failed, shrunk.outcome.variant, {});
    if (earlier != nullptr && is_failure(again.verdict.status)) {
        shrunk.outcome = std::move(again);
        shrunk.outcome.verdict.detail +=
            "; it fails after " + earlier->mapping.to_yaml() + " has run in the same process";
        return true;
    }
    if (fail_alike(again.verdict, shrunk.outcome.verdict)) {
        shrunk.outcome = std::move(again);
        runner.try_without_padding(shrunk.failed, shrunk.outcome);
        look_for_other_symptoms(hunted_, runner, shrunk);
        return true;
    }
    add_remark(shrunk.outcome.verdict, Remark::fails_only_sometimes);
    return shrunk.outcome.verdict.status != CaseStatus::timeout;
}

void Hunt::note_repeat(const Verdict& verdict) {
    const std::lock_guard lock(books_);
    const bool costly = hunted_.target.capabilities().restart_is_costly;
    costly_repeats_ += verdict.status == CaseStatus::timeout ? (costly ? 200 : 30)
                       : verdict.status == CaseStatus::crash ? (costly ? 20 : 1)
                                                             : 0;
    // While most cases still get through, the hunt may yet find something else, and is given longer.
    int64_t failures = 0;
    for (const Fault& fault : ledger_.faults()) {
        failures += fault.failures;
    }
    if (costly_repeats_ > tolerated_repeat_cost * (2 * failures > checked_ ? 1 : 8)) {
        why_stopped_ = "the faults found keep crashing or hanging the kernel; mend them and hunt again";
    }
}

void Hunt::record(const Case& checked, Outcome& outcome, Value shrunk) {
    const std::lock_guard lock(books_);
    if (outcome.verdict.status == CaseStatus::pass || is_failure(outcome.verdict.status)) {
        coverage_.add_impl(outcome.variant.impl);
    }
    recorder_.apply_known_failures(checked, outcome);
    known_failures_ += outcome.verdict.status == CaseStatus::known_failure ? 1 : 0;
    CaseRecord made = recorder_.record_of(checked, outcome);
    made.shrunk = std::move(shrunk);
    writer_.append(made);
    recorder_.count(made);
}

/// Libraries disagree on special values, so those count as faults only where the user asked for them.
bool Hunt::is_difference(const Fault& fault) const {
    return is_special(fault.smallest) && !hunted_.pins.pins("values");
}

/// What to try next.
std::vector<std::string> Hunt::advice() const {
    const Target& target = hunted_.target;
    const bool is_python = target.spec.kind == BackendSpec::Kind::python;
    const bool has_accepts = target.spec.kind == BackendSpec::Kind::manifest ||
                             (is_python && target.spec.source.ends_with(".py") &&
                              !(hunted_.op.user && hunted_.op.user->kind == "kernelbench"));
    const bool is_users = has_accepts || target.spec.kind == BackendSpec::Kind::plugin;
    std::vector<std::string> lines;
    if (const size_t impls = target.implementations_of(hunted_.op.name).size();
        settings_.impl.empty() && impls > 1 && !is_python) {
        lines.push_back(
            fmt::format("each case ran on the backend's choice of {} implementations; --impl all tries each", impls));
    }
    std::set<std::string> needs;
    for (const Fault& fault : faults()) {
        // A kernel's rules cannot see `values`.
        std::ranges::copy_if(fault.needs, std::inserter(needs, needs.end()), [&](const std::string& need) {
            return !is_difference(fault) && !need.starts_with("values") &&
                   !(common_needs_ && common_needs_->contains(need));
        });
    }
    if (is_users && !needs.empty()) {
        lines.push_back(fmt::format("faults came with {}; rule out what the kernel is not meant to take {}",
                                    join(std::vector(needs.begin(), needs.end())),
                                    has_accepts ? "under `accepts` or `require`" : "in `validate`"));
    }
    if (is_users && target.device.api != DeviceApi::host && !target.under_oclgrind && !target.sanitized &&
        faults().empty()) {
        lines.push_back(fmt::format("a device can hide a missing barrier or a stray read; {} looks for those",
                                    target.device.api == DeviceApi::cuda ? "--sanitize" : "--oclgrind"));
    }
    return lines;
}

std::string Hunt::summary() const {
    const Target& target = hunted_.target;
    int64_t distinct = 0;
    int64_t differences = 0;
    for (const Fault& fault : faults()) {
        (is_difference(fault) ? differences : distinct) += cause_of(fault, faults()) == &fault ? 1 : 0;
    }
    const std::string result =
        fmt::format("{} in {}, {}{}{}", plural(checked_, "case"), format_duration(seconds_taken_ * 1e9),
                    distinct == 0 ? "no fault" : plural(distinct, "fault"),
                    differences > 0 ? ", " + plural(differences, "difference") + " on special values" : "",
                    known_failures_ > 0 ? ", " + plural(known_failures_, "known failure") : "");
    std::string text = visible_text(fmt::format("{} on {} ({}): {}", hunted_.op.name, target.name, target.device_name,
                                                checked_ > 0 ? result : "nothing checked")) +
                       "\n";
    std::vector<std::string> lines = coverage_.lines();
    if (source_.refused() > 0 && checked_ > 0) {
        lines.push_back(fmt::format("validate refused {} on the way", plural(source_.refused(), "candidate")));
    }
    if (checked_ > 0) {
        std::ranges::move(advice(), std::back_inserter(lines));
    }
    for (const std::string& sentence : source_.unreached()) {
        lines.push_back(sentence);
    }
    if (!why_stopped_.empty()) {
        lines.push_back("stopped early: " + why_stopped_);
    }
    for (const std::string& line : lines) {
        text += "  " + visible_text(line) + "\n";
    }
    return text;
}

}  // namespace aclbench

#include "run/recorder.h"

#include <algorithm>

#include "base/text.h"
#include "sweep/case_title.h"

namespace aclbench {

Recorder::Recorder(const std::vector<Target>& targets, Invocation invocation, std::vector<KnownFailure> known_failures)
    : targets_(targets), invocation_(std::move(invocation)) {
    for (KnownFailure& known : known_failures) {
        entries_.push_back({std::move(known)});
    }
}

bool Recorder::covers(const KnownFailure& known, const Case& checked, const Outcome& outcome) const {
    const Target& target = targets_[outcome.target];
    const Verdict& verdict = outcome.verdict;
    const auto allows = [](const std::vector<std::string>& alternatives, const auto& fits) {
        return alternatives.empty() || std::any_of(alternatives.begin(), alternatives.end(), fits);
    };
    const auto names_target = [&](const std::string& written) {
        const std::string backend = lowercase(written);
        return backend == lowercase(target.name) || backend == lowercase(target.spec.source) ||
               backend == lowercase(target.spec.text()) || backend == lowercase(target.selector);
    };
    const auto names_version = [&](const std::string& start) {
        return (" " + target.library_version).find(" " + start) != std::string::npos;
    };
    const auto names_impl = [&](const std::string& impl) { return impl == outcome.variant.impl; };
    const auto names_reason = [&](const std::string& reason) {
        return reason == reason_name(verdict.reason) || reason == status_name(verdict.status);
    };
    const auto is_in_detail = [&](const std::string& part) { return verdict.detail.find(part) != std::string::npos; };
    const bool same_symptom = verdict.status == CaseStatus::pass ||
                              (allows(known.reasons, names_reason) && allows(known.details, is_in_detail));
    return allows(known.backends, names_target) && allows(known.versions, names_version) &&
           allows(known.impls, names_impl) && same_symptom && known.matches(checked, target.device);
}

bool Recorder::is_known_failure(const Case& checked, const Outcome& outcome) const {
    return std::any_of(entries_.begin(), entries_.end(),
                       [&](const Entry& entry) { return covers(entry.known, checked, outcome); });
}

void Recorder::apply_known_failures(const Case& checked, Outcome& outcome) {
    Verdict& verdict = outcome.verdict;
    const bool failed = is_failure(verdict.status);
    const KnownFailure* first = nullptr;
    for (Entry& entry : entries_) {
        if ((failed || verdict.status == CaseStatus::pass) && covers(entry.known, checked, outcome)) {
            (failed ? entry.failed : entry.passed) = true;
            first = first == nullptr ? &entry.known : first;
        }
    }
    if (failed && first != nullptr) {
        verdict.detail = fmt::format("{}; known {}: {}", verdict.detail, status_name(verdict.status), first->why);
        verdict.status = CaseStatus::known_failure;
    }
}

std::vector<std::string> Recorder::outdated_known_failures() const {
    std::vector<std::string> sentences;
    for (const Entry& entry : entries_) {
        if (entry.passed && !entry.failed) {
            sentences.push_back(
                fmt::format("{}: this known failure no longer fails: every case that it matches passed ({})",
                            entry.known.location, entry.known.why));
        }
    }
    return sentences;
}

CaseRecord Recorder::record_of(const Case& checked, const Outcome& outcome) const {
    const Target& target = targets_[outcome.target];
    CaseRecord record;
    record.id = fmt::format("{:016x}", checked.id);
    record.name = checked.name;
    record.count = checked.count;
    record.mapping = checked.mapping;
    record.title = title_of(checked);
    record.backend = target.name;
    record.device = target.device_name;
    record.impl = outcome.variant.impl;
    if (!outcome.variant.tuning.entries().empty()) {
        record.tuning = outcome.variant.tuning;
    }
    const std::string tuning =
        record.tuning.is(Value::Kind::null) ? "" : " --tuning " + shell_quote(record.tuning.to_yaml());
    record.verdict = outcome.verdict;
    record.time = outcome.time;
    const bool has_choice = !record.impl.empty() && target.implementations_of(checked.op->name()).size() > 1;
    record.repro = fmt::format("{} run --backend {}{}{} --case {}", shell_quote(invocation_.program),
                               shell_quote(target.selector), has_choice ? " --impl " + shell_quote(record.impl) : "",
                               invocation_.options + tuning, shell_quote(checked.mapping.to_yaml()));
    return record;
}

void Recorder::count(const CaseRecord& record) {
    counts_.add(record.verdict.status);
    regressions_ += record.time && record.time->versus && record.time->versus->regression ? 1 : 0;
}

}  // namespace aclbench

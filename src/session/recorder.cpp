#include "session/recorder.h"

#include <algorithm>

#include "base/text.h"
#include "op/user_operator.h"
#include "sweep/case_title.h"

namespace aclbench {
namespace {

template <typename Fits>
bool allows(const std::vector<std::string>& alternatives, const Fits& fits) {
    return alternatives.empty() || std::any_of(alternatives.begin(), alternatives.end(), fits);
}

bool is_for(const KnownFailure& known, const Target& target) {
    return allows(known.backends, [&](const std::string& written) {
        const std::string backend = lowercase(written);
        return backend == lowercase(target.name) || backend == lowercase(target.spec.source) ||
               backend == lowercase(target.spec.text()) || backend == lowercase(target.selector);
    });
}

/// Each of `version`, `impl`, `reason` and `detail` that does not fit, with what it had to fit. A pass has no symptom
/// to hold the last two to.
std::vector<std::string> misfits(const KnownFailure& known, const Target& target, const Outcome& outcome) {
    const Verdict& verdict = outcome.verdict;
    const std::string reason = reason_name(verdict.reason);
    const std::string status = status_name(verdict.status);
    std::vector<std::string> keys;
    const auto hold = [&](const char* key, const auto& alternatives, const std::string& actual, const auto& fits) {
        if (!allows(alternatives, fits)) {
            keys.push_back(fmt::format("{}, which is '{}'", key, actual));
        }
    };
    hold("version", known.versions, target.library_version, [&](const std::string& start) {
        return (" " + target.library_version).find(" " + start) != std::string::npos;
    });
    hold("impl", known.impls, outcome.variant.impl,
         [&](const std::string& impl) { return impl == outcome.variant.impl; });
    if (verdict.status != CaseStatus::pass) {
        hold("reason", known.reasons, reason.empty() ? status : reason,
             [&](const std::string& written) { return written == reason || written == status; });
        hold("detail", known.details, verdict.detail,
             [&](const std::string& part) { return verdict.detail.find(part) != std::string::npos; });
    }
    return keys;
}

}  // namespace

Recorder::Recorder(const std::vector<Target>& targets, Invocation invocation, std::vector<KnownFailure> known_failures)
    : targets_(targets), invocation_(std::move(invocation)) {
    for (KnownFailure& known : known_failures) {
        entries_.push_back({std::move(known)});
    }
}

bool Recorder::covers(const KnownFailure& known, const Case& checked, const Outcome& outcome) const {
    const Target& target = targets_[outcome.target];
    return is_for(known, target) && misfits(known, target, outcome).empty() && known.matches(checked, target.device);
}

void Recorder::note_near_misses(const Case& checked, const Outcome& outcome) {
    const Target& target = targets_[outcome.target];
    for (Entry& entry : entries_) {
        if (const std::vector<std::string> keys = misfits(entry.known, target, outcome);
            keys.size() == 1 && is_for(entry.known, target) && entry.known.matches(checked, target.device)) {
            entry.near_miss = keys.front();
        }
    }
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
    } else if (failed) {
        note_near_misses(checked, outcome);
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

std::vector<std::string> Recorder::near_misses() const {
    std::vector<std::string> sentences;
    for (const Entry& entry : entries_) {
        if (!entry.failed && !entry.near_miss.empty()) {
            sentences.push_back(
                fmt::format("{}: a failure fits this entry but for its {}", entry.known.location, entry.near_miss));
        }
    }
    return sentences;
}

std::string Recorder::run_command(const std::string& arguments) const {
    std::string command = fmt::format("{} run {}", shell_quote(invocation_.program), arguments);
    for (const Target& target : targets_) {
        command += " --backend " + shell_quote(target.selector);
    }
    return command + invocation_.options;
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
    const bool has_choice = !record.impl.empty() && target.implementations_of(checked.op->name).size() > 1;
    record.repro =
        fmt::format("{} run --backend {}{}{} --case {}", shell_quote(invocation_.program), shell_quote(target.selector),
                    has_choice ? " --impl " + shell_quote(record.impl) : "", invocation_.options + tuning,
                    shell_quote(with_operator_file(checked.mapping).to_yaml()));
    return record;
}

}  // namespace aclbench

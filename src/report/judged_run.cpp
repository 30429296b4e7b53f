#include "report/judged_run.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "measure/statistics.h"
#include "report/baseline_index.h"
#include "report/wording.h"

namespace aclbench {
namespace {

bool is_refused_or_skipped(CaseStatus status) {
    return status == CaseStatus::invalid || status == CaseStatus::unsupported || status == CaseStatus::skipped;
}

/// A model's record is not counted again where it only repeats what its nodes' records say.
bool sums_up_nodes(const CaseRecord& record) {
    if (!record.model) {
        return false;
    }
    const CaseStatus status = record.verdict.status;
    return status == CaseStatus::pass ? !record.model->placement.entries().empty()
                                      : !is_failure(status) || !record.model->first_wrong.empty();
}

bool has_special_values(const Value& mapping) {
    const Value* values = mapping.find("values");
    return values != nullptr && values->is_word("special");
}

}  // namespace

bool is_difference(const CaseRecord& record, const RunRecord& run) {
    // A failure that still shows once shrinking has taken the special values away does not depend on them.
    return run.has_setting("hunt") && !run.has_setting("values_pinned") && record.verdict.status == CaseStatus::fail &&
           record.verdict.reason == Reason::mismatch && has_special_values(record.mapping) &&
           (record.shrunk.is(Value::Kind::null) || has_special_values(record.shrunk));
}

bool RecordCounts::checked_anything() const {
    const int64_t kernels_run = statuses.of(CaseStatus::pass) - expected_refusals + statuses.failures() +
                                statuses.of(CaseStatus::known_failure) + of(Standing::difference);
    // Refusing as expected is a check, but not for a backend that refuses everything else as well.
    return kernels_run > 0 ||
           (expected_refusals > 0 && statuses.of(CaseStatus::unsupported) + statuses.of(CaseStatus::skipped) == 0);
}

RecordCounts& RecordCounts::operator+=(const RecordCounts& more) {
    for (const CaseStatus status : all_statuses) {
        statuses.add(status, more.statuses.of(status));
    }
    for (size_t index = 0; index < standings.size(); ++index) {
        standings[index] += more.standings[index];
    }
    expected_refusals += more.expected_refusals;
    ratios += more.ratios;
    return *this;
}

JudgedRun::JudgedRun(const std::string& run)
    : reader_(run), targets_(reader_.run()), threshold_(reader_.run().threshold()) {}

JudgedRun::~JudgedRun() = default;

const BaselineIndex& JudgedRun::baseline_index() {
    if (!baseline_index_) {
        baseline_index_ = std::make_unique<BaselineIndex>(reader_.path(), targets_);
    }
    return *baseline_index_;
}

/// Files of release 0.1 store the median of the turns' ratios, which can contradict the two times.
void JudgedRun::take_ratio_from_times(JudgedRecord& judged) {
    std::optional<Timing>& time = judged.record.time;
    if (!time || !time->versus) {
        return;
    }
    if (const BaselineIndex::Entry* baseline = baseline_index().timed_against(judged.record, judged.target)) {
        judged.baseline_target = baseline->target;
        set_ratio_of_times(time->median_ns, baseline->median_ns, *time->versus);
    }
}

Standing JudgedRun::standing_of(const JudgedRecord& judged) {
    const CaseRecord& record = judged.record;
    const CaseStatus status = record.verdict.status;
    if (is_failure(status)) {
        return is_difference(record, run()) ? Standing::difference : Standing::failure;
    }
    if (record.time && record.time->versus) {
        const BaselineRatio& versus = *record.time->versus;
        return versus.regression                              ? Standing::slower
               : threshold_ && versus.ratio > 1 + *threshold_ ? Standing::maybe_slower
                                                              : Standing::accepted;
    }
    if (threshold_ && !record.nodes && targets_[judged.target].role == TargetRecord::Role::candidate) {
        const BaselineIndex::Entry* pass = baseline_index().pass_to_match(record, judged.target);
        if (pass != nullptr && is_refused_or_skipped(status)) {
            return Standing::lost_pass;
        }
        if (pass != nullptr && status == CaseStatus::pass && record.time.has_value() != (pass->median_ns > 0)) {
            return Standing::not_compared;
        }
    }
    return is_refused_or_skipped(status) && run().has_setting("strict") ? Standing::not_checked : Standing::accepted;
}

std::optional<JudgedRecord> JudgedRun::next() {
    std::optional<CaseRecord> read = reader_.next();
    if (!read) {
        return std::nullopt;
    }
    const size_t target = targets_.index_of(*read);
    JudgedRecord judged{std::move(*read), target};
    take_ratio_from_times(judged);
    judged.standing = standing_of(judged);

    const CaseRecord& record = judged.record;
    judged.backend_label = targets_.backend_label(record.backend);
    if (record.time && record.time->versus) {
        // The stored name starts with the backend's, which a device or an implementation may follow.
        judged.baseline_label = record.time->versus->baseline;
        const std::string backend =
            judged.baseline_target ? targets_[*judged.baseline_target].backend : judged.baseline_label;
        if (judged.baseline_label.starts_with(backend)) {
            judged.baseline_label.replace(0, backend.size(), targets_.backend_label(backend));
        }
    }
    counts_by_target_.resize(targets_.size());
    RecordCounts& counts = counts_by_target_[target];
    ++counts.standings[static_cast<size_t>(judged.standing)];
    counts.statuses.add(record.verdict.status,
                        judged.standing == Standing::difference || sums_up_nodes(record) ? 0 : 1);
    coverage_.add(record, target);
    if (record.model && is_refused_or_skipped(record.verdict.status)) {
        unfinished_models_.emplace_back(target, record.verdict.detail);
    }
    counts.expected_refusals += record.verdict.status == CaseStatus::pass && record.mapping.has("expect_status");
    counts.ratios += record.time && record.time->versus;
    return judged;
}

RecordCounts JudgedRun::counts(std::optional<size_t> only) const {
    RecordCounts sum;
    for (size_t target = 0; target < counts_by_target_.size(); ++target) {
        if (only.value_or(target) == target) {
            sum += counts_by_target_[target];
        }
    }
    return sum;
}

/// A `--backend` value answers for all of its devices together, since one of them may well lack a type.
void JudgedRun::add_doubts_about_backends(std::optional<size_t> only, std::vector<std::string>& doubts) const {
    struct NamedBackend {
        RecordCounts counts;
        bool is_candidate = false;
    };
    std::map<std::pair<std::string, std::string>, NamedBackend> backends;
    for (size_t target = 0; target < targets_.size(); ++target) {
        if (!targets_[target].named_as.empty() && only.value_or(target) == target) {
            NamedBackend& backend = backends[{targets_[target].named_as, targets_[target].backend}];
            backend.counts += counts(target);
            backend.is_candidate = targets_[target].role == TargetRecord::Role::candidate;
        }
    }
    const bool any_ratio = counts().ratios > 0;
    for (const auto& [names, backend] : backends) {
        if (!backend.counts.checked_anything()) {
            doubts.push_back(names.first + " checked nothing");
        } else if (threshold_ && any_ratio && backend.is_candidate && backend.counts.ratios == 0) {
            doubts.push_back(names.first + " was never timed against the baseline");
        }
    }
    if (threshold_ && !any_ratio) {
        doubts.emplace_back("nothing was timed against the baseline");
    }
}

Evaluation JudgedRun::evaluate(std::optional<size_t> only) const {
    const RecordCounts all = counts(only);
    Evaluation evaluation;
    evaluation.tally = format_counts(all.statuses);
    if (const int64_t differences = all.of(Standing::difference); differences > 0) {
        evaluation.tally += fmt::format(", {} on special values", plural(differences, "difference"));
    }
    evaluation.complete = reader_.complete();
    evaluation.anything_ran = all.statuses.anything_ran() || all.of(Standing::difference) > 0;
    evaluation.failing_results = all.of(Standing::failure);
    const auto note = [&all](std::vector<std::string>& clauses, Standing standing, const char* what) {
        if (all.of(standing) > 0) {
            clauses.push_back(fmt::format("{} {}", plural(all.of(standing), "result"), what));
        }
    };
    note(evaluation.failures, Standing::slower, "slower than the baseline allows");
    note(evaluation.failures, Standing::lost_pass, "refused or skipped where the baseline passes");
    note(evaluation.failures, Standing::not_checked, "refused or skipped under --strict");
    note(evaluation.doubts, Standing::maybe_slower, "looked slower than the threshold, and could not be decided");
    note(evaluation.doubts, Standing::not_compared, "passed but could not be timed against the baseline");
    for (const auto& [target, cause] : unfinished_models_) {
        if (only.value_or(target) == target) {
            evaluation.doubts.push_back(
                fmt::format("{} did not run the whole model: {}", targets_.label(target), cause));
        }
    }
    for (size_t target = 0; threshold_ && target < targets_.size(); ++target) {
        for (size_t baseline = 0; baseline < targets_.size() && only.value_or(target) == target; ++baseline) {
            const int64_t lost = coverage_.nodes_lost(baseline, coverage_, target);
            if (lost > 0 && targets_[target].role == TargetRecord::Role::candidate &&
                targets_[baseline].role == TargetRecord::Role::baseline) {
                evaluation.failures.push_back(fmt::format("{} leaves {} to a fallback, where the baseline passes",
                                                          targets_.label(target), plural(lost, "node")));
            }
        }
    }
    if (unfinished_models_.empty()) {
        add_doubts_about_backends(only, evaluation.doubts);
    }
    if (!evaluation.anything_ran && evaluation.doubts.empty()) {
        evaluation.doubts.emplace_back("nothing passed or failed");
    }
    return evaluation;
}

std::vector<std::string> JudgedRun::warnings() const {
    std::vector<std::string> warnings = run().warnings;
    if (reader_.repeated_lines() > 0) {
        warnings.push_back(reader_.repetition_warning());
    }
    return warnings;
}

}  // namespace aclbench

#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "report/conclusion.h"
#include "report/node_coverage.h"
#include "report/targets.h"
#include "results/results_reader.h"
#include "results/status_counts.h"

namespace aclbench {

class BaselineIndex;

/// What one record means for the verdict on its run.
enum class Standing {
    /// A pass, a known failure, or a refusal that no rule of the run forbids.
    accepted,
    /// A hunt's wrong values on `values: special`, where libraries differ by design.
    difference,
    /// In a gate, it looks slower than the threshold allows, but measuring again did not confirm that.
    maybe_slower,
    /// In a gate, it and the baseline both pass, but only one of them has a time.
    not_compared,
    // Those below fail the run.
    failure,
    slower,
    /// In a gate, it was refused or skipped, and the baseline passes.
    lost_pass,
    /// It was refused or skipped under `--strict`.
    not_checked,
};

struct JudgedRecord {
    /// Its ratio to the baseline is that of the two records' times.
    CaseRecord record;
    size_t target = 0;
    Standing standing = Standing::accepted;
    /// Whose time the ratio refers to.
    std::optional<size_t> baseline_target = {};
    /// See Targets::backend_label. The second is empty if there is no ratio.
    std::string backend_label = {};
    std::string baseline_label = {};

    bool fails_run() const { return standing >= Standing::failure; }
};

/// Whether a failure is only a Standing::difference in this run.
bool is_difference(const CaseRecord& record, const RunRecord& run);

/// How many of a target's records have each status and each standing. A difference has no status here.
struct RecordCounts {
    StatusCounts statuses;
    std::array<int64_t, static_cast<size_t>(Standing::not_checked) + 1> standings{};
    /// Passes of `expect_status`, in which no kernel ran.
    int64_t expected_refusals = 0;
    int64_t ratios = 0;

    int64_t of(Standing standing) const { return standings[static_cast<size_t>(standing)]; }
    bool checked_anything() const;
    RecordCounts& operator+=(const RecordCounts& more);
};

/// Reads a results file, and judges each record by the rules in the file's first line. Every command gets its verdict
/// from here, so `report --check` answers as the run did. Throws InputError as ResultsReader does.
class JudgedRun {
public:
    explicit JudgedRun(const std::string& run);
    JudgedRun(const JudgedRun&) = delete;
    JudgedRun& operator=(const JudgedRun&) = delete;
    ~JudgedRun();

    /// Nothing after the last record.
    std::optional<JudgedRecord> next();

    ResultsReader& reader() { return reader_; }
    const ResultsReader& reader() const { return reader_; }
    const RunRecord& run() const { return reader_.run(); }
    const Targets& targets() const { return targets_; }
    const NodeCoverage& coverage() const { return coverage_; }

    // These three are for when `next` has returned nothing. They cover one target, or else all.
    RecordCounts counts(std::optional<size_t> only = {}) const;
    Evaluation evaluate(std::optional<size_t> only = {}) const;
    /// The run's own, and one for lines that the file repeats.
    std::vector<std::string> warnings() const;

private:
    const BaselineIndex& baseline_index();
    void take_ratio_from_times(JudgedRecord& judged);
    Standing standing_of(const JudgedRecord& judged);
    void add_doubts_about_backends(std::optional<size_t> only, std::vector<std::string>& doubts) const;

    ResultsReader reader_;
    Targets targets_;
    /// Set if the run is a gate.
    std::optional<double> threshold_;
    std::vector<RecordCounts> counts_by_target_;
    NodeCoverage coverage_;
    /// The target of each model that was refused or skipped, with the cause.
    std::vector<std::pair<size_t, std::string>> unfinished_models_;
    /// It costs a second reading of the file, so it is made when a record first needs it.
    std::unique_ptr<BaselineIndex> baseline_index_;
};

}  // namespace aclbench

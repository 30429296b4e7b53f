#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/compare/speed_change.h"
#include "report/judged_run.h"

namespace aclbench {

/// One side of a comparison. It keeps a few numbers of each record, and reads the rest again when asked.
class ComparedRun {
public:
    struct Entry {
        uint64_t id = 0;
        uint64_t impl = 0;
        int64_t line_start = 0;
        size_t target = 0;
        CaseStatus status = CaseStatus::pass;
        Standing standing = Standing::accepted;
        /// Negative if the case has no accuracy.
        float max_abs = -1;
        float max_ulp = 0;
        float bound_used = 0;
        /// A hash of the declared liberties, which move the bound.
        uint32_t liberties = 0;
        std::optional<Measurement> time;
        /// It is a node of a model.
        bool is_node = false;
        /// A node's time, which is shown and not judged. 0 if it has none.
        float node_ns = 0;
    };

    /// Takes RUN or RUN@backend:device.
    explicit ComparedRun(const std::string& argument);

    /// Drops all but the one backend and device that `column` names. Throws InputError unless there is exactly one.
    void keep_only(const std::string& column);

    const std::string& argument() const { return argument_; }
    /// What followed the @, if anything did.
    const std::string& column() const { return column_; }
    const RunRecord& run() const { return judged_.run(); }
    const ResultsReader& reader() const { return judged_.reader(); }
    const Targets& targets() const { return judged_.targets(); }
    /// What the run, or the column that is kept, shows by itself.
    Evaluation evaluate() const { return judged_.evaluate(kept_target_); }
    bool checked_anything() const { return judged_.counts(kept_target_).checked_anything(); }
    const NodeCoverage& coverage() const { return judged_.coverage(); }
    /// In the order of their ids.
    const std::vector<Entry>& entries() const { return entries_; }
    CaseRecord record(const Entry& entry) { return judged_.reader().case_at(entry.line_start); }

private:
    std::string argument_;
    std::string path_;
    std::string column_;
    JudgedRun judged_;
    std::optional<size_t> kept_target_;
    std::vector<Entry> entries_;
};

}  // namespace aclbench

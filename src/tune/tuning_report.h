#pragma once

#include "report/document.h"
#include "session/recorder.h"
#include "tune/case_tuner.h"

namespace aclbench {

/// What `tune` prints: a row for each search, and what went wrong.
class TuningReport {
public:
    /// It makes the rerun lines, and must outlive this.
    explicit TuningReport(const Recorder& recorder) : recorder_(recorder) {}

    void add(const Case& tuned, const Search& search);
    Document document() const;

    int64_t searched() const { return std::ssize(table_.rows); }
    int64_t improved() const { return improved_; }
    int64_t rejected() const { return rejected_; }
    int64_t failed_defaults() const { return std::ssize(failed_defaults_); }

private:
    /// Candidates of one kernel that failed alike.
    struct Rejection {
        Finding first;
        int64_t count = 0;
        std::vector<std::string> parameters;
    };

    void add_rejection(const CaseRecord& record);

    const Recorder& recorder_;
    Table table_;
    std::vector<Finding> failed_defaults_;
    std::map<std::string, Rejection> rejections_;
    std::map<std::string, int64_t> passed_over_;
    int64_t improved_ = 0;
    int64_t rejected_ = 0;
};

}  // namespace aclbench

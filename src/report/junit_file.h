#pragma once

#include "report/judged_run.h"
#include "report/output_file.h"

namespace aclbench {

/// junit.xml: a test for each record, which fails if the record fails the run.
class JunitFile {
public:
    /// The run must outlive it.
    JunitFile(const std::string& path, const RunRecord& run);

    void add(const JudgedRecord& judged);
    /// A run that is neither OK nor FAILED gets one more test, in error, so that it cannot look like a success.
    void finish(const Conclusion& conclusion);

private:
    std::string opening() const;
    std::string class_name(const CaseRecord& record) const;
    std::string outcome_of(const JudgedRecord& judged);

    OutputFile file_;
    const RunRecord& run_;
    int64_t tests_ = 0;
    int64_t failures_ = 0;
    int64_t errors_ = 0;
    int64_t skipped_ = 0;
};

}  // namespace aclbench

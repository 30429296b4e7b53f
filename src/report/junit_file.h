#pragma once

#include "report/output_file.h"
#include "results/record.h"

namespace aclbench {

/// junit.xml: a test for each record, which fails if the record fails the run.
class JunitFile {
public:
    JunitFile(const std::string& path, const RunRecord& run);

    void add(const CaseRecord& record);
    /// An interrupted run gets one more test, in error, so that it cannot look whole.
    void finish(bool complete);

private:
    std::string opening() const;
    std::string outcome_of(const CaseRecord& record);

    OutputFile file_;
    const RunRecord& run_;
    int64_t tests_ = 0;
    int64_t failures_ = 0;
    int64_t errors_ = 0;
    int64_t skipped_ = 0;
};

}  // namespace aclbench

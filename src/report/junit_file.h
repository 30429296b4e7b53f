#pragma once

#include "report/judged_run.h"
#include "report/output_file.h"

namespace aclbench {

/// junit.xml: a test for each record, which fails if the record fails the run.
class JunitFile {
public:
    explicit JunitFile(const std::string& path);

    void add(const JudgedRecord& judged);
    /// A run that is neither OK nor FAILED gets one more test, in error, so that it cannot look like a success.
    void finish(const Conclusion& conclusion);

private:
    std::string opening() const;
    std::string outcome_of(const JudgedRecord& judged);

    OutputFile file_;
    int64_t tests_ = 0;
    int64_t failures_ = 0;
    int64_t errors_ = 0;
    int64_t skipped_ = 0;
};

}  // namespace aclbench

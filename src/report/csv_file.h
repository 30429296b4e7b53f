#pragma once

#include "report/output_file.h"
#include "results/record.h"

namespace aclbench {

/// results.csv: a line for each record.
class CsvFile {
public:
    explicit CsvFile(const std::string& path);

    void add(const CaseRecord& record);
    void finish() { file_.commit(); }

private:
    OutputFile file_;
};

}  // namespace aclbench

#pragma once

#include <fstream>
#include <optional>
#include <string>
#include <unordered_map>

#include "results/record.h"

namespace aclbench {

/// The results file of a run's folder.
std::string results_path(const std::string& folder);

/// A hash of what tells one result from another: the case, the backend, the device and the implementation.
uint64_t result_key(const CaseRecord& record);

/// Reads a results file one case at a time. Every function throws InputError, with the file and line, for damage
/// anywhere but in the last line of an interrupted run.
class ResultsReader {
public:
    /// Takes a run's folder, or the file itself.
    explicit ResultsReader(const std::string& run);

    const std::string& path() const { return path_; }
    const RunRecord& run() const { return run_; }

    /// Nothing after the last case. A line that repeats an earlier one is passed over, and one that gives the same
    /// result another content is damage.
    std::optional<CaseRecord> next();
    /// Once `next` has returned nothing: whether the run reached its end, and the file has all that it counted there.
    bool complete() const { return complete_; }

    int64_t repeated_lines() const { return repeated_lines_; }
    std::string repetition_warning() const;

    /// Where the line that was last accepted starts and stops, in bytes and with its newline.
    int64_t line_start() const { return line_start_; }
    int64_t line_stop() const { return line_stop_; }
    /// Reads a case again from its `line_start`. `next` may not be called afterwards.
    CaseRecord case_at(int64_t start);

private:
    std::optional<Value> next_line();
    bool is_repeat(const CaseRecord& record);
    [[noreturn]] void refuse(const std::string& cause) const;

    std::string path_;
    std::ifstream file_;
    std::string line_;
    RunRecord run_;
    int64_t line_number_ = 0;
    struct SeenLine {
        uint64_t hash = 0;
        int64_t number = 0;
    };
    std::unordered_map<uint64_t, SeenLine> line_of_result_;
    int64_t repeated_lines_ = 0;
    int64_t bytes_read_ = 0;
    int64_t line_start_ = 0;
    int64_t line_stop_ = 0;
    bool complete_ = false;
};

}  // namespace aclbench

#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace aclbench {

/// Shows on standard error how far work has come: a bar with the time remaining on a terminal, and a plain line now and
/// then elsewhere. Not thread-safe.
class Progress {
public:
    explicit Progress(const std::string& label);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { clear(); }

    /// `share` is in [0, 1]; `counts` is text such as "12/40 cases, 1 failed".
    void show(double share, const std::string& counts);
    /// Whether `show` would print now, so that its text need not be made otherwise.
    bool due() const { return Clock::now() >= next_; }
    /// Takes the bar away, so that something else can be printed.
    void clear();
    double elapsed_seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

private:
    using Clock = std::chrono::steady_clock;
    std::string label_;
    bool terminal_;
    bool drawn_ = false;
    Clock::time_point start_ = Clock::now();
    Clock::time_point next_;
};

}  // namespace aclbench

#pragma once

#include <array>
#include <numeric>

#include "check/verdict.h"

namespace aclbench {

inline constexpr std::array all_statuses{CaseStatus::pass,    CaseStatus::fail,         CaseStatus::crash,
                                         CaseStatus::timeout, CaseStatus::invalid,      CaseStatus::unsupported,
                                         CaseStatus::skipped, CaseStatus::known_failure};

/// How many records have each status.
class StatusCounts {
public:
    void add(CaseStatus status, int64_t records = 1) { counts_[static_cast<size_t>(status)] += records; }

    int64_t of(CaseStatus status) const { return counts_[static_cast<size_t>(status)]; }
    int64_t failures() const { return of(CaseStatus::fail) + of(CaseStatus::crash) + of(CaseStatus::timeout); }
    bool anything_ran() const { return of(CaseStatus::pass) + of(CaseStatus::known_failure) + failures() > 0; }
    int64_t total() const { return std::accumulate(counts_.begin(), counts_.end(), int64_t{0}); }

private:
    std::array<int64_t, all_statuses.size()> counts_{};
};

}  // namespace aclbench

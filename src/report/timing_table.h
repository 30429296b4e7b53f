#pragma once

#include <map>
#include <unordered_map>

#include "report/case_rows.h"
#include "report/document.h"
#include "report/judged_run.h"

namespace aclbench {

/// The times of a run's cases with its backends side by side, and their totals weighted by `count`.
class TimingTable {
public:
    void add(const JudgedRecord& judged);
    void describe(const Targets& targets, Document& document) const;

    /// What some calls cost, in terms that add up.
    struct Cost {
        double ns = 0;
        double operations = 0;
        double bytes = 0;
        /// The time that the device's limits would allow.
        double roofline_ns = 0;
    };

private:
    using Cells = std::vector<Phrase>;

    std::vector<size_t> timed_targets() const;
    void add_case(const CaseRows::Row& row, const std::string& label, Table& table) const;
    Cells total_row(bool common_cases_only) const;
    /// With the number of cases that it adds up.
    std::pair<Cost, int64_t> total_of(size_t target, bool common_cases_only) const;
    bool timed_everywhere(uint64_t id) const;

    static constexpr size_t most_rows = 150;
    CaseRows rows_{most_rows};
    /// For each target and hashed id, the fastest implementation's cost times the case's count.
    std::vector<std::unordered_map<uint64_t, Cost>> costs_;
    /// Why a cell has no time, for as many cases as a table could need.
    std::map<std::pair<std::string, size_t>, CaseStatus> untimed_;
    struct BaselineColumn {
        std::string name;
        std::optional<size_t> target;
    };
    /// For each target that has ratios, what they refer to.
    std::map<size_t, BaselineColumn> baselines_;
    int64_t timed_ = 0;
    int64_t noisy_ = 0;
    bool beats_roofline_ = false;
    bool several_implementations_ = false;
};

}  // namespace aclbench

#pragma once

#include <optional>
#include <set>

#include "base/random.h"
#include "op/backend.h"

namespace aclbench {

/// Proposes each combination of the tunables' values once: those that differ from the best so far in one parameter
/// first, then in two, and so on. So a short budget climbs a hill, and a long one tries everything.
class ParameterSearch {
public:
    /// The defaults are the best so far, and count as proposed.
    ParameterSearch(std::vector<Tunable> tunables, uint64_t seed);

    /// Stops at the largest integer.
    int64_t size() const { return size_; }
    /// Every parameter's name and value. Nothing once all have been proposed.
    std::optional<Value> next();
    /// These are proposed next, if they are a combination that has not been.
    void suggest(const Value& parameters);
    /// The last proposal is the best so far.
    void adopt_last();

private:
    /// An index into each tunable's values.
    using Point = std::vector<size_t>;

    void queue_neighbours();
    Point random_neighbour(size_t distance);
    void advance_odometer();

    std::vector<Tunable> tunables_;
    Random random_;
    int64_t size_ = 1;
    Point best_;
    Point last_;
    Point odometer_;
    /// The back is proposed first.
    std::vector<Point> queue_;
    size_t distance_ = 2;
    std::set<Point> proposed_;
};

}  // namespace aclbench

#pragma once

#include <optional>

#include "graph/graph.h"

namespace aclbench::fusion {

/// How an operand's elements are repeated over those of a result, whatever the shapes of the two. A bias for the
/// channels of [N, C, H, W] has the runs {N, repeats}, {C, varies} and {H W, repeats}.
class Spread {
public:
    struct Run {
        int64_t extent;
        bool varies;

        auto operator<=>(const Run&) const = default;
    };

    /// Outermost first. Runs of extent 1 are dropped, and like neighbours are joined.
    explicit Spread(const std::vector<Run>& runs = {});
    /// NumPy's broadcasting.
    static Spread of(const Dims& operand, const Dims& result);
    static Spread whole(int64_t count) { return Spread({{count, true}}); }
    /// One element for each index of the middle one of three axes.
    static Spread along(int64_t outer, int64_t extent, int64_t inner);

    const std::vector<Run>& runs() const { return runs_; }
    /// The elements of the result, and those of the operand.
    int64_t count() const;
    int64_t own_count() const;
    bool is_whole() const { return count() == own_count(); }

    /// The spread of something that `inner` spreads over this operand. Empty if their axes cut across each other.
    std::optional<Spread> through(const Spread& inner) const;
    /// Whether this one varies only where `other` does.
    bool fits_in(const Spread& other) const;
    /// The shapes of the result and of the operand, for an operator that broadcasts.
    Dims result_shape() const;
    Dims own_shape() const;

    bool operator==(const Spread& other) const { return runs_ == other.runs_; }
    bool operator<(const Spread& other) const { return runs_ < other.runs_; }

private:
    std::vector<Run> runs_;
};

/// A tensor as a node broadcasts it.
struct Operand {
    TensorId id;
    Spread spread = Spread();
};

/// Repeats the operand until it has the spread `wanted`. Throws Refusal unless it fits in that.
TensorId laid_over(Graph& graph, const Operand& operand, const Spread& wanted);

}  // namespace aclbench::fusion

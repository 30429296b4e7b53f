#pragma once

#include <unordered_set>

#include "hunt/sizes.h"
#include "hunt/steering.h"

namespace aclbench {

/// Cases that are checked one after another in one process.
struct CaseGroup {
    /// The hunted case, and then its siblings, each of which differs from the one before in one key.
    std::vector<Case> cases;
    /// Of the first.
    Sizes sizes = Sizes::edge;
    /// The first is to be the first case of a new process.
    bool new_process = false;
};

/// The cases of one hunt: distinct, accepted by the target, and the same for the same seed. Not thread-safe.
class CaseSource {
public:
    /// `impl` as in CheckSettings. With `sparse`, many cases get huge strides and not a few. The hunt target must
    /// outlive it.
    CaseSource(const HuntTarget& hunted, const std::string& impl, uint64_t seed, bool sparse);

    /// Empty if no further case can be found.
    std::optional<CaseGroup> next(CaseRunner& runner);

    int64_t refused() const;
    /// For each implementation that accepted nothing, a sentence with its refusals.
    std::vector<std::string> unreached() const;
    std::string commonest_refusal() const { return steerings_.front().commonest_refusal(); }

    /// One entry of the schedule.
    struct Order {
        Sizes sizes;
        int64_t max_steps;
    };

private:
    Order next_order(ShapeRandom& random);
    std::optional<CaseGroup> fill_order(CaseRunner& runner, Steering& steering, const Order& order,
                                        ShapeRandom& random);
    std::optional<Case> place(CaseRunner& runner, const Steering& steering, const Value& keys, Sizes sizes,
                              ShapeRandom& random) const;
    Value draw_placement(const Case& dense, double dense_share, ShapeRandom& random) const;
    void draw_threading(Value& keys, ShapeRandom& random) const;
    void draw_values(const Case& dense, Value& keys, ShapeRandom& random) const;
    std::optional<Case> next_sibling(CaseRunner& runner, const Steering& steering, const Case& elder,
                                     ShapeRandom& random);
    std::optional<Case> placed_otherwise(CaseRunner& runner, const Steering& steering, const Case& elder,
                                         ShapeRandom& random);
    bool admits_sibling(CaseRunner& runner, const Steering& steering, const Case& sibling);
    bool is_accepted(CaseRunner& runner, const Steering& steering, const Case& candidate) const;

    const HuntTarget& hunted_;
    uint64_t seed_;
    bool sparse_;
    SizeSource sizes_;
    std::vector<std::string> sibling_keys_;
    /// With `--impl all` they take turns, or a narrow implementation would get few cases.
    std::vector<Steering> steerings_;
    std::vector<bool> reached_;
    /// What is left of the schedule's present round.
    std::vector<Order> orders_;
    std::array<int64_t, sizes_names.size()> turns_{};
    size_t sibling_turn_ = 0;
    uint64_t draws_ = 0;
    std::unordered_set<uint64_t> seen_;
};

}  // namespace aclbench

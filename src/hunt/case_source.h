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
    /// `impl` as in CheckSettings. With `sparse`, many cases get huge strides and not a few. The quarry must outlive
    /// it.
    CaseSource(const Quarry& quarry, const std::string& impl, uint64_t seed, bool sparse);

    /// Empty if no further case can be found.
    std::optional<CaseGroup> next(Lane& lane);

    int64_t refused() const;
    /// For each implementation that accepted nothing, a sentence with its refusals.
    std::vector<std::string> unreached() const;

    /// One entry of the schedule.
    struct Order {
        Sizes sizes;
        int64_t max_steps;
    };

private:
    Order next_order(Dice& dice);
    std::optional<CaseGroup> fill_order(Lane& lane, Steering& steering, const Order& order, Dice& dice);
    std::optional<Case> place(Lane& lane, const Steering& steering, const Value& keys, Sizes sizes, Dice& dice) const;
    Value draw_placement(const Case& dense, double dense_share, Dice& dice) const;
    void draw_threading(Value& keys, Dice& dice) const;
    void draw_values(const Case& dense, Value& keys, Dice& dice) const;
    std::optional<Case> next_sibling(Lane& lane, const Steering& steering, const Case& elder, Dice& dice);
    std::optional<Case> placed_otherwise(Lane& lane, const Steering& steering, const Case& elder, Dice& dice);
    bool admits_sibling(Lane& lane, const Steering& steering, const Case& sibling);
    bool is_accepted(Lane& lane, const Steering& steering, const Case& candidate) const;

    const Quarry& quarry_;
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

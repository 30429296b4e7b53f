#pragma once

#include <unordered_set>

#include "hunt/steering.h"

namespace aclbench {

/// The cases of one hunt: distinct, accepted by the target, and the same for the same seed. Not thread-safe.
class CaseSource {
public:
    /// `impl` as in CheckSettings. The quarry must outlive it.
    CaseSource(const Quarry& quarry, const std::string& impl, uint64_t seed, bool sparse);

    /// Empty if no further case can be found.
    std::optional<Case> next(Lane& lane);

    int64_t refused() const;
    /// For each implementation that accepted nothing, a sentence with its refusals.
    std::vector<std::string> unreached() const;

private:
    int64_t draw_steps(Dice& dice) const;
    std::optional<Case> place(Lane& lane, const Steering& steering, const Value& keys, Dice& dice) const;
    Value draw_placement(const Case& dense, Value keys, Dice& dice) const;
    void draw_threading(Value& keys, Dice& dice) const;

    const Quarry& quarry_;
    uint64_t seed_;
    bool sparse_;
    /// With `--impl all` they take turns, or a narrow implementation would get few cases.
    std::vector<Steering> steerings_;
    std::vector<bool> reached_;
    uint64_t draws_ = 0;
    std::unordered_set<uint64_t> seen_;
};

}  // namespace aclbench

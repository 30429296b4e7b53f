#pragma once

#include <functional>
#include <map>

#include "hunt/hunt_target.h"
#include "op/shape_random.h"
#include "session/case_runner.h"

namespace aclbench {

/// Finds dense edge cases that one implementation accepts, however narrow it is, by asking its `validate`. It knows
/// nothing of operators or of rules: a refusal in new words counts as progress, and an accepted case is a point from
/// which to approach a refused one.
class Steering {
public:
    /// An empty `impl` is the backend's choice. The hunt target must outlive it.
    Steering(const HuntTarget& hunted, std::string impl);

    /// Draws the operator's own keys for a type.
    using Generator = std::function<Value(DType)>;

    /// The keys of an accepted case as near as can be to one of `generate`'s, pinned keys included. Such a case takes
    /// about `max_steps`. Empty if none can be found.
    std::optional<Value> draw(CaseRunner& runner, ShapeRandom& random, const Generator& generate, int64_t max_steps);

    const std::string& impl() const { return impl_; }
    int64_t refused() const { return refused_; }
    /// The refusals that the search met last, which are those behind all the rules that it could satisfy.
    std::vector<std::string> last_refusals() const;
    /// Empty if there was none.
    std::string commonest_refusal() const;
    /// Explains why every candidate was invalid. The rule that was broken least often is likely the last one checked.
    std::string rarest_broken_rule() const;

private:
    /// One kind of refusal, with the latest keys that met it.
    struct Obstacle {
        std::string example;
        Value keys;
        int64_t order = 0;
        int64_t tries = 0;
        int64_t times_met = 0;
    };

    Value fresh_keys(ShapeRandom& random, const Generator& generate, double f32_share) const;
    bool accepts(CaseRunner& runner, Value& keys);
    void note_invalid(const Value& keys);
    std::optional<Value> explore(CaseRunner& runner, ShapeRandom& random);
    Value approach(CaseRunner& runner, ShapeRandom& random, const Value& wanted);
    /// Of one number of a key, over the accepted cases.
    int64_t common_divisor(const std::string& name, size_t index);
    void approach_key(CaseRunner& runner, Value& keys, const std::string& name, const Value& wanted);
    void remember(const Value& keys, ShapeRandom& random);

    const HuntTarget& hunted_;
    std::string impl_;
    std::vector<Value> accepted_;
    /// How often each type has been refused; -1 once it was accepted.
    std::map<DType, int> dtype_refusals_;
    std::map<std::string, Obstacle> obstacles_;
    std::map<std::string, Obstacle> invalidities_;
    int64_t refused_ = 0;
    bool hopeless_ = false;
    /// So that all candidates for one case get the same of a pinned key's values.
    uint64_t pin_seed_ = 0;
    /// Rounding sizes up must not make a case much larger than was asked for, unless no smaller one is accepted.
    double step_limit_ = 0;
    double fewest_accepted_steps_ = 0;
};

}  // namespace aclbench

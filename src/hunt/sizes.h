#pragma once

#include <array>

#include "hunt/hunt_target.h"
#include "op/shape_random.h"

namespace aclbench {

/// How a case's sizes relate to each other.
enum class Sizes {
    edge,          ///< Each is drawn alone, near the widths of vectors and tiles.
    round,         ///< All are multiples of such a width.
    large,         ///< All are large.
    equal,         ///< Some are equal, such as a window and its image.
    long_axis,     ///< One is very large, and the others are small.
    large_output,  ///< The output is larger than the caches.
    real_layer,    ///< Those of a real network's layer, or next to them.
};
constexpr std::array<const char*, 7> sizes_names{"edge",      "round",        "large",     "equal",
                                                 "long axis", "large output", "real layer"};

/// Draws an operator's own keys with sizes that are related in a given way. It knows no operator: it starts from the
/// operator's generator, changes the numbers, and asks the operator whether the case is still valid.
class SizeSource {
public:
    /// The hunt target must outlive it.
    explicit SizeSource(const HuntTarget& hunted);

    /// `turn` counts the cases of this kind, so that axes and layers take turns. Empty if no such case was found.
    std::optional<Value> draw(Sizes sizes, int64_t turn, DType dtype, int64_t max_steps, ShapeRandom& random) const;

private:
    const HuntTarget& hunted_;
    std::vector<Value> layers_;
};

}  // namespace aclbench

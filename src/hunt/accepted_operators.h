#pragma once

#include "hunt/hunt_target.h"

namespace aclbench {

/// A plugin need not say which operators it has, and is then asked about all of them. This leaves out those of which
/// it accepts no case, so that they get no share of a budget, and prints one line for each of its reasons.
std::vector<HuntTarget> without_refused_operators(const std::vector<HuntTarget>& candidates,
                                                  const std::vector<Target>& targets, const CheckSettings& settings,
                                                  uint64_t seed);

}  // namespace aclbench

#pragma once

#include "hunt/failure.h"
#include "hunt/hunt_target.h"
#include "session/recorder.h"

namespace aclbench {

/// A case that fails alike on the same implementation, and that no single simplification leaves failing, unless
/// `seconds` run out first. Pinned keys keep their values, and the case never turns into a known failure.
Failure shrink(const HuntTarget& hunted, CaseRunner& runner, const Recorder& recorder, Failure failure, double seconds,
               const RunConditions& conditions);

}  // namespace aclbench

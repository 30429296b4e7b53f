#pragma once

#include "hunt/fault_ledger.h"
#include "hunt/hunt_target.h"

// One wrong line can fail in several ways. A stray store lands in padding, in the next row or outside the buffer, and
// an element that is never written looks like a wrong value in place.
namespace aclbench {

/// Tries a shrunk failure with its memory arranged otherwise, and notes how it fails then.
void look_for_other_symptoms(const HuntTarget& hunted, CaseRunner& runner, Failure& shrunk);

/// Of the `faults` that seem to have one cause with this one, the one that shows it best. That may be this one.
const Fault* cause_of(const Fault& fault, const std::vector<Fault>& faults);

}  // namespace aclbench

#pragma once

#include "hunt/quarry.h"
#include "run/recorder.h"

namespace aclbench {

/// A case and what became of it.
struct Failure {
    Case failed;
    Outcome outcome;
    /// For a stray access: what it becomes if every tensor has wide padding to catch it.
    Reason reason_when_padded = Reason::none;
};

/// Asks `validate`, and checks the case if it is accepted.
Outcome check_variant(Lane& lane, size_t target, const Case& checked, const Variant& variant);

/// Whether two verdicts are failures of one kind. A stray access is one kind whether it hit a guard page or a band.
bool fail_alike(const Verdict& first, const Verdict& second);

/// A case that fails alike on the same implementation, and that no single simplification leaves failing, unless
/// `seconds` run out first. Pinned keys keep their values, and the case never turns into a known failure.
Failure shrink(const Quarry& quarry, Lane& lane, const Recorder& recorder, Failure failure, double seconds);

}  // namespace aclbench

#pragma once

#include <string>
#include <vector>

#include "results/record.h"

namespace aclbench {

/// A fault's smallest case.
struct FoundCase {
    CaseRecord record;
    /// The case that must run before it in the same process, or null.
    Value earlier;

    bool needs_earlier() const { return !earlier.is(Value::Kind::null); }
};

/// The text of `found.yaml`: a sweep of the faults' smallest cases, each under a comment on how it failed.
std::string found_sweep(const std::vector<FoundCase>& faults);

}  // namespace aclbench

#pragma once

#include <string>
#include <vector>

#include "results/record.h"

namespace aclbench {

/// The text of `found.yaml`: a sweep of the faults' smallest cases, each under a comment on how it failed.
std::string found_sweep(const std::vector<CaseRecord>& faults);

}  // namespace aclbench

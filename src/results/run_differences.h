#pragma once

#include <string>
#include <vector>

#include "results/record.h"

namespace aclbench {

/// Why `run` cannot be more of the work that `other` began, as phrases such as "seed 1, not 0". Looks at the sweep,
/// the seed, the cache and the settings: not at shards or devices.
std::vector<std::string> work_differences(const RunRecord& run, const RunRecord& other);

}  // namespace aclbench

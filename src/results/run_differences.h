#pragma once

#include <string>
#include <vector>

#include "results/record.h"

namespace aclbench {

/// Why `run` cannot be more of the work that `other` began, as phrases such as "seed 1, not 0". Looks at the sweep,
/// the seed, the cache and the settings: not at shards or devices.
std::vector<std::string> work_differences(const RunRecord& run, const RunRecord& other);

/// The same for what the two runs' common backends ran: their kernels, and the known failures that excused them. What
/// a run did not record counts as unchanged. With `across_devices`, a backend is common even on different devices.
std::vector<std::string> kernel_differences(const RunRecord& run, const RunRecord& other, bool across_devices);

}  // namespace aclbench

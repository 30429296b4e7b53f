#pragma once

#include "report/compare/comparison.h"

namespace aclbench {

/// Pairs records on id and backend, and on device and implementation where those repeat. With `single_columns`,
/// each side holds one backend on one device, and their names do not matter.
std::vector<CaseChange> join_runs(const ComparedRun& base, const ComparedRun& next, bool single_columns);

}  // namespace aclbench

#pragma once

#include "session/executor.h"

namespace aclbench {

/// Whether Oclgrind, which is about a thousand times slower than a driver, checks this case within seconds.
bool is_small_enough_to_simulate(const Case& checked);

/// Checks under Oclgrind a case that crashed on an OpenCL device. Gives a clause for the crash's detail, or nothing if
/// Oclgrind is not installed or cannot set the backend up.
std::string oclgrind_opinion(Target target, CheckSettings settings, const Case& crashed, const Variant& variant);

}  // namespace aclbench

#pragma once

#include "op/catalogue.h"

namespace aclbench {

/// The life of a worker process: it answers its supervisor's requests, and ends when the supervisor does.
[[noreturn]] void serve_supervisor(const Catalogue& catalogue);

}  // namespace aclbench

#pragma once

#include "op/catalogue.h"

namespace aclbench {

const Catalogue& built_in_catalogue();

}  // namespace aclbench

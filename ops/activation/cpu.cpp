#include "op/catalogue.h"

namespace aclbench::activation {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

}  // namespace aclbench::activation

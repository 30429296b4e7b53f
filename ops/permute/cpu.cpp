#include "op/catalogue.h"

namespace aclbench::permute {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

}  // namespace aclbench::permute

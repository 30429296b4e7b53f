#include "op/catalogue.h"

namespace aclbench::binary {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

}  // namespace aclbench::binary

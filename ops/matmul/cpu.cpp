#include "op/catalogue.h"

namespace aclbench::matmul {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

}  // namespace aclbench::matmul

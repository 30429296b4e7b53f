#include "op/catalogue.h"

namespace aclbench::conv2d {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

}  // namespace aclbench::conv2d

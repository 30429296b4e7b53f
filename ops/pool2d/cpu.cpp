#include "op/catalogue.h"

namespace aclbench::pool2d {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

}  // namespace aclbench::pool2d

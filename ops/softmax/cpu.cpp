#include "op/catalogue.h"

namespace aclbench::softmax {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

}  // namespace aclbench::softmax

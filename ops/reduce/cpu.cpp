#include "op/catalogue.h"

namespace aclbench::reduce {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

}  // namespace aclbench::reduce

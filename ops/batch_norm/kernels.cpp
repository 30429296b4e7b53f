#include "op/catalogue.h"

namespace aclbench::batch_norm {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::batch_norm

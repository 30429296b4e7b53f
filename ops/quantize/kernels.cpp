#include "op/catalogue.h"

namespace aclbench::quantize {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::quantize

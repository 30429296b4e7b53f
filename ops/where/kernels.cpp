#include "op/catalogue.h"

namespace aclbench::where {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::where

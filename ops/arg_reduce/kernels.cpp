#include "op/catalogue.h"

namespace aclbench::arg_reduce {

std::vector<CpuImplementation> cpu_implementations() {
    return {};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::arg_reduce

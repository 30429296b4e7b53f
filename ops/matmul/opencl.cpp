#include "op/catalogue.h"

namespace aclbench::matmul {

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::matmul

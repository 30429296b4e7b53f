#include "op/catalogue.h"

namespace aclbench::conv2d {

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::conv2d

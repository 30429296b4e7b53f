#include "op/catalogue.h"

namespace aclbench::pool2d {

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::pool2d

#include "op/catalogue.h"

namespace aclbench::activation {

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::activation

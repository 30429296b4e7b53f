#include "op/catalogue.h"

namespace aclbench::binary {

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::binary

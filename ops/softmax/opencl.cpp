#include "op/catalogue.h"

namespace aclbench::softmax {

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::softmax

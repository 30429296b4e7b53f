#include "op/catalogue.h"

namespace aclbench::permute {

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::permute

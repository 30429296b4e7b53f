#include "op/catalogue.h"

namespace aclbench::reduce {

std::vector<OpenClImplementation> opencl_implementations() {
    return {};
}

}  // namespace aclbench::reduce

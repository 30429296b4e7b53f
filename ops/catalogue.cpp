#include "ops/catalogue.h"

// One line an operator: the name of its folder and of its namespace.
// clang-format off
#define ACLBENCH_OPERATORS(OPERATOR) \
    OPERATOR(permute) \
    OPERATOR(conv2d) \
    OPERATOR(matmul) \
    OPERATOR(pool2d) \
    OPERATOR(binary) \
    OPERATOR(activation) \
    OPERATOR(softmax) \
    OPERATOR(reduce) \
    OPERATOR(concat) \
    /* end */
// clang-format on

namespace aclbench {

#define ACLBENCH_DECLARE(op)                                    \
    namespace op {                                              \
    const Operator& spec();                                     \
    std::vector<CpuImplementation> cpu_implementations();       \
    std::vector<OpenClImplementation> opencl_implementations(); \
    }
ACLBENCH_OPERATORS(ACLBENCH_DECLARE)

const Catalogue& built_in_catalogue() {
#define ACLBENCH_ENTRY(op) {&op::spec(), op::cpu_implementations(), op::opencl_implementations()},
    static const Catalogue catalogue{{ACLBENCH_OPERATORS(ACLBENCH_ENTRY)}};
    return catalogue;
}

}  // namespace aclbench

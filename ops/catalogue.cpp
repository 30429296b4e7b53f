#include "ops/catalogue.h"

#include "ops/kernels/cpu/convert_tensor.h"
#include "ops/kernels/cuda/copy_items.h"
#include "ops/kernels/opencl/convert_tensor.h"

namespace aclbench {

// The build defines ACLBENCH_OPERATORS, with the name of each folder of ops/ that has a schema.cpp.
#define ACLBENCH_DECLARE(op)                                    \
    namespace op {                                              \
    Operator schema();                                          \
    std::vector<CpuImplementation> cpu_implementations();       \
    std::vector<OpenClImplementation> opencl_implementations(); \
    }
#include "operators.inc"
ACLBENCH_OPERATORS(ACLBENCH_DECLARE)

const Catalogue& built_in_catalogue() {
#define ACLBENCH_ENTRY(op) \
    {std::make_shared<Operator>(op::schema()), op::cpu_implementations(), op::opencl_implementations()},
    static const Catalogue catalogue{
        {ACLBENCH_OPERATORS(ACLBENCH_ENTRY)}, cpu::make_conversion, opencl_conversion, cuda_copy};
    return catalogue;
}

}  // namespace aclbench

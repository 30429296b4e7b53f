#include "op/catalogue.h"
#include "ops/kernels/cpu/fold.h"
#include "ops/reduce/reduce.h"

namespace aclbench::reduce {

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", [](const Problem& problem) { return rowwise::fold_kernel(problem, fold_of(problem)); }}};
}

}  // namespace aclbench::reduce

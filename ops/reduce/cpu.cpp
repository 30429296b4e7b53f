#include "op/catalogue.h"
#include "ops/kernels/cpu/fold.h"
#include "ops/kernels/cpu/scan.h"
#include "ops/reduce/reduce.h"

namespace aclbench::reduce {

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", [](const Problem& problem) {
                 return is_fold(problem) ? rowwise::fold_kernel(problem, fold_of(problem))
                                         : rowwise::scan_kernel(problem, scan_of(problem));
             }}};
}

}  // namespace aclbench::reduce

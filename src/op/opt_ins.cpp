#include "op/opt_ins.h"

#include <algorithm>

#include "op/schema.h"

namespace aclbench {

OptIns OptIns::everything() {
    OptIns all{.mixed_types = true, .formats = true, .empty_tensors = true};
    std::ranges::copy_if(all_dtypes(), std::back_inserter(all.types), needs_opt_in);
    return all;
}

bool OptIns::takes(DType dtype) const {
    return !needs_opt_in(dtype) || std::ranges::count(types, dtype) > 0;
}

void require_opted_in(const OptIns& opt_ins, const Operator& op, const Problem& problem) {
    for (const TensorDesc& tensor : problem.tensors) {
        if (!opt_ins.takes(tensor.dtype)) {
            throw Refusal("it has not opted in to the type " + dtype_name(tensor.dtype));
        }
        require(opt_ins.formats || !tensor.has_format, "it has not opted in to formats");
    }
    require(opt_ins.mixed_types || !mixes_types(op, problem), "it has not opted in to mixed types");
    require(opt_ins.empty_tensors || !problem.has_empty_tensor(), "it has not opted in to empty tensors");
}

}  // namespace aclbench

#include "op/problem.h"

#include "base/status.h"

namespace aclbench {

int Problem::index_of(std::string_view name) const {
    for (size_t index = 0; index < tensors.size(); ++index) {
        if (tensors[index].name == name) {
            return static_cast<int>(index);
        }
    }
    return -1;
}

const TensorDesc* Problem::find(std::string_view name) const {
    const int index = index_of(name);
    return index < 0 ? nullptr : &tensors[index];
}

const TensorDesc& Problem::tensor(std::string_view name) const {
    const int index = index_of(name);
    require(index >= 0, "{} needs a tensor named {}", op, name);
    return tensors[index];
}

}  // namespace aclbench

#include "op/problem.h"

#include <algorithm>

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

void Problem::grow_padding(const std::vector<Padding>& wanted) {
    for (size_t index = 0; index < std::min(wanted.size(), tensors.size()); ++index) {
        TensorDesc& padded = tensors[index];
        require(!padded.is_view || wanted[index] == Padding{},
                "it asks for padding on {}, whose explicit strides are never enlarged", padded.name);
        padded.grow_padding(wanted[index]);
    }
    if (in_place) {
        tensors.front().grow_padding(tensors.back().padding);
        tensors.back().grow_padding(tensors.front().padding);
    }
}

}  // namespace aclbench

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "tensor/descriptor.h"

namespace aclbench {

/// All that a backend is told about a case. It holds descriptors and no memory.
struct Problem {
    std::string op;
    /// A flat mapping of the resolved keys (`stride_h`, `perm0`, `has_bias`, `layout`) to numbers, booleans and words.
    /// Manifests and plugins see the same names.
    Value params = Value::mapping();
    /// The inputs in the operator's order, then the one output. An absent bias is left out.
    std::vector<TensorDesc> tensors;
    /// The output shares the first input's buffer, strides and offset.
    bool in_place = false;
    /// How many threads a CPU kernel gets.
    int threads = 1;
    /// False while an implementation can still ask for more padding.
    bool padding_is_final = false;

    const TensorDesc& output() const { return tensors.back(); }
    /// The case's `dtype`.
    DType dtype() const { return tensors.front().dtype; }
    /// -1 if there is no such tensor.
    int index_of(std::string_view name) const;
    const TensorDesc* find(std::string_view name) const;
    /// Refuses the problem if there is no such tensor.
    const TensorDesc& tensor(std::string_view name) const;
    /// Gives each tensor at least the padding that a kernel asks for; `wanted` may be shorter than `tensors`. Refuses
    /// to pad an explicit view.
    void grow_padding(const std::vector<Padding>& wanted);

    int64_t integer(std::string_view param) const { return params.at(param).integer(); }
};

}  // namespace aclbench

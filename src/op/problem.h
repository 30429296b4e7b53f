#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include <span>
#include "base/value.h"
#include "tensor/descriptor.h"

namespace aclbench {

/// An output that lies in an input's buffer, with the same strides and offset. Both are indices of Problem::tensors.
struct Alias {
    size_t input = 0;
    size_t output = 0;
};

/// All that a backend is told about a case. It holds descriptors and no memory.
struct Problem {
    std::string op;
    /// The operator's own keys, resolved.
    Value keys = Value::mapping();
    /// The same as a flat mapping (`stride_h`, `perm0`, `has_bias`, `layout`) of numbers, booleans and words.
    /// Manifests and plugins see these names.
    Value params = Value::mapping();
    /// The inputs in the operator's order, then the outputs. An absent bias is left out.
    std::vector<TensorDesc> tensors;
    std::vector<Alias> aliases;
    /// How many threads a CPU kernel gets.
    int threads = 1;
    /// False while an implementation can still ask for more padding.
    bool padding_is_final = false;
    /// The input that the case's `dtype` speaks of. See TensorSpec::fixed_type.
    size_t typed_input = 0;

    size_t input_count() const;
    std::span<const TensorDesc> inputs() const { return std::span(tensors).first(input_count()); }
    std::span<const TensorDesc> outputs() const { return std::span(tensors).subspan(input_count()); }
    const TensorDesc& output(size_t index = 0) const { return tensors[input_count() + index]; }
    /// The first input's type. Unless types are mixed, that is the case's `dtype`.
    DType dtype() const { return tensors[typed_input].dtype; }

    bool in_place() const { return !aliases.empty(); }
    /// The case key `in_place`: the first output overwrites the first input.
    void set_in_place(bool wanted);
    /// The tensor that shares a buffer with this one, if there is one.
    std::optional<size_t> alias_of(size_t index) const;
    /// All but the outputs that lie in an input's buffer, and so have no placement of their own.
    std::vector<const TensorDesc*> tensors_with_buffers() const;
    /// Whether no output has an element.
    bool has_nothing_to_do() const;
    bool has_empty_tensor() const;
    /// Each item that is read or written, once.
    double bytes() const;

    /// -1 if there is no such tensor.
    int index_of(std::string_view name) const;
    const TensorDesc* find(std::string_view name) const;
    /// Refuses the problem if there is no such tensor.
    const TensorDesc& tensor(std::string_view name) const;
    /// Gives each tensor at least the padding that a kernel asks for; `wanted` may be shorter than `tensors`. Refuses
    /// to pad an explicit view.
    void grow_padding(const std::vector<Padding>& wanted);

    int64_t integer(std::string_view param) const { return params.at(param).integer(); }
    bool flag(std::string_view param) const { return params.at(param).boolean(); }
};

/// Lays tensors out by a mapping of their names to tags. Throws Refusal if a format does not suit its tensor.
void apply_formats(const Value& formats, Problem& problem);

}  // namespace aclbench

#include "op/problem.h"

#include <algorithm>

#include "base/status.h"

namespace aclbench {

size_t Problem::input_count() const {
    size_t count = tensors.size();
    while (count > 0 && tensors[count - 1].role == Role::output) {
        --count;
    }
    return count;
}

void Problem::set_in_place(bool wanted) {
    aliases.assign(wanted ? 1 : 0, {0, input_count()});
}

std::optional<size_t> Problem::alias_of(size_t index) const {
    for (const Alias& alias : aliases) {
        if (alias.input == index || alias.output == index) {
            return alias.input + alias.output - index;
        }
    }
    return std::nullopt;
}

std::vector<const TensorDesc*> Problem::tensors_with_buffers() const {
    std::vector<const TensorDesc*> placed;
    for (size_t index = 0; index < tensors.size(); ++index) {
        if (tensors[index].role != Role::output || !alias_of(index)) {
            placed.push_back(&tensors[index]);
        }
    }
    return placed;
}

bool Problem::has_nothing_to_do() const {
    return std::ranges::all_of(outputs(), [](const TensorDesc& tensor) { return tensor.count() == 0; });
}

bool Problem::has_empty_tensor() const {
    return std::ranges::any_of(tensors, [](const TensorDesc& tensor) { return tensor.count() == 0; });
}

double Problem::bytes() const {
    double total = 0;
    for (const TensorDesc& tensor : tensors) {
        total += static_cast<double>(tensor.dense_bytes());
    }
    return total;
}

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
    for (const Alias& alias : aliases) {
        tensors[alias.input].grow_padding(tensors[alias.output].padding);
        tensors[alias.output].grow_padding(tensors[alias.input].padding);
    }
}

void apply_formats(const Value& formats, Problem& problem) {
    for (TensorDesc& tensor : problem.tensors) {
        if (const Value* tag = formats.find(tensor.name)) {
            tensor.set_format(Format::parse(tag->text()));
        }
    }
}

}  // namespace aclbench

#include "sweep/placement.h"

#include <algorithm>

namespace aclbench {
namespace {

Padding padding_of(const Value& sides) {
    const auto side = [&](std::string_view name) { return sides.has(name) ? sides.at(name).integer() : 0; };
    return {side("left"), side("right"), side("top"), side("bottom"), side("offset")};
}

/// A tensor's share of `padding`: the word `random`, a view, its sides other than zero, or null if it is dense.
Value placement_of(const Value& padding, const TensorDesc& tensor) {
    const Value* own = padding.find(tensor.name);
    const Value& given = own != nullptr ? *own : padding;
    if (given.is_word("random")) {
        return given;
    }
    Value placement;
    for (const std::string_view name : {"strides", "left", "right", "top", "bottom", "offset"}) {
        const Value* amount = given.find(name);
        const bool ignored = tensor.rank() == 1 && (name == "top" || name == "bottom");
        if (amount != nullptr && !ignored && *amount != Value(0)) {
            placement.set(name, *amount);
        }
    }
    return placement;
}

/// In place, the output has no placement of its own.
size_t placed_tensors(const Problem& problem) {
    return problem.tensors.size() - (problem.in_place ? 1 : 0);
}

Padding random_padding(Random& random) {
    Padding sides;
    while (sides.left + sides.right == 0) {
        sides = {random.between(0, 7), random.between(0, 7), random.between(0, 3), random.between(0, 3), 0};
    }
    return sides;
}

}  // namespace

Value canonical_padding(const Value& padding, const Problem& problem) {
    const auto first = problem.tensors.begin();
    const auto last = first + static_cast<std::ptrdiff_t>(placed_tensors(problem));
    const auto with_rows = std::find_if(first, last, [](const TensorDesc& tensor) { return tensor.rank() > 1; });
    const Value shared = placement_of(padding, with_rows != last ? *with_rows : *first);
    bool uniform = !shared.has("strides");
    Value each;
    for (auto tensor = first; tensor != last; ++tensor) {
        Value own = placement_of(padding, *tensor);
        uniform = uniform && own == placement_of(shared, *tensor);
        if (!own.is(Value::Kind::null)) {
            each.set(tensor->name, std::move(own));
        }
    }
    return uniform ? shared : each;
}

void apply_padding(const Value& padding, Problem& problem, Random& random) {
    for (size_t index = 0; index < problem.tensors.size(); ++index) {
        TensorDesc& tensor = problem.tensors[index];
        const TensorDesc& first = problem.tensors.front();
        if (index >= placed_tensors(problem)) {
            // With another shape the problem is invalid, which validate_problem explains.
            if (first.shape == tensor.shape && first.is_view) {
                tensor.set_view(first.strides, first.offset);
            } else {
                tensor.set_padding(first.padding);
            }
            continue;
        }
        const Value placement = placement_of(padding, tensor);
        if (const Value* strides = placement.find("strides")) {
            tensor.set_view(strides->integers(), padding_of(placement).offset);
        } else {
            tensor.set_padding(placement.is_word("random") ? random_padding(random) : padding_of(placement));
        }
    }
}

std::vector<Value> edge_paddings(const Problem& problem) {
    std::vector<Value> paddings;
    const auto add = [&](const Value& padding) {
        Value canonical = canonical_padding(padding, problem);
        if (!canonical.is(Value::Kind::null) && std::count(paddings.begin(), paddings.end(), canonical) == 0) {
            paddings.push_back(std::move(canonical));
        }
    };
    for (const Padding& alone : {Padding{.left = 1}, {.right = 3}, {.top = 1}, {.bottom = 2}, {.offset = 5}}) {
        add(sides_of(alone));
    }
    Value all_different;
    for (int64_t index = 0; index < std::ssize(problem.tensors); ++index) {
        const std::string& name = problem.tensors[index].name;
        add(Value::mapping({{name, sides_of({2, 1, 1, 2, 0})}}));
        all_different.set(name, sides_of({1 + index, 2 + 2 * index, 1 + index % 3, 1 + index % 2, 1 + 2 * index}));
    }
    add(all_different);
    return paddings;
}

Value sides_of(const Padding& padding) {
    Value sides = Value::mapping();
    for (const PaddingSide& side : padding_sides) {
        sides.set(side.name, padding.*side.amount);
    }
    return sides;
}

}  // namespace aclbench

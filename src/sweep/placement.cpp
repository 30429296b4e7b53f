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

Padding random_padding(Random& random) {
    Padding sides;
    while (sides.left + sides.right == 0) {
        sides = {random.between(0, 7), random.between(0, 7), random.between(0, 3), random.between(0, 3), 0};
    }
    return sides;
}

}  // namespace

Value tags_of_tensors(const Value& format, const Problem& problem) {
    const auto tag_for = [&](const TensorDesc& tensor) -> const Value* {
        if (!format.is(Value::Kind::text) || format.is_word("none")) {
            return format.find(tensor.name);
        }
        const size_t rank = Format::parse(format.text()).order.size();
        const auto fits = [&](const TensorDesc& other) {
            return other.shape.size() == rank && other.role != Role::constant;
        };
        // If it fits no tensor, the first one's rule says why.
        return fits(tensor) || (&tensor == problem.tensors.data() && std::ranges::none_of(problem.tensors, fits))
                   ? &format
                   : nullptr;
    };
    Value formats = Value::mapping();
    for (size_t index = 0; index < problem.tensors.size(); ++index) {
        const TensorDesc& tensor = problem.tensors[index];
        const Value* tag = tag_for(tensor);
        if (const std::optional<size_t> alias = problem.alias_of(index); tag == nullptr && alias) {
            tag = tag_for(problem.tensors[*alias]);
        }
        if (tag != nullptr && !tag->is_word("none")) {
            formats.set(tensor.name, *tag);
        }
    }
    return formats;
}

Value canonical_format(const Value& format, const Problem& problem) {
    Value formats = tags_of_tensors(format, problem);
    std::erase_if(formats.entries(), [&](const Value::Entry& entry) {
        return entry.second.is_word(Format{problem.tensor(entry.first).memory_order}.tag());
    });
    return formats.entries().empty() ? Value() : formats;
}

Value canonical_padding(const Value& padding, const Problem& problem) {
    const std::vector<const TensorDesc*> placed = problem.tensors_with_buffers();
    const auto with_rows = std::ranges::find_if(placed, [](const TensorDesc* tensor) { return tensor->rank() > 1; });
    const Value shared = placement_of(padding, with_rows != placed.end() ? **with_rows : *placed.front());
    bool uniform = !shared.has("strides");
    Value each;
    for (const TensorDesc* tensor : placed) {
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
        if (const std::optional<size_t> alias = problem.alias_of(index); alias && tensor.role == Role::output) {
            // With another shape the problem is invalid, which validate_problem explains.
            const TensorDesc& input = problem.tensors[*alias];
            if (input.shape == tensor.shape && input.is_view) {
                tensor.set_view(input.strides, input.offset);
            } else {
                tensor.set_padding(input.padding);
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

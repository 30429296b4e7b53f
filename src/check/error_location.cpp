#include "check/error_location.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "check/strided.h"

namespace aclbench {
namespace {

std::string side_of(const TensorDesc& tensor, int64_t index) {
    const Padding& sides = tensor.padding;
    if (tensor.is_view) {
        return "in-between";
    }
    index /= tensor.items_in_block();
    if (index < sides.offset) {
        return "offset";
    }
    const Dims outer = tensor.outer_shape();
    const int64_t columns = outer[tensor.memory_order.back()];
    const int64_t pitch = sides.left + columns + sides.right;
    const int64_t rows = tensor.rank() > 1 ? outer[tensor.memory_order[tensor.rank() - 2]] : 1;
    const int64_t row = (index - sides.offset) / pitch % (sides.top + rows + sides.bottom);
    if (row < sides.top || row >= sides.top + rows) {
        return row < sides.top ? "top" : "bottom";
    }
    const int64_t column = (index - sides.offset) % pitch;
    return column < sides.left ? "left" : column < sides.left + columns ? "tail-lane" : "right";
}

/// The stretch of one axis that holds every wrong element, where that is a small part of the axis.
std::optional<std::string> describe_stretch(const std::string& name, int64_t extent, int64_t low, int64_t high) {
    const int64_t length = high - low + 1;
    if (length == extent) {
        return std::nullopt;
    }
    const std::string range =
        length == 1 ? fmt::format("{} {}", name, low) : fmt::format("{} {} to {}", name, low, high);
    if (2 * length > extent) {
        // Only the first is right where a stride is wrong.
        return low == 1 && high == extent - 1 ? std::optional(fmt::format("every {} but the first", name))
                                              : std::nullopt;
    }
    return high == extent - 1 ? fmt::format("the {} tail ({} of {})", name, range, extent)
                              : fmt::format("{} of {}", range, extent);
}

std::vector<std::string> common_ground(const Operator& op, const Problem& problem, const Observation& seen) {
    const TensorDesc& output = problem.output(seen.first_wrong_output());
    const Observation::Output& result = seen.outputs[seen.first_wrong_output()];
    const std::vector<int64_t>& wrong = result.comparison.wrong;
    Dims low = output.shape;
    Dims high(low.size(), 0);
    bool all_on_border = static_cast<bool>(op.touches_border);
    std::vector<int32_t> writers;
    for (const int64_t position : wrong) {
        const Dims at = coordinates_of(position, output.shape);
        for (size_t axis = 0; axis < at.size(); ++axis) {
            low[axis] = std::min(low[axis], at[axis]);
            high[axis] = std::max(high[axis], at[axis]);
        }
        all_on_border = all_on_border && op.touches_border(problem, at);
        if (!result.writers.empty() && writers.size() < 2 &&
            (writers.empty() || writers[0] != result.writers[output.index_of(at)])) {
            writers.push_back(result.writers[output.index_of(at)]);
        }
    }

    std::vector<std::string> places;
    if (all_on_border) {
        places.emplace_back("the border");
    }
    const std::vector<std::string>& names = op.axis_names;
    for (size_t axis = 0; axis < low.size(); ++axis) {
        const std::string name = axis < names.size()      ? names[axis]
                                 : axis + 1 == low.size() ? "column"
                                                          : fmt::format("axis-{} index", axis);
        if (const auto stretch = describe_stretch(name, output.shape[axis], low[axis], high[axis])) {
            places.push_back(*stretch);
        }
    }
    if (writers.size() == 1 && writers[0] >= 0) {
        places.push_back(fmt::format("window {} of {}", writers[0], seen.windows));
    }
    return places;
}

}  // namespace

std::string describe_index(const TensorDesc& tensor, int64_t index) {
    if (tensor.count() == 0) {
        return fmt::format("at index {} of the empty tensor's buffer", index);
    }
    int64_t nearest_index = -1;
    int64_t nearest_position = 0;
    for_each_element(tensor, [&](int64_t position, int64_t candidate) {
        if (candidate <= index && candidate > nearest_index) {
            nearest_index = candidate;
            nearest_position = position;
        }
    });
    return fmt::format("{} [{}]",
                       nearest_index == index ? "at"
                       : nearest_index < 0    ? "before"
                                              : "after",
                       join(coordinates_of(nearest_position, tensor.item_shape()), ","));
}

std::string describe_padding_writes(const TensorDesc& tensor, const std::vector<int64_t>& indices) {
    std::vector<std::string> sides;
    for (const int64_t index : indices) {
        if (std::string side = side_of(tensor, index); std::find(sides.begin(), sides.end(), side) == sides.end()) {
            sides.push_back(std::move(side));
        }
    }
    return fmt::format("{} of {}'s {} padding {} overwritten, the first {}", plural(std::ssize(indices), "element"),
                       tensor.name, join(sides, " and "), indices.size() == 1 ? "was" : "were",
                       describe_index(tensor, indices.front()));
}

std::vector<std::string> describe_wrong_values(const KernelFixture& fixture, const Observation& seen) {
    const Operator& op = fixture.data().op();
    const Problem& problem = fixture.problem();
    const TensorDesc& output = problem.output(seen.first_wrong_output());
    const Comparison& comparison = seen.outputs[seen.first_wrong_output()].comparison;
    const int64_t count = std::ssize(comparison.wrong);
    const auto& [expected, actual, allowed] = comparison.first_wrong;
    std::vector<std::string> clauses{fmt::format(
        "{} of {} in {} {} wrong on {} data, the first at [{}]: expected {}{}, got {}", count,
        plural(output.count(), "value"), output.name, count == 1 ? "is" : "are",
        fixture.data().layout().sets[fixture.staged_set()].name,
        join(coordinates_of(comparison.wrong.front(), output.shape), ","), expected,
        allowed > 0 && std::isfinite(allowed) && is_float(output.dtype) ? fmt::format(" within {:.2g}", allowed) : "",
        actual)};
    if (count < output.count()) {
        if (const std::vector<std::string> places = common_ground(op, problem, seen); !places.empty()) {
            clauses.push_back(fmt::format("{} in {}", count == 1 ? "it lies" : "they all lie", join(places)));
        }
    }
    return clauses;
}

}  // namespace aclbench

#include "ops/fusion/spread.h"

#include <algorithm>

namespace aclbench::fusion {
namespace {

struct SharedAxis {
    int64_t extent;
    bool first_varies;
    bool second_varies;
};

/// Splits two lists of runs into the fewest axes from which both can be made.
std::optional<std::vector<SharedAxis>> shared_axes(std::vector<Spread::Run> first, std::vector<Spread::Run> second) {
    std::vector<SharedAxis> axes;
    while (!first.empty() && !second.empty()) {
        const int64_t extent = std::min(first.back().extent, second.back().extent);
        if (extent == 0 || first.back().extent % extent != 0 || second.back().extent % extent != 0) {
            return std::nullopt;
        }
        axes.insert(axes.begin(), {extent, first.back().varies, second.back().varies});
        for (std::vector<Spread::Run>* runs : {&first, &second}) {
            runs->back().extent /= extent;
            runs->resize(runs->size() - (runs->back().extent == 1 ? 1 : 0));
        }
    }
    return first.empty() && second.empty() ? std::optional(axes) : std::nullopt;
}

}  // namespace

Spread::Spread(const std::vector<Run>& runs) {
    for (const Run& run : runs) {
        if (!runs_.empty() && runs_.back().varies == run.varies) {
            runs_.back().extent *= run.extent;
        } else if (run.extent != 1) {
            runs_.push_back(run);
        }
    }
}

Spread Spread::of(const Dims& operand, const Dims& result) {
    std::vector<Run> runs;
    for (size_t axis = 0; axis < result.size(); ++axis) {
        const size_t from_end = result.size() - axis;
        runs.push_back({result[axis], from_end <= operand.size() && operand[operand.size() - from_end] != 1});
    }
    return Spread(runs);
}

Spread Spread::along(int64_t outer, int64_t extent, int64_t inner) {
    return Spread({{outer, false}, {extent, true}, {inner, false}});
}

int64_t Spread::count() const {
    return element_count(result_shape());
}

int64_t Spread::own_count() const {
    return element_count(own_shape());
}

Dims Spread::result_shape() const {
    Dims shape(std::max<size_t>(runs_.size(), 1), 1);
    std::ranges::transform(runs_, shape.begin(), &Run::extent);
    return shape;
}

Dims Spread::own_shape() const {
    Dims shape(std::max<size_t>(runs_.size(), 1), 1);
    std::ranges::transform(runs_, shape.begin(), [](const Run& run) { return run.varies ? run.extent : 1; });
    return shape;
}

std::optional<Spread> Spread::through(const Spread& inner) const {
    std::vector<Run> own;
    for (const Run& run : runs_) {
        if (run.varies) {
            own.push_back(run);
        }
    }
    const std::optional<std::vector<SharedAxis>> axes = shared_axes(own, inner.runs_);
    if (!axes) {
        return std::nullopt;
    }
    std::vector<Run> runs;
    auto axis = axes->begin();
    for (const Run& run : runs_) {
        if (!run.varies) {
            runs.push_back(run);
        }
        for (int64_t left = run.varies ? run.extent : 1; left > 1; left /= (axis++)->extent) {
            runs.push_back({axis->extent, axis->second_varies});
        }
    }
    return Spread(runs);
}

bool Spread::fits_in(const Spread& other) const {
    const std::optional<std::vector<SharedAxis>> axes = shared_axes(runs_, other.runs_);
    return axes &&
           std::ranges::none_of(*axes, [](const auto& axis) { return axis.first_varies && !axis.second_varies; });
}

TensorId laid_over(Graph& graph, const Operand& operand, const Spread& wanted) {
    require(operand.spread.fits_in(wanted), "the operand varies along another axis");
    if (operand.spread == wanted) {
        return operand.id;
    }
    Dims shape;
    Dims repeats;
    for (const SharedAxis& axis :
         shared_axes(operand.spread.runs(), wanted.runs()).value_or(std::vector<SharedAxis>())) {
        if (axis.second_varies) {
            shape.push_back(axis.first_varies ? axis.extent : 1);
            repeats.push_back(axis.first_varies ? 1 : axis.extent);
        }
    }
    return graph.add_node({}, Value::mapping({{"op", "tile"}, {"shape", shape}, {"repeats", repeats}}),
                          {operand.id})[0];
}

}  // namespace aclbench::fusion

#include "tune/parameter_search.h"

#include <algorithm>
#include <numeric>

#include "sweep/choices.h"

namespace aclbench {

ParameterSearch::ParameterSearch(std::vector<Tunable> tunables, uint64_t seed)
    : tunables_(std::move(tunables)), random_(seed) {
    std::erase_if(tunables_, [](const Tunable& tunable) { return tunable.values.empty(); });
    for (Tunable& tunable : tunables_) {
        std::set<int64_t> seen;
        std::erase_if(tunable.values, [&](int64_t value) { return !seen.insert(value).second; });
        size_ = saturating_mul(size_, std::ssize(tunable.values));
    }
    last_ = odometer_ = Point(tunables_.size());
    proposed_.insert(last_);
    adopt_last();
}

void ParameterSearch::adopt_last() {
    best_ = last_;
    distance_ = 2;
    queue_neighbours();
}

void ParameterSearch::queue_neighbours() {
    queue_.clear();
    for (size_t axis = 0; axis < tunables_.size(); ++axis) {
        for (size_t index = 0; index < tunables_[axis].values.size(); ++index) {
            queue_.push_back(best_);
            queue_.back()[axis] = index;
            std::swap(queue_.back(), queue_[random_.between(0, std::ssize(queue_) - 1)]);
        }
    }
}

void ParameterSearch::suggest(const Value& parameters) {
    Point point(tunables_.size());
    for (size_t axis = 0; axis < tunables_.size(); ++axis) {
        const std::vector<int64_t>& values = tunables_[axis].values;
        if (const Value* value = parameters.find(tunables_[axis].name)) {
            point[axis] = (std::find(values.begin(), values.end(), value->integer()) - values.begin()) % values.size();
        }
    }
    queue_.push_back(std::move(point));
}

ParameterSearch::Point ParameterSearch::random_neighbour(size_t distance) {
    std::vector<size_t> axes(tunables_.size());
    std::iota(axes.begin(), axes.end(), 0);
    Point point = best_;
    for (size_t place = 0; place < distance; ++place) {
        std::swap(axes[place], axes[random_.between(static_cast<int64_t>(place), std::ssize(axes) - 1)]);
        point[axes[place]] = random_.between(0, std::ssize(tunables_[axes[place]].values) - 1);
    }
    return point;
}

void ParameterSearch::advance_odometer() {
    for (size_t axis = 0; axis < tunables_.size(); ++axis) {
        if (++odometer_[axis] < tunables_[axis].values.size()) {
            return;
        }
        odometer_[axis] = 0;
    }
}

std::optional<Value> ParameterSearch::next() {
    if (std::ssize(proposed_) == size_) {
        return std::nullopt;
    }
    // Drawing finds most of a neighbourhood without listing it, and the odometer finds what drawing has missed.
    constexpr int draws_before_widening = 256;
    int draws = 0;
    do {
        if (!queue_.empty()) {
            last_ = std::move(queue_.back());
            queue_.pop_back();
        } else if (distance_ <= tunables_.size()) {
            last_ = random_neighbour(distance_);
            distance_ += ++draws % draws_before_widening == 0 ? 1 : 0;
        } else {
            advance_odometer();
            last_ = odometer_;
        }
    } while (!proposed_.insert(last_).second);

    Value parameters = Value::mapping();
    for (size_t axis = 0; axis < tunables_.size(); ++axis) {
        parameters.set(tunables_[axis].name, tunables_[axis].values[last_[axis]]);
    }
    return parameters;
}

}  // namespace aclbench

#include <algorithm>
#include <cmath>

#include "ops/conv2d/conv2d.h"
#include "ops/spec/sliding_window.h"

namespace aclbench::conv2d {
namespace {

/// Groups, channels in a group, filters in a group, output rows and output columns.
Dims random_sizes(ShapeRandom& random, int64_t budget) {
    const double roll = random.unit();
    if (random.extents() == ShapeRandom::Extents::large && roll > 0.15 && budget > 50'000 && budget < 400'000) {
        // Tiled algorithms such as Winograd start at many channels, on an image of a few tiles.
        const auto rows = random.pick<int64_t>({12, 13, 13, 14});
        const auto columns = random.pick<int64_t>({13, 13, 14, 15});
        const auto channels = static_cast<int64_t>(std::sqrt(budget / rows / columns));
        return {1, channels + random.between(0, 3), channels + random.between(0, 3), rows, columns};
    }
    if (roll < 0.22) {
        const auto multiplier = random.pick<int64_t>({1, 1, 1, 1, 2, 3, random.between(2, 9)});
        const Dims sizes = random.full_shape(3, budget / multiplier / 2);
        return {sizes[0], 1, multiplier, sizes[1], sizes[2]};
    }
    if (random.extents() != ShapeRandom::Extents::independent && roll > 0.28) {
        // Blocked paths ask more of the channels and filters than of the rows and columns.
        Dims sizes = random.shape(4, budget);
        std::sort(sizes.begin(), sizes.end());
        const int first = random.pick({0, 1});
        const int second = random.pick({0, 1});
        return {1, sizes[2 + first], sizes[3 - first], sizes[second], sizes[1 - second]};
    }
    if (roll < 0.28) {  // One long sum.
        const int64_t channels = std::clamp<int64_t>(budget / 8, 1, 4000);
        return {1, random.between((channels + 1) / 2, channels), random.between(1, 4), 1, random.between(1, 2)};
    }
    const int64_t group = roll < 0.42 ? random.between(2, 5) : 1;
    Dims sizes = random.full_shape(4, budget / group);
    sizes.insert(sizes.begin(), group);
    return sizes;
}

/// 1x1 or 3x3 with a stride of 1, for which libraries have the most special paths.
SlidingWindow commonest_window(ShapeRandom& random) {
    WindowAxis axis;
    axis.kernel = random.chance(random.extents() == ShapeRandom::Extents::large ? 0.75 : 0.35) ? 3 : 1;
    axis.before = axis.after = random.chance(0.7) ? axis.kernel / 2 : 0;
    return {axis, axis};
}

}  // namespace

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    // An element costs the harness about as much as this many multiply-adds cost the reference.
    constexpr int64_t steps_per_element = 4;
    const int64_t budget = std::max<int64_t>(max_steps, 64);
    for (;;) {
        const bool is_related = random.extents() != ShapeRandom::Extents::independent;
        SlidingWindow window =
            is_related && random.chance(0.6) ? commonest_window(random) : random_window(random, budget / 8);
        const int64_t taps = window.rows.kernel * window.columns.kernel;
        const bool spends_on_sizes = random.extents() == ShapeRandom::Extents::large;
        const int64_t batch = spends_on_sizes ? 1 : random.pick<int64_t>({1, 1, 1, 1, 2, random.between(2, 5)});
        const Dims sizes = random_sizes(random, budget / taps / batch);
        fit_input(window.rows, sizes[3], random);
        fit_input(window.columns, sizes[4], random);
        const Dims shape{batch, sizes[0] * sizes[1], window.rows.input, window.columns.input};
        const int64_t filters = sizes[0] * sizes[2];
        const int64_t outputs = batch * filters * window.rows.outputs("height") * window.columns.outputs("width");
        if (outputs * sizes[1] * taps > 2 * budget ||
            (element_count(shape) + outputs) * steps_per_element > 2 * budget) {
            continue;
        }
        Value keys = Value::mapping({{"shape", shape}, {"out_channels", filters}});
        window.write_keys(keys);
        keys.set("group", sizes[0]).set("bias", random.chance(0.5));
        keys.set("activation", random.chance(is_related ? 0.4 : 0.6) ? "none" : random.pick({"relu", "relu6"}));
        keys.set("per_channel", is_quantized(dtype) && random.chance(0.4));
        keys.set("layout", random.pick({"nchw", "nhwc"}));
        return keys;
    }
}

std::vector<Value> simplify(const Value& keys) {
    std::vector<Value> simpler = simpler_windows(keys);
    if (keys.at("shape").list().size() != 4 || !keys.at("group").is(Value::Kind::integer)) {
        return simpler;
    }
    const int64_t group = keys.at("group").integer();
    const int64_t channels = keys.at("shape").list()[1].integer() / group;
    const int64_t filters = keys.at("out_channels").integer() / group;
    const auto offer = [&](int64_t new_group, int64_t new_channels, int64_t new_filters) {
        Value candidate = keys;
        candidate.find("shape")->list()[1] = new_group * new_channels;
        candidate.set("group", new_group).set("out_channels", new_group * new_filters);
        if (std::min({new_group, new_channels, new_filters}) >= 1 && candidate != keys) {
            simpler.push_back(std::move(candidate));
        }
    };
    if (group > 1) {
        for (const int64_t fewer : {int64_t{1}, group / 2, group - 1}) {
            offer(fewer, channels, filters);
        }
        for (const int64_t fewer : {int64_t{1}, channels / 2, channels - 1}) {
            offer(group, fewer, filters);
        }
        for (const int64_t fewer : {int64_t{1}, filters / 2, filters - 1}) {
            offer(group, channels, fewer);
        }
    }
    return simpler;
}

}  // namespace aclbench::conv2d

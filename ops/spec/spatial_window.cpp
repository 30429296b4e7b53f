#include "ops/spec/spatial_window.h"

#include <algorithm>
#include <array>

#include "base/status.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"
#include "ops/spec/products.h"

namespace aclbench {
namespace {

constexpr std::array<std::pair<const char*, int64_t WindowAxis::*>, 5> window_lists{
    {{"kernel", &WindowAxis::kernel},
     {"stride", &WindowAxis::stride},
     {"dilation", &WindowAxis::dilation},
     {"pad_before", &WindowAxis::before},
     {"pad_after", &WindowAxis::after}}};

}  // namespace

std::vector<Key> spatial_window_keys(const std::vector<Key>& own, const std::vector<Key>& more) {
    std::vector<Key> keys{shape_key()};
    keys.insert(keys.end(), own.begin(), own.end());
    keys.push_back({.name = "kernel", .kind = KeyKind::integers, .known_as = kernel_key().known_as, .first_axis = 2});
    keys.push_back(per_axis_key("stride", 1, 1, {"strides"}, 2));
    keys.push_back(per_axis_key("dilation", 1, 1, {"dilations"}, 2));
    keys.push_back(per_axis_key("pad_before", 0, 0, {"pad", "pads"}, 2));
    keys.push_back(per_axis_key("pad_after", 0, 0, {}, 2));
    keys.insert(keys.end(), more.begin(), more.end());
    keys.push_back(layout_key());
    return keys;
}

Dims spatial_shape(const Value& keys, int64_t least) {
    Dims shape = keys.at("shape").integers();
    require(std::ssize(shape) >= 2 + least && shape.size() <= 5, "src has rank {}, but needs N, C and {}", shape.size(),
            least == 3 ? "D, H, W" : "1 to 3 more axes");
    require(std::count(shape.begin() + 2, shape.end(), 0) == 0, "src is {}, but a window needs at least one pixel",
            format_shape(shape));
    return shape;
}

Dims weights_shape(const Value& keys, int64_t first, int64_t second) {
    // A list of another length is refused with the parameters.
    Dims shape = keys.at("kernel").integers();
    shape.resize(keys.at("shape").list().size() - 2, shape.empty() ? 1 : shape.front());
    shape.insert(shape.begin(), {first, second});
    return shape;
}

SpatialWindow spatial_window(const Problem& problem) {
    const Dims& shape = problem.tensors[0].shape;
    SpatialWindow window(shape.size() - 2);
    for (size_t axis = 0; axis < window.size(); ++axis) {
        window[axis].input = shape[axis + 2];
        for (const auto& [name, member] : window_lists) {
            window[axis].*member = problem.integer(name + std::to_string(axis));
        }
    }
    return window;
}

const char* axis_name(const SpatialWindow& window, size_t axis) {
    return std::array{"width", "height", "depth"}.at(window.size() - 1 - axis);
}

int64_t tap_count(const SpatialWindow& window) {
    Dims kernel(window.size());
    std::ranges::transform(window, kernel.begin(), &WindowAxis::kernel);
    return element_count(kernel);
}

bool spatial_window_touches_border(const Problem& problem, const Dims& coordinates) {
    size_t axis = 2;
    return std::ranges::any_of(spatial_window(problem),
                               [&](const WindowAxis& along) { return along.touches_border(coordinates[axis++]); });
}

SpatialWindow random_spatial_window(ShapeRandom& random, int64_t axes, int64_t max_taps) {
    const SlidingWindow plane = random_window(random, std::max<int64_t>(max_taps, 1));
    SpatialWindow window{plane.rows, plane.columns};
    if (axes == 3) {
        const int64_t room = std::max<int64_t>(max_taps / tap_count(window), 2);
        const bool is_cube = plane.rows.kernel <= room && random.chance(0.5);
        window.insert(window.begin() + random.between(0, 2), is_cube ? plane.rows : random_window(random, room).rows);
    }
    window.resize(axes);
    return window;
}

Value random_layout_keys(int64_t images, int64_t channels, const SpatialWindow& window, ShapeRandom& random) {
    Dims shape{images, channels};
    std::ranges::transform(window, std::back_inserter(shape), &WindowAxis::input);
    Value keys = Value::mapping({{"shape", shape}, {"layout", random.pick({"nchw", "nhwc"})}});
    for (const auto& [name, member] : window_lists) {
        Dims numbers(window.size());
        std::ranges::transform(window, numbers.begin(), member);
        keys.set(name, numbers);
    }
    return keys;
}

std::vector<Key> convolution_keys(const std::vector<Key>& more) {
    std::vector<Key> last = more;
    last.push_back({.name = "group", .fallback = 1, .known_as = {"groups", "num_groups"}});
    last.push_back(bias_key());
    return spatial_window_keys({{.name = "out_channels", .minimum = 0, .known_as = {"filters", "num_output", "oc"}}},
                               last);
}

std::vector<TensorSpec> convolution_tensors() {
    return {{.name = "src", .follows_layout = true},
            {.name = "weights", .role = Role::constant, .follows_layout = true},
            bias_tensor(),
            {.name = "dst", .role = Role::output, .follows_layout = true}};
}

int64_t checked_group(const Value& keys) {
    const int64_t group = keys.at("group").integer();
    const int64_t channels = keys.at("shape").list()[1].integer();
    const int64_t filters = keys.at("out_channels").integer();
    require(group >= 1 && channels % group == 0 && channels > 0, "group {} does not divide the {} input channels",
            group, channels);
    require(filters % group == 0, "group {} does not divide the {} output channels", group, filters);
    return group;
}

ConvolutionSizes ConvolutionSizes::random(ShapeRandom& random, int64_t axes, int64_t max_steps) {
    const auto images = random.pick<int64_t>({1, 1, 1, 2, 3});
    const auto group = random.pick<int64_t>({1, 1, 1, 1, 2, 3, random.between(4, 17)});
    const bool is_depthwise = group > 3 && random.chance(0.7);
    const Dims sizes = random.full_shape(static_cast<int>(axes) + 2, max_steps / images / group);
    return {images, group, is_depthwise ? 1 : sizes[0], is_depthwise ? 1 : sizes[1], {sizes.begin() + 2, sizes.end()}};
}

Value ConvolutionSizes::keys(const SpatialWindow& window, ShapeRandom& random) const {
    Value drawn = random_layout_keys(images, group * channels, window, random);
    return drawn.set("out_channels", group * filters).set("group", group).set("bias", random.chance(0.6));
}

}  // namespace aclbench

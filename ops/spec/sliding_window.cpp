#include "ops/spec/sliding_window.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "op/shape_random.h"

namespace aclbench {
namespace {

Value pair_value(int64_t h, int64_t w) {
    return Value::mapping({{"h", h}, {"w", w}});
}

Value border_value(int64_t top, int64_t left, int64_t bottom, int64_t right) {
    return Value::mapping({{"top", top}, {"left", left}, {"bottom", bottom}, {"right", right}});
}

void require_image(const Dims& shape) {
    require(shape.size() == 4, "src has rank {}, but an image has the four axes N, C, H, W", shape.size());
    require(shape[2] > 0 && shape[3] > 0, "src's images are {}x{}, but a window needs at least one pixel", shape[2],
            shape[3]);
}

WindowAxis axis_without_border(const Value& keys, int64_t input, const char* axis) {
    return {input, keys.at("kernel").at(axis).integer(), keys.at("stride").at(axis).integer(),
            keys.at("dilation").at(axis).integer()};
}

/// Gives ceil(input / stride) windows. An odd total puts the extra element last, or with `lower` first.
void set_same_border(WindowAxis& axis, bool lower) {
    const int64_t last_start = (axis.input - 1) / axis.stride * axis.stride;
    const int64_t total = std::max<int64_t>(axis.reach() - (axis.input - last_start), 0);
    axis.before = lower ? total - total / 2 : total / 2;
    axis.after = total - axis.before;
}

std::string pair_text(int64_t h, int64_t w) {
    return h == w ? std::to_string(h) : fmt::format("{}x{}", h, w);
}

int64_t awkward_border(ShapeRandom& random, int64_t reach) {
    return random.pick<int64_t>({0, 0, 1, reach / 2, reach - 1, reach, random.between(0, reach + 2)});
}

WindowAxis awkward_axis(ShapeRandom& random, int64_t max_taps) {
    WindowAxis axis;
    axis.kernel = std::min(max_taps, random.chance(0.06) ? random.between(8, 19)
                                                         : random.pick<int64_t>({1, 1, 2, 2, 3, 3, 3, 4, 5, 6, 7}));
    axis.stride = random.pick<int64_t>({1, 1, 1, 2, 2, 3, random.between(1, 7)});
    axis.dilation = random.pick<int64_t>({1, 1, 1, 1, 2, random.between(2, 4)});
    axis.before = awkward_border(random, axis.reach());
    axis.after = awkward_border(random, axis.reach());
    return axis;
}

}  // namespace

int64_t WindowAxis::reach() const {
    return checked_add(checked_mul(kernel - 1, dilation), 1);
}

int64_t WindowAxis::outputs(const char* name, bool ceil_mode) const {
    require(kernel >= 1 && stride >= 1 && dilation >= 1,
            "along the {}, kernel {}, stride {} and dilation {} must each be at least 1", name, kernel, stride,
            dilation);
    require(before >= 0 && after >= 0, "along the {}, the border of {} and {} is negative", name, before, after);
    const int64_t bordered = checked_add(input, checked_add(before, after));
    checked_add(bordered, checked_add(stride, reach()));  // No tap's index overflows.
    const int64_t room = bordered - reach() + (ceil_mode ? stride - 1 : 0);
    require(
        room >= 0,
        "the window's {} of {} exceeds the input's {} with its border of {} and {}; shape is N, C, H, W in any layout",
        name, reach(), input, before, after);
    const int64_t last = room / stride;
    return ceil_mode && start(last) >= input ? last : last + 1;
}

int64_t WindowAxis::nonempty_windows(const char* name, bool ceil_mode) const {
    const int64_t count = outputs(name, ceil_mode);
    const auto require_element = [&](int64_t output) {
        const int64_t first = start(output);
        const int64_t first_inside = first >= 0 ? first : (first % dilation + dilation) % dilation;
        require(first_inside < input && first_inside < first + reach(),
                "along the {}, window {} holds only border and no element of the input", name, output);
    };
    require_element(0);
    require_element(count - 1);
    // Taps further apart than the input is long can straddle it. Their phases repeat, so few windows need a look.
    for (int64_t output = 1; dilation > input && output < std::min(count, input + 1); ++output) {
        require_element(output);
    }
    return count;
}

SlidingWindow SlidingWindow::of_keys(const Value& keys) {
    const Dims shape = keys.at("shape").integers();
    require_image(shape);
    SlidingWindow window{axis_without_border(keys, shape[2], "h"), axis_without_border(keys, shape[3], "w")};
    const Value& pad = keys.at("pad");
    if (pad.is(Value::Kind::mapping)) {
        window.rows.before = pad.at("top").integer();
        window.rows.after = pad.at("bottom").integer();
        window.columns.before = pad.at("left").integer();
        window.columns.after = pad.at("right").integer();
    } else if (!pad.is_word("valid")) {
        set_same_border(window.rows, pad.is_word("same_lower"));
        set_same_border(window.columns, pad.is_word("same_lower"));
    }
    return window;
}

SlidingWindow SlidingWindow::of(const Problem& problem) {
    const Dims& shape = problem.tensor("src").shape;
    require_image(shape);
    return {{shape[2], problem.integer("kernel_h"), problem.integer("stride_h"), problem.integer("dilation_h"),
             problem.integer("pad_top"), problem.integer("pad_bottom")},
            {shape[3], problem.integer("kernel_w"), problem.integer("stride_w"), problem.integer("dilation_w"),
             problem.integer("pad_left"), problem.integer("pad_right")}};
}

void SlidingWindow::write_keys(Value& keys) const {
    Value::List& shape = keys.find("shape")->list();
    shape[2] = rows.input;
    shape[3] = columns.input;
    keys.set("kernel", pair_value(rows.kernel, columns.kernel));
    keys.set("stride", pair_value(rows.stride, columns.stride));
    keys.set("dilation", pair_value(rows.dilation, columns.dilation));
    keys.set("pad", border_value(rows.before, columns.before, rows.after, columns.after));
}

std::string SlidingWindow::title() const {
    std::string text = fmt::format("{}x{}", rows.kernel, columns.kernel);
    if (rows.stride != 1 || columns.stride != 1) {
        text += " stride " + pair_text(rows.stride, columns.stride);
    }
    if (rows.dilation != 1 || columns.dilation != 1) {
        text += " dilation " + pair_text(rows.dilation, columns.dilation);
    }
    if (rows.before != rows.after || columns.before != columns.after) {
        text += fmt::format(" pad {}+{}x{}+{}", rows.before, rows.after, columns.before, columns.after);
    } else if (rows.before != 0 || columns.before != 0) {
        text += " pad " + pair_text(rows.before, columns.before);
    }
    return text;
}

Key kernel_key(std::vector<std::string> words) {
    return {.name = "kernel",
            .kind = KeyKind::pair,
            .words = std::move(words),
            .known_as = {"kernel_shape", "kernel_size", "ksize", "pool_size", "window"}};
}

Key stride_key() {
    return {.name = "stride", .kind = KeyKind::pair, .fallback = pair_value(1, 1), .known_as = {"strides"}};
}

Key dilation_key() {
    return {.name = "dilation",
            .kind = KeyKind::pair,
            .fallback = pair_value(1, 1),
            .known_as = {"dilations", "dilation_rate"}};
}

Key pad_key() {
    return {.name = "pad",
            .kind = KeyKind::border,
            .fallback = border_value(0, 0, 0, 0),
            .words = {"same", "same_lower", "valid", "same_upper"},
            .minimum = 0,
            .known_as = {"pads", "auto_pad", "border"}};
}

Key layout_key() {
    return {.name = "layout",
            .kind = KeyKind::choice,
            .fallback = "nchw",
            .words = {"nchw", "nhwc"},
            .affects_values = false,
            .known_as = {"data_format", "data_layout"}};
}

Key batch_key() {
    return {.name = "batch", .minimum = 0, .optional = true, .known_as = {"batch_size", "mb"}};
}

void resolve_window_keys(Value& keys) {
    Value::List& shape = keys.find("shape")->list();
    if (shape.size() != 4) {
        return;
    }
    if (const Value* batch = keys.find("batch")) {
        shape[0] = *batch;
        keys.erase("batch");
    }
    if (keys.at("pad").is(Value::Kind::text)) {
        // A window too large to count stays as it is, and `describe` then gives the reason.
        static_cast<void>(verdict_of([&] { SlidingWindow::of_keys(keys).write_keys(keys); }));
    }
}

void add_batch_parameter(Problem& problem) {
    problem.params.set("batch", problem.tensors[0].shape[0]);
}

bool window_touches_border(const Problem& problem, const Dims& coordinates) {
    const SlidingWindow window = SlidingWindow::of(problem);
    return window.rows.touches_border(coordinates[2]) || window.columns.touches_border(coordinates[3]);
}

SlidingWindow random_window(ShapeRandom& random, int64_t max_taps) {
    WindowAxis axis;
    axis.kernel = random.pick<int64_t>({1, 1, 1, 2, 3, 3, 3, 3, 3, 3, 5, 7});
    if (random.chance(random.extents() == ShapeRandom::Extents::independent ? 0.5 : 0.9) &&
        axis.kernel * axis.kernel <= max_taps) {
        axis.stride = random.pick<int64_t>({1, 1, 2});
        if (random.chance(0.7)) {
            axis.after = axis.kernel / 2;
            axis.before = (axis.kernel - (random.chance(0.3) ? axis.stride : 1)) / 2;
        }
        return {axis, axis};
    }
    const WindowAxis first = awkward_axis(random, max_taps);
    const WindowAxis second = awkward_axis(random, max_taps / first.kernel);
    return random.chance(0.5) ? SlidingWindow{first, second} : SlidingWindow{second, first};
}

void fit_input(WindowAxis& axis, int64_t outputs, ShapeRandom& random) {
    const int64_t least = (outputs - 1) * axis.stride + axis.reach() - axis.before - axis.after;
    axis.input = least + random.between(0, axis.stride - 1);
    if (axis.input < 1) {
        axis.input = random.between(1, 3);
    }
}

std::vector<Value> simpler_windows(const Value& keys) {
    std::vector<Value> simpler;
    SlidingWindow original;
    if (!keys.at("kernel").is(Value::Kind::mapping) ||
        !verdict_of([&] { original = SlidingWindow::of_keys(keys); }).ok()) {
        return simpler;
    }
    const auto offer = [&](const SlidingWindow& window) {
        Value candidate = keys;
        window.write_keys(candidate);
        if (window.rows.input >= 1 && window.columns.input >= 1 && candidate != keys) {
            simpler.push_back(std::move(candidate));
        }
    };
    for (WindowAxis SlidingWindow::*member : {&SlidingWindow::rows, &SlidingWindow::columns}) {
        SlidingWindow window = original;
        WindowAxis& axis = window.*member;
        axis = {};
        offer(window);
        axis = original.*member;
        if (axis.kernel > 1) {
            --axis.kernel;
            axis.input -= axis.dilation;
            offer(window);
        }
    }
    return simpler;
}

}  // namespace aclbench

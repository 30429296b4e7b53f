#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"
#include "ops/kernels/indexed_copy.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"

namespace aclbench::slice {
namespace {

/// Counts the parameters `start` and `end` from 0, and clamps them as ONNX does. Going backwards, `end` may be -1.
void clamp_bounds(Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    for (int axis = 0; axis < max_rank; ++axis) {
        const std::string number = std::to_string(axis);
        const int64_t length = axis < src.rank() ? src.shape[axis] : 1;
        const int64_t step = problem.integer("step" + number);
        require(step != 0, "step is 0 on axis {}", axis);
        const auto clamped = [&](const std::string& name, int64_t lowest) {
            const int64_t given = problem.integer(name + number);
            return std::min(std::max(given < 0 ? given + length : given, lowest), step > 0 ? length : length - 1);
        };
        const bool has_end = problem.keys.has("end") && axis < src.rank();
        problem.params.set("start" + number, problem.keys.has("start") || step > 0 ? clamped("start", 0) : length - 1);
        problem.params.set("end" + number, has_end ? clamped("end", step > 0 ? 0 : -1) : step > 0 ? length : -1);
    }
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const Dims starts = per_axis(problem, "start");
    const Dims steps = per_axis(problem, "step");
    Dims shape = per_axis(problem, "end");
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const int64_t distance = steps[axis] > 0 ? shape[axis] - starts[axis] : starts[axis] - shape[axis];
        shape[axis] = ceil_div(std::max<int64_t>(distance, 0), std::abs(steps[axis]));
    }
    return {shape};
}

void reference(const ReferenceJob& job) {
    const Dims starts = per_axis(job.problem, "start");
    const Dims steps = per_axis(job.problem, "step");
    copy_along_axes(job, [&](int axis, int64_t output) { return starts[axis] + output * steps[axis]; });
}

/// In Python's notation.
std::string title(const Problem& problem) {
    std::vector<std::string> ranges;
    for (int axis = 0; axis < problem.output().rank(); ++axis) {
        const auto at = [&](const char* name) { return problem.integer(name + std::to_string(axis)); };
        const bool is_whole = at("step") == 1 && at("end") - at("start") == problem.tensors[0].shape[axis];
        ranges.push_back(is_whole ? ":"
                                  : fmt::format("{}:{}", at("start"), at("end") < 0 ? "" : std::to_string(at("end"))));
        ranges.back() += at("step") != 1 ? fmt::format(":{}", at("step")) : "";
    }
    return fmt::format("{} [{}]", problem.tensors[0].shape_text(), join(ranges, ","));
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    const Dims shape = random.full_shape(random.rank(), max_steps / 6);
    const double share = random.pick({0.3, 0.6, 1.0});
    const int64_t certain = random.between(0, std::ssize(shape) - 1);
    Dims starts, ends, steps;
    for (const int64_t length : shape) {
        const bool is_cut = std::ssize(starts) == certain || random.chance(share);
        const int64_t step = is_cut ? random.pick<int64_t>({1, 1, 1, 1, 2, 2, -1, -1, -2, random.between(3, 9)}) : 1;
        const int64_t half = (length - 1) / 2;
        const int64_t front =
            is_cut ? random.pick<int64_t>({0, std::min<int64_t>(half, 1), length / 2, random.between(0, half)}) : 0;
        const int64_t back = is_cut && random.chance(0.6) ? random.between(0, length - 1 - front) : 0;
        // The far end counts from the end of the axis, so that the output grows when a hunt enlarges the shape.
        starts.push_back(step > 0 ? front : -1 - back);
        ends.push_back(step > 0 ? (back > 0 ? -back : INT32_MAX) : front > 0 ? front - 1 : INT32_MIN);
        steps.push_back(step);
    }
    return Value::mapping({{"shape", shape}, {"start", starts}, {"end", ends}, {"step", steps}});
}

indexed::Copy as_copy(const Problem& problem) {
    const Dims starts = per_axis(problem, "start");
    const Dims steps = per_axis(problem, "step");
    indexed::Copy copy = indexed::copy_of(problem);
    for (size_t index = 0; index < starts.size(); ++index) {
        indexed::Axis& axis = copy.axes[index];
        copy.first.src += starts[index] * axis.src;
        axis.src *= axis.extent > 1 ? steps[index] : 1;
    }
    return copy;
}

}  // namespace

Operator schema() {
    return {.name = "slice",
            .known_as = {"split", "crop", "narrow", "flip"},
            .keys = {shape_key(),
                     {.name = "start",
                      .kind = KeyKind::integers,
                      .minimum = most_negative,
                      .optional = true,
                      .known_as = {"starts", "begin"}},
                     {.name = "end",
                      .kind = KeyKind::integers,
                      .minimum = most_negative,
                      .optional = true,
                      .known_as = {"ends", "stop"}},
                     per_axis_key("step", 1, most_negative, {"steps", "stride", "strides"})},
            .tensors = {{"src"}, {"dst", Role::output}},
            .dtypes = element_dtypes(),
            .mixing = Mixing::none,
            .moves_data = true,
            .real_layers = {"shape: [1, 128, 2304], start: [0, 0, 768], end: [1, 128, 1536]",
                            "shape: [1, 32, 128, 128], start: [0, 0, 0, 64]",
                            "shape: [1, 116, 28, 28], start: [0, 58, 0, 0]",
                            "shape: [1, 3, 320, 320], start: [0, 0, 1, 0], step: [1, 1, 2, 2]"},
            .reference = {.compute = reference, .reads_stored = true},
            .add_parameters = clamp_bounds,
            .output_shapes = output_shapes,
            .title = title,
            .generate = generate};
}

std::vector<CpuImplementation> cpu_implementations() {
    return indexed::on_cpu<as_copy>();
}

std::vector<OpenClImplementation> opencl_implementations() {
    return indexed::on_opencl<as_copy>();
}

}  // namespace aclbench::slice

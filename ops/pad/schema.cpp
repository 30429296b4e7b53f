#include <algorithm>

#include "base/arithmetic.h"
#include "ops/kernels/indexed_copy.h"
#include "ops/spec/keys.h"
#include "ops/spec/movement.h"

namespace aclbench::pad {
namespace {

/// In the order of indexed::Edge, without its first value.
const std::vector<std::string>& mode_words() {
    static const std::vector<std::string> words{"constant", "edge", "wrap", "reflect"};
    return words;
}

void resolve(Value& keys) {
    if (!keys.at("mode").is_word("constant")) {
        keys.set("value", false);
    }
}

/// What negative amounts leave of each axis.
Dims kept_extents(const Problem& problem) {
    const Dims before = per_axis(problem, "before");
    const Dims after = per_axis(problem, "after");
    Dims kept = problem.tensors[0].shape;
    for (size_t axis = 0; axis < kept.size(); ++axis) {
        kept[axis] += std::min<int64_t>(before[axis], 0) + std::min<int64_t>(after[axis], 0);
    }
    return kept;
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const Dims before = per_axis(problem, "before");
    const Dims after = per_axis(problem, "after");
    const Dims kept = kept_extents(problem);
    const std::string& mode = problem.params.at("mode").text();
    Dims shape = problem.tensors[0].shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = checked_add(shape[axis], before[axis] + after[axis]);
        require(shape[axis] >= 0, "before {} and after {} remove more than the {} elements of axis {}", before[axis],
                after[axis], problem.tensors[0].shape[axis], axis);
        require(mode == "constant" || kept[axis] > 0 || shape[axis] == 0,
                "mode {} repeats elements, but none is left on axis {}", mode, axis);
    }
    return {shape};
}

void reference(const ReferenceJob& job) {
    const Dims before = per_axis(job.problem, "before");
    const Dims kept = kept_extents(job.problem);
    const std::string& mode = job.problem.params.at("mode").text();
    const std::vector<std::byte> zero = stored_zero(job.problem.output());
    const auto position = [&](int axis, int64_t output) -> int64_t {
        const int64_t removed = std::max<int64_t>(-before[axis], 0);
        const int64_t length = kept[axis];
        const int64_t at = output - std::max<int64_t>(before[axis], 0);
        if (at >= 0 && at < length) {
            return removed + at;
        }
        if (mode == "constant") {
            return -1;
        }
        if (mode == "edge" || length == 1) {
            return removed + (at < 0 ? 0 : length - 1);
        }
        if (mode == "wrap") {
            return removed + (at < 0 ? length - 1 - (-at - 1) % length : at % length);
        }
        const int64_t turns = std::abs(at) / (length - 1);
        const int64_t rest = std::abs(at) % (length - 1);
        return removed + (turns % 2 == 0 ? rest : length - 1 - rest);
    };
    copy_along_axes(job, position, job.problem.flag("has_value") ? job.stored[1].data() : zero.data());
}

Value generate(ShapeRandom& random, DType /*dtype*/, int64_t max_steps) {
    Dims shape = random.full_shape(random.rank(), max_steps / 12);
    const double share = random.pick({0.3, 0.6, 1.0});
    Dims before(shape.size());
    Dims after(shape.size());
    // The innermost axes come first, since they are the ones that models pad.
    for (int64_t axis = std::ssize(shape) - 1, room = std::max(max_steps / 5, element_count(shape) + 8); axis >= 0;
         --axis) {
        Dims grown = shape;
        const int64_t length = shape[axis];
        const auto amount = [&] {
            return random.pick<int64_t>({0, 0, 1, 1, 2, 3, length - 1, length, random.between(0, 2 * length + 2),
                                         -random.between(0, (length - 1) / 2)});
        };
        if (random.chance(share)) {
            before[axis] = amount();
            after[axis] = random.chance(0.3) ? before[axis] : amount();
        }
        for (size_t each = 0; each < shape.size(); ++each) {
            grown[each] += before[each] + after[each];
        }
        if (element_count(grown) > room) {
            before[axis] = after[axis] = 0;
        }
    }
    const std::string mode = random.chance(0.2) ? "constant" : random.pick(mode_words());
    return Value::mapping(
        {{"shape", shape}, {"before", before}, {"after", after}, {"mode", mode}, {"value", random.chance(0.6)}});
}

indexed::Copy as_copy(const Problem& problem) {
    const Dims before = per_axis(problem, "before");
    const Dims after = per_axis(problem, "after");
    indexed::Copy copy = indexed::copy_of(problem);
    for (size_t index = 0; index < before.size(); ++index) {
        indexed::Axis& axis = copy.axes[index];
        axis.edge = static_cast<indexed::Edge>(1 + word_index(problem.params.at("mode"), mode_words()));
        axis.start = -std::max<int64_t>(before[index], 0);
        axis.length = std::max<int64_t>(axis.extent + axis.start - std::max<int64_t>(after[index], 0), 0);
        copy.first.src -= axis.length > 0 ? std::min<int64_t>(before[index], 0) * axis.src : 0;
    }
    copy.fill_offset = problem.flag("has_value") ? problem.tensors[1].offset : -1;
    return copy;
}

}  // namespace

Operator schema() {
    return {.name = "pad",
            .keys = {shape_key(),
                     per_axis_key("before", 0, most_negative, {"pads", "pad", "begin"}),
                     per_axis_key("after", 0, most_negative, {"end"}),
                     {.name = "mode", .kind = KeyKind::choice, .fallback = "constant", .words = mode_words()},
                     {.name = "value",
                      .kind = KeyKind::boolean,
                      .fallback = false,
                      .known_as = {"constant_value"},
                      .parameter = "has_value"}},
            .tensors = {{"src"}, {.name = "value", .present_if = "value"}, {"dst", Role::output}},
            .dtypes = element_dtypes(),
            .mixing = Mixing::none,
            .moves_data = true,
            .real_layers = {"shape: [[1, 3, 224, 224], [1, 96, 56, 56]], after: [0, 0, 1, 1]",
                            "shape: [1, 128, 64, 64], before: [0, 0, 1, 1], after: [0, 0, 1, 1]",
                            "shape: [1, 50, 50, 96], after: [0, 6, 6, 0]",
                            "shape: [1, 1, 16000], before: [0, 0, 200], after: [0, 0, 200]"},
            .reference = {.compute = reference, .reads_stored = true},
            .resolve = resolve,
            .input_shapes =
                [](const Value& keys) {
                    return std::vector<Dims>{keys.at("shape").integers(), {}};
                },
            .output_shapes = output_shapes,
            .generate = generate};
}

std::vector<CpuImplementation> cpu_implementations() {
    return indexed::on_cpu<as_copy>();
}

std::vector<OpenClImplementation> opencl_implementations() {
    return indexed::on_opencl<as_copy>();
}

}  // namespace aclbench::pad

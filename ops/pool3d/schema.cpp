#include <algorithm>
#include <cstring>

#include "base/parallel.h"
#include "ops/pool3d/pool3d.h"
#include "ops/spec/fold_data.h"
#include "ops/spec/keys.h"
#include "ops/spec/reference.h"
#include "ops/spec/wide_data.h"

namespace aclbench::pool3d {
namespace {

void resolve(Value& keys) {
    if (keys.at("mode").is_word("max")) {
        keys.set("count_include_pad", false);
    }
    if (!keys.at("indices").boolean()) {
        keys.set("column_major", false);
    }
}

std::vector<Dims> output_shapes(const Problem& problem) {
    const SpatialWindow window = spatial_window(problem);
    Dims shape = problem.tensors[0].shape;
    for (size_t axis = 0; axis < window.size(); ++axis) {
        shape[axis + 2] = window[axis].nonempty_windows(axis_name(window, axis), problem.flag("ceil_mode"));
    }
    return {shape};
}

void rules(const Problem& problem) {
    require(!averages(problem) || is_float(problem.dtype()), "mode avg is not defined for {}",
            dtype_name(problem.dtype()));
    if (const TensorDesc* indices = problem.find("indices")) {
        require(!averages(problem), "only mode max has indices");
        require(indices->dtype == DType::s64 || problem.tensors[0].count() <= INT32_MAX,
                "src has too many elements for s32 indices");
    }
    tap_count(spatial_window(problem));
}

/// The taps of one window along one axis.
struct ListedTaps {
    Dims inside;
    /// How many fall on the input or its border. Under `ceil_mode` the last window may reach beyond both.
    int64_t bordered = 0;
};

std::vector<ListedTaps> list_taps(const WindowAxis& axis, int64_t outputs) {
    std::vector<ListedTaps> windows(outputs);
    for (int64_t output = 0; output < outputs; ++output) {
        for (int64_t tap = 0; tap < axis.kernel; ++tap) {
            const int64_t at = output * axis.stride + tap * axis.dilation - axis.before;
            if (at >= 0 && at < axis.input) {
                windows[output].inside.push_back(at);
            }
            windows[output].bordered += at < axis.input + axis.after ? 1 : 0;
        }
    }
    return windows;
}

struct Pooled {
    double sum = 0, magnitude = 0, largest = 0;
    int64_t terms = 0;
    /// Of the first largest element.
    int64_t z = 0, y = 0, x = 0;
};

Pooled pooled(const double* volume, const Dims& shape, const Dims& planes, const Dims& rows, const Dims& columns) {
    Pooled result;
    for (const int64_t z : planes) {
        for (const int64_t y : rows) {
            for (const int64_t x : columns) {
                const double value = volume[(z * shape[3] + y) * shape[4] + x];
                if (result.terms++ == 0 || value > result.largest ||
                    (std::isnan(value) && !std::isnan(result.largest))) {
                    result = {result.sum, result.magnitude, value, result.terms, z, y, x};
                }
                result.sum += value;
                result.magnitude += std::fabs(value);
            }
        }
    }
    return result;
}

void reference(const ReferenceJob& job) {
    const Problem& problem = job.problem;
    const SpatialWindow window = spatial_window(problem);
    const Dims& in = problem.tensors[0].shape;
    const Dims& out = problem.output().shape;
    const std::array taps{list_taps(window[0], out[2]), list_taps(window[1], out[3]), list_taps(window[2], out[4])};
    const bool average = averages(problem);
    const bool counts_border = problem.flag("count_include_pad");
    const bool column_major = problem.flag("column_major");
    parallel_ranges(problem.output().count(), tap_count(window), [&](int64_t begin, int64_t end) {
        for (int64_t at = begin; at < end; ++at) {
            const ListedTaps& planes = taps[0][at / out[4] / out[3] % out[2]];
            const ListedTaps& rows = taps[1][at / out[4] % out[3]];
            const ListedTaps& columns = taps[2][at % out[4]];
            const int64_t first = at / out[4] / out[3] / out[2] * in[2] * in[3] * in[4];
            const Pooled p = pooled(&job.values[0][first], in, planes.inside, rows.inside, columns.inside);
            const auto divisor =
                static_cast<double>(counts_border ? planes.bordered * rows.bordered * columns.bordered : p.terms);
            job.outputs[0].values[at] = average ? p.sum / divisor : p.largest;
            if (average) {
                job.outputs[0].error_bounds[at] =
                    static_cast<float>(SumError(job, p.terms).of_mean(p.sum, p.magnitude, divisor));
            } else if (job.outputs.size() > 1) {
                const auto index = static_cast<double>(
                    first + (column_major ? (p.x * in[3] + p.y) * in[2] + p.z : (p.z * in[3] + p.y) * in[4] + p.x));
                const TensorDesc& indices = problem.output(1);
                encode(indices.dtype, &index, 1, &job.outputs[1].moved[at * indices.item_bytes()]);
            }
        }
    });
}

DataRecipes data_recipes(const Problem& problem, DType accumulator) {
    const DType dtype = narrowest_type(problem);
    return averages(problem) ? sum_recipes(dtype, tap_count(spatial_window(problem)), true, accumulator)
                             : extremum_recipes(dtype, false, -1);
}

Value generate(ShapeRandom& random, DType dtype, int64_t max_steps) {
    const bool average = is_float(dtype) && random.chance(0.4);
    const bool ceil_mode = random.chance(0.35);
    for (;;) {
        SpatialWindow window = random_spatial_window(random, 3, max_steps / 16);
        const auto images = random.pick<int64_t>({1, 1, 2, 3});
        const int64_t cost = std::max(tap_count(window), 4 * window[0].stride * window[1].stride * window[2].stride);
        const Dims sizes = random.full_shape(4, max_steps / cost / images);
        bool is_valid = true;
        for (size_t index = 0; index < window.size(); ++index) {
            WindowAxis& axis = window[index];
            axis.before = std::min(axis.before, axis.reach() - 1);
            axis.after = std::min(axis.after, axis.reach() - 1);
            fit_input(axis, sizes[index + 1], random);
            is_valid &= verdict_of([&] { axis.nonempty_windows("", ceil_mode); }).ok();
        }
        if (is_valid) {
            Value keys = random_layout_keys(images, sizes[0], window, random);
            keys.set("mode", average ? "avg" : "max").set("ceil_mode", ceil_mode);
            keys.set("count_include_pad", random.chance(0.5)).set("indices", !average && random.chance(0.5));
            return keys.set("column_major", random.chance(0.3));
        }
    }
}

}  // namespace

Operator schema() {
    Key indices = flag_key("indices", {"return_indices", "argmax"});
    indices.parameter = "has_indices";
    return {
        .name = "pool3d",
        .keys = spatial_window_keys(
            {{.name = "mode", .kind = KeyKind::choice, .words = {"max", "avg"}, .known_as = {"fn", "type"}}},
            {flag_key("ceil_mode"), flag_key("count_include_pad"), indices,
             flag_key("column_major", {"storage_order"})}),
        .tensors = {{.name = "src", .follows_layout = true},
                    {.name = "dst", .role = Role::output, .follows_layout = true},
                    {.name = "indices",
                     .role = Role::output,
                     .present_if = "indices",
                     .follows_layout = true,
                     .is_index = true}},
        .dtypes = float_and_quantized_dtypes({DType::u8, DType::s8}),
        .mixing = Mixing::none,
        .axis_names = {"image", "channel", "plane", "row", "column"},
        .real_layers = {"shape: [[1, 32, 32, 64, 64], [2, 128, 8, 28, 28]], mode: max, kernel: 2, stride: 2",
                        "shape: [1, 64, 8, 56, 56], mode: max, kernel: [1, 3, 3], stride: [1, 2, 2], "
                        "pad_before: [0, 1, 1], pad_after: [0, 1, 1]"},
        .reference = {.compute = reference,
                      .is_exact = [](const Problem&, const TensorDesc& output) { return output.name == "indices"; }},
        .resolve = resolve,
        .input_shapes = [](const Value& keys) { return std::vector<Dims>{spatial_shape(keys, 3)}; },
        .output_shapes = output_shapes,
        .rules = rules,
        .data_recipes = data_recipes,
        .flops =
            [](const Problem& problem) {
                return flops_per_output(static_cast<double>(tap_count(spatial_window(problem))))(problem);
            },
        .touches_border = spatial_window_touches_border,
        .generate = generate};
}

}  // namespace aclbench::pool3d

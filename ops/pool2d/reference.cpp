#include "ops/spec/reference.h"

#include "base/parallel.h"
#include "ops/pool2d/pool2d.h"

namespace aclbench::pool2d {
namespace {

/// The taps of one window along one axis.
struct ListedTaps {
    /// Those that fall on the input: the index of the first, and their number.
    int64_t first = 0;
    int64_t inside = 0;
    /// How many fall on the input or its border. Under `ceil_mode` the last window may reach beyond both.
    int64_t bordered = 0;
};

std::vector<ListedTaps> list_taps(const Problem& problem, int axis) {
    const bool rows = axis == 2;
    const int64_t input = problem.tensors[0].shape[axis];
    const int64_t kernel = problem.integer(rows ? "kernel_h" : "kernel_w");
    const int64_t stride = problem.integer(rows ? "stride_h" : "stride_w");
    const int64_t dilation = problem.integer(rows ? "dilation_h" : "dilation_w");
    const int64_t before = problem.integer(rows ? "pad_top" : "pad_left");
    const int64_t after = problem.integer(rows ? "pad_bottom" : "pad_right");
    std::vector<ListedTaps> windows(problem.output().shape[axis]);
    for (int64_t output = 0; output < std::ssize(windows); ++output) {
        for (int64_t tap = 0; tap < kernel; ++tap) {
            const int64_t index = output * stride + tap * dilation - before;
            if (index >= 0 && index < input) {
                windows[output].first = windows[output].inside++ == 0 ? index : windows[output].first;
            }
            windows[output].bordered += index < input + after ? 1 : 0;
        }
    }
    return windows;
}

}  // namespace

void reference(const ReferenceJob& job) {
    const Dims& shape = job.problem.tensors[0].shape;
    const std::vector<ListedTaps> rows = list_taps(job.problem, 2);
    const std::vector<ListedTaps> columns = list_taps(job.problem, 3);
    const int64_t down = job.problem.integer("dilation_h") * shape[3];
    const int64_t across = job.problem.integer("dilation_w");
    const bool average = averages(job.problem);
    const bool counts_border = job.problem.flag("count_include_pad");
    const int64_t pixels = std::ssize(rows) * std::ssize(columns);
    const auto pool = [&](const double* plane, const ListedTaps& row, const ListedTaps& column, int64_t position,
                          std::pair<int64_t, SumError>& last_error) {
        const auto visit_taps = [&](auto visit) {
            for (int64_t y = 0; y < row.inside; ++y) {
                for (int64_t x = 0; x < column.inside; ++x) {
                    visit(plane[row.first * shape[3] + y * down + column.first + x * across]);
                }
            }
        };
        if (!average) {
            double largest = -HUGE_VAL;
            bool has_nan = false;
            visit_taps([&](double value) {
                largest = std::max(largest, value);
                has_nan |= std::isnan(value);
            });
            job.outputs[0].values[position] = has_nan ? NAN : largest;
            return;
        }
        double sum = 0;
        double magnitude = 0;
        visit_taps([&](double value) {
            sum += value;
            magnitude += std::fabs(value);
        });
        const int64_t terms = row.inside * column.inside;
        if (terms != last_error.first) {
            last_error = {terms, SumError(job, terms)};
        }
        const auto divisor = static_cast<double>(counts_border ? row.bordered * column.bordered : terms);
        job.outputs[0].values[position] = sum / divisor;
        job.outputs[0].error_bounds[position] = last_error.second.of_mean(sum, magnitude, divisor);
    };
    parallel_ranges(shape[0] * shape[1], shape[2] * shape[3] + pixels * 8, [&](int64_t first_plane, int64_t end_plane) {
        std::pair last_error{int64_t{0}, SumError(job, 0)};
        for (int64_t plane = first_plane, position = first_plane * pixels; plane < end_plane; ++plane) {
            for (const ListedTaps& row : rows) {
                for (const ListedTaps& column : columns) {
                    pool(&job.values[0][plane * shape[2] * shape[3]], row, column, position++, last_error);
                }
            }
        }
    });
}

}  // namespace aclbench::pool2d

#include "ops/common/reference.h"

#include "base/parallel.h"
#include "ops/pool2d/pool2d.h"

namespace aclbench::pool2d {
namespace {

/// The taps of one window along one axis.
struct ListedTaps {
    /// The indices of those that fall on the input.
    Dims inside;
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
                windows[output].inside.push_back(index);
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
    const bool average = averages(job.problem);
    const bool counts_border = job.problem.params.at("count_include_pad").boolean();
    const int64_t pixels = std::ssize(rows) * std::ssize(columns);

    parallel_ranges(shape[0] * shape[1], shape[2] * shape[3] + pixels * 8, [&](int64_t first_plane, int64_t end_plane) {
        for (int64_t position = first_plane * pixels; position < end_plane * pixels;) {
            const double* plane = &job.values[0][position / pixels * shape[2] * shape[3]];
            for (const ListedTaps& row : rows) {
                for (const ListedTaps& column : columns) {
                    double largest = -HUGE_VAL;
                    double sum = 0;
                    double magnitude = 0;
                    for (const int64_t y : row.inside) {
                        for (const int64_t x : column.inside) {
                            const double value = plane[y * shape[3] + x];
                            largest = larger_of(largest, value);
                            sum += value;
                            magnitude += std::fabs(value);
                        }
                    }
                    job.result[position] = largest;
                    if (average) {
                        const int64_t terms = std::ssize(row.inside) * std::ssize(column.inside);
                        const double divisor =
                            counts_border ? static_cast<double>(row.bordered) * column.bordered : terms;
                        job.result[position] = sum / divisor;
                        job.slack[position] = mean_error(job, terms, sum, magnitude, divisor);
                    }
                    ++position;
                }
            }
        }
    });
}

}  // namespace aclbench::pool2d

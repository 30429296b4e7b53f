#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "ops/spec/integers.h"
#include "ops/top_k/top_k.h"

namespace aclbench::top_k {

void reference(const ReferenceJob& job) {
    const Dims& shape = job.problem.tensors[0].shape;
    const int64_t length = shape[job.problem.integer("axis")];
    const int64_t step = dense_strides(shape)[job.problem.integer("axis")];
    const int64_t k = job.problem.integer("k");
    const bool largest = job.problem.flag("largest");
    // As in PyTorch and NumPy, a NaN is larger than any number.
    const bool is_wide = item_size(job.problem.dtype()) == 8;
    const IntegerInput integers(job, 0);
    const auto is_less = [&, x = job.values[0]](int64_t a, int64_t b) {
        return is_wide ? integers[a] < integers[b] : x[a] < x[b] || (std::isnan(x[b]) && !std::isnan(x[a]));
    };
    parallel_ranges(element_count(shape) / length, length * 8, [&](int64_t first_line, int64_t end_line) {
        Dims order(length);
        for (int64_t line = first_line; line < end_line; ++line) {
            const auto at = [&, first = line / step * length * step + line % step](int64_t index) {
                return first + index * step;
            };
            std::iota(order.begin(), order.end(), 0);
            std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
                return largest ? is_less(at(b), at(a)) : is_less(at(a), at(b));
            });
            for (int64_t rank = 0; rank < k; ++rank) {
                const int64_t position = (line / step * k + rank) * step + line % step;
                if (is_wide) {
                    store_integer(job.outputs[0], position, integers[at(order[rank])]);
                } else {
                    job.outputs[0].values[position] = job.values[0][at(order[rank])];
                }
                job.outputs[1].values[position] = static_cast<double>(order[rank]);
            }
        }
    });
}

}  // namespace aclbench::top_k

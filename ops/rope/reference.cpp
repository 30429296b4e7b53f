#include "ops/spec/reference.h"

#include "base/parallel.h"
#include "ops/rope/rope.h"

namespace aclbench::rope {

void reference(const ReferenceJob& job) {
    const Dims& shape = job.problem.tensors[0].shape;
    const Dims& angles = job.problem.tensors[1].shape;
    const int64_t size = shape[3];
    const int64_t pairs = angles[2];
    const bool interleaved = job.problem.flag("interleaved");
    const std::span<const double> x = job.values[0];
    const ReferenceJob::Output& dst = job.outputs[0];
    const SumError error(job, 2);
    const auto put = [&](int64_t at, double first, double second) {
        // A product may overflow on its own, and be in range when it is fused with the addition.
        const double magnitude = std::fabs(first) + std::fabs(second);
        dst.values[at] = first + second;
        dst.error_bounds[at] =
            magnitude > FLT_MAX ? HUGE_VALF : static_cast<float>(error.of_sum(first + second, magnitude));
    };
    parallel_ranges(element_count(shape) / size, size * 4, [&](int64_t first_row, int64_t end_row) {
        for (int64_t row = first_row; row < end_row; ++row) {
            const int64_t sequence = angles[0] == 1 ? 0 : row / shape[2] / shape[1];
            const int64_t first_angle = (sequence * shape[2] + row % shape[2]) * pairs;
            for (int64_t pair = 0; pair < pairs; ++pair) {
                const int64_t real = row * size + (interleaved ? 2 * pair : pair);
                const int64_t imaginary = real + (interleaved ? 1 : pairs);
                const double cosine = job.values[1][first_angle + pair];
                const double sine = job.values[2][first_angle + pair];
                put(real, x[real] * cosine, -x[imaginary] * sine);
                put(imaginary, x[real] * sine, x[imaginary] * cosine);
            }
            for (int64_t at = row * size + 2 * pairs; at < (row + 1) * size; ++at) {
                dst.values[at] = x[at];
            }
        }
    });
}

}  // namespace aclbench::rope

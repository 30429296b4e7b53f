#include "op/reference_job.h"
#include "ops/concat/concat.h"

namespace aclbench::concat {

void reference(const ReferenceJob& job) {
    const Dims& shape = job.problem.output().shape;
    const auto slices =
        static_cast<size_t>(element_count({shape.begin(), shape.begin() + job.problem.integer("axis")}));
    std::byte* next = job.outputs[0].moved.data();
    for (size_t slice = 0; slice < slices; ++slice) {
        for (const std::span<const std::byte> input : job.stored) {
            const size_t bytes = input.size() / slices;
            next = std::copy_n(input.data() + slice * bytes, bytes, next);
        }
    }
}

}  // namespace aclbench::concat

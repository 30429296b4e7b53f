#include <cstring>

#include "base/parallel.h"
#include "op/reference_job.h"
#include "ops/permute/permute.h"

namespace aclbench::permute {
namespace {

template <size_t Bytes>
void permute_elements(const ReferenceJob& job) {
    const Dims& shape = job.problem.output().shape;
    const Dims source_strides = dense_strides(job.problem.tensors[0].shape);
    const Dims perm = permutation(job.problem);
    const int64_t columns = shape.back();
    const int64_t column_step = source_strides[perm.back()];
    const std::byte* source = job.stored[0].data();
    std::byte* result = job.outputs[0].moved.data();

    parallel_ranges(element_count(shape) / columns, columns, [&](int64_t first_row, int64_t end_row) {
        for (int64_t row = first_row; row < end_row; ++row) {
            int64_t start = 0;
            int64_t rest = row;
            for (size_t axis = shape.size() - 1; axis-- > 0; rest /= shape[axis]) {
                start += rest % shape[axis] * source_strides[perm[axis]];
            }
            for (int64_t column = 0; column < columns; ++column) {
                std::memcpy(result + (row * columns + column) * Bytes, source + (start + column * column_step) * Bytes,
                            Bytes);
            }
        }
    });
}

}  // namespace

void reference(const ReferenceJob& job) {
    switch (job.problem.output().item_bytes()) {
        case 1:
            return permute_elements<1>(job);
        case 2:
            return permute_elements<2>(job);
        case 4:
            return permute_elements<4>(job);
        default:
            return permute_elements<8>(job);
    }
}

}  // namespace aclbench::permute

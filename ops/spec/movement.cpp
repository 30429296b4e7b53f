#include "ops/spec/movement.h"

#include <cfloat>
#include <cstring>

#include "base/parallel.h"
#include "op/schema.h"

namespace aclbench {
namespace {

/// `offsets` has, for each axis and each output, how far into the source it leads, or -1.
template <size_t Bytes>
void copy_from_offsets(const ReferenceJob& job, const std::vector<Dims>& offsets, const std::byte* fill) {
    const Dims& columns = offsets.back();
    const int64_t rows = job.problem.output().count() / std::ssize(columns);
    parallel_ranges(rows, std::ssize(columns), [&](int64_t first_row, int64_t end_row) {
        std::byte* result = job.outputs[0].moved.data() + first_row * columns.size() * Bytes;
        for (int64_t row = first_row; row < end_row; ++row) {
            int64_t start = 0;
            int64_t rest = row;
            for (size_t axis = offsets.size() - 1; axis-- > 0 && start >= 0; rest /= std::ssize(offsets[axis])) {
                const int64_t offset = offsets[axis][rest % std::ssize(offsets[axis])];
                start = offset < 0 ? -1 : start + offset;
            }
            for (const int64_t column : columns) {
                std::memcpy(result, start < 0 || column < 0 ? fill : &job.stored[0][(start + column) * Bytes], Bytes);
                result += Bytes;
            }
        }
    });
}

}  // namespace

Key per_axis_key(std::string name, int64_t fallback, int64_t minimum, std::vector<std::string> known_as,
                 int first_axis) {
    return {.name = std::move(name),
            .kind = KeyKind::integers,
            .fallback = Dims{fallback},
            .minimum = minimum,
            .known_as = std::move(known_as),
            .first_axis = first_axis};
}

Dims per_axis(const Problem& problem, const std::string& name, int first_axis) {
    return Value(per_axis_values(problem, name, problem.tensors[0].rank() - first_axis)).integers();
}

void copy_along_axes(const ReferenceJob& job, const std::function<int64_t(int axis, int64_t output)>& position,
                     const std::byte* fill) {
    const TensorDesc& dst = job.problem.output();
    const Dims steps = dense_strides(job.problem.tensors[0].shape);
    std::vector<Dims> offsets(dst.rank());
    for (int axis = 0; axis < dst.rank(); ++axis) {
        for (int64_t output = 0; output < dst.shape[axis]; ++output) {
            const int64_t read = position(axis, output);
            offsets[axis].push_back(read < 0 ? -1 : read * steps[axis]);
        }
    }
    const int64_t bytes = dst.item_bytes();
    (bytes == 1   ? copy_from_offsets<1>
     : bytes == 2 ? copy_from_offsets<2>
     : bytes == 4 ? copy_from_offsets<4>
                  : copy_from_offsets<8>)(job, offsets, fill);
}

std::vector<std::byte> stored_zero(const TensorDesc& tensor) {
    std::vector<std::byte> stored(tensor.item_bytes());
    const double zero_point = tensor.quant.zero_point;
    encode(tensor.dtype, &zero_point, 1, stored.data());
    return stored;
}

float bound_to_allow(DType dtype, const std::byte* one, const std::byte* other) {
    if (std::memcmp(one, other, item_size(dtype)) == 0) {
        return 0;
    }
    std::array<double, 2> numbers{};
    decode(dtype, one, 1, &numbers[0]);
    decode(dtype, other, 1, &numbers[1]);
    // A double does not hold every 64-bit integer.
    const double lost = is_float(dtype) ? 0 : 0x1p-52 * (std::fabs(numbers[0]) + std::fabs(numbers[1]));
    const double distance = std::fabs(numbers[0] - numbers[1]) + lost;
    return distance < FLT_MAX ? std::nextafter(static_cast<float>(distance), HUGE_VALF) : HUGE_VALF;
}

}  // namespace aclbench

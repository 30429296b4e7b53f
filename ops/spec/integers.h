#pragma once

#include <cstring>
#include <vector>

#include "op/operator.h"
#include "op/reference_job.h"

// Exact integer arithmetic for references, and data for it. No kernel includes this.

namespace aclbench {

/// Holds every s64 and u64, and any sum of them that a tensor can have.
using Integer = __int128_t;

/// The signed and unsigned types of 8 to 64 bits.
std::vector<DType> integer_dtypes();
std::vector<DType> joined(std::vector<DType> first, const std::vector<DType>& second);
/// One of those, or bool.
bool is_integer(DType dtype);
/// Reference::is_exact for an operator whose integer outputs are exact.
bool has_integer_type(const Problem& problem, const TensorDesc& output);

/// One of a job's inputs.
class IntegerInput {
public:
    IntegerInput(const ReferenceJob& job, size_t index)
        : items_(job.stored[index].data()),
          bytes_(job.problem.tensors[index].item_bytes()),
          is_signed_(lowest_value(job.problem.tensors[index].dtype) < 0) {}

    Integer operator[](int64_t position) const {
        uint64_t bits = 0;
        std::memcpy(&bits, items_ + position * bytes_, bytes_);
        const bool is_negative = is_signed_ && (bits >> (8 * bytes_ - 1)) != 0;
        return Integer{bits} - (is_negative ? Integer{1} << (8 * bytes_) : 0);
    }

private:
    const std::byte* items_;
    int64_t bytes_;
    bool is_signed_;
};

/// Stores the low bits in an exact output, so a value past the type's range wraps round.
inline void store_integer(const ReferenceJob::Output& output, int64_t position, Integer value) {
    const size_t bytes = output.moved.size() / output.error_bounds.size();
    std::memcpy(&output.moved[position * bytes], &value, bytes);
}

/// The low 64 bits of a product, which are all that an output can hold.
inline Integer wrapped_product(Integer a, Integer b) {
    const uint64_t product = static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
    return product;
}

/// Whole numbers of at most this magnitude that the type can hold.
Distribution integers_up_to(DType dtype, double magnitude, Distribution::Kind kind = Distribution::Kind::integers);
/// A few neighbours just below `top`, which f32, and for a 64-bit type f64, cannot tell apart.
Distribution close_integers(DType dtype, double top);
/// For maxima, minima and their positions.
DataRecipes integer_order_recipes(DType dtype, bool smallest);
/// For sums of `terms` elements. Only the special set overflows.
DataRecipes integer_sum_recipes(DType dtype, int64_t terms);

}  // namespace aclbench

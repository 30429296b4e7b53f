#pragma once

#include <vector>

#include "op/operator.h"
#include "op/shape_random.h"

// What `cast`, `quantize` and `dequantize` share.

namespace aclbench {

/// The key `to`, which names a type.
Key target_type_key(const std::vector<DType>& dtypes, Value fallback = {});
/// TensorSpec::usual_type for a tensor of that type.
DType target_type(DType first, const Value& settings);
/// Whether a value past the range of an f8 type becomes its limit.
Key saturate_key();
/// Operator::resolve: that key means nothing for other types.
void resolve_saturation(Value& keys);
/// What a float output holds for this value.
double rounded_to_output(const Problem& problem, double value);

/// The types that `quantize` gives.
std::vector<DType> stored_dtypes();
/// The keys, shapes and edge cases of a tensor `src` with the tensors `scale` and `zero_point`.
Operator scaled_operator(std::string name, Key target);

/// Which element of `scale` and `zero_point` goes with each of `src`.
class ScalePositions {
public:
    explicit ScalePositions(const Problem& problem);

    int64_t operator[](int64_t position) const {
        if (block_ == 0) {
            return position / inner_ % extent_;
        }
        const int64_t blocks = (extent_ + block_ - 1) / block_;
        return (position / inner_ / extent_ * blocks + position / inner_ % extent_ / block_) * inner_ +
               position % inner_;
    }

private:
    int64_t extent_ = 1;
    int64_t inner_ = 1;
    int64_t block_;
};

}  // namespace aclbench

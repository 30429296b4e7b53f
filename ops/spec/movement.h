#pragma once

#include <functional>
#include <string>
#include <vector>

#include "op/operator.h"
#include "op/reference_job.h"

// What the schemas and references of operators share that move elements by their positions. No kernel uses the
// references' part.

namespace aclbench {

/// The least `minimum` of a key. Sums of a few such numbers do not overflow.
constexpr int64_t most_negative = -(int64_t{1} << 60);

/// A key with an integer for each axis from `first_axis` on.
Key per_axis_key(std::string name, int64_t fallback, int64_t minimum, std::vector<std::string> known_as = {},
                 int first_axis = 0);
/// Such a key's parameters.
Dims per_axis(const Problem& problem, const std::string& name, int first_axis = 0);

/// The reference of a copy whose axes do not depend on each other. `position` gives the position along an axis of the
/// first input that an output reads, or -1 for `fill`.
void copy_along_axes(const ReferenceJob& job, const std::function<int64_t(int axis, int64_t output)>& position,
                     const std::byte* fill = nullptr);
/// The bytes of a real 0 in this tensor's type.
std::vector<std::byte> stored_zero(const TensorDesc& tensor);

/// The error bound under which an exact output may hold either of two stored items.
float bound_to_allow(DType dtype, const std::byte* one, const std::byte* other);

}  // namespace aclbench

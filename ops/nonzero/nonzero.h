#pragma once

#include "op/catalogue.h"

namespace aclbench::nonzero {

/// The bits of an element of which one must be set. A float's sign is not among them.
inline uint64_t value_bits(DType dtype) {
    return ~uint64_t{0} >> (64 - 8 * item_size(dtype) + (is_float(dtype) ? 1 : 0));
}

}  // namespace aclbench::nonzero

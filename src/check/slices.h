#pragma once

#include <functional>
#include <vector>

#include "op/operator.h"

namespace aclbench {

/// A part of a problem that is a smaller problem of the same kind.
struct Slice {
    /// Its tensors are the parts' shapes, and are not placed.
    Problem problem;
    /// For each tensor, the coordinates in the whole at which its part starts.
    std::vector<Dims> origins;

    /// Copies a tensor's part, unless that is contiguous in the whole. All is dense and in logical order.
    const std::byte* part_of(const Problem& whole, size_t tensor, const std::byte* items,
                             std::vector<std::byte>& copy) const;
    /// Positions in logical order, between a tensor's part and the whole. -1 if the part lacks that element.
    int64_t position_in_whole(const Problem& whole, size_t tensor, int64_t position) const;
    int64_t position_in_part(const Problem& whole, size_t tensor, int64_t position) const;
};

/// Cuts a problem along its independent axes until its reference needs little memory, or no cut helps.
std::vector<Slice> slices_of(const Operator& op, const Problem& problem);

/// The memory that copying a slice's tensors and running its reference takes.
int64_t working_bytes(const Operator& op, const Problem& problem);

}  // namespace aclbench

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "measure/workloads.h"

namespace aclbench {

/// Returns the number of operations that it did.
using ArithmeticLoop = double (*)(int64_t steps);
/// Pointers and size are multiples of `stream_unit`.
using StreamLoop = void (*)(std::byte* from, std::byte* to, int64_t bytes);

/// In the best instruction set of this processor; see Workloads.
std::vector<ArithmeticLoop> arithmetic_loops(DType dtype);
std::vector<StreamLoop> stream_loops(Traffic traffic);

/// Drops these bytes from every cache, on processors that let a program do so.
void flush_cache_lines(const std::byte* first, int64_t bytes);

}  // namespace aclbench

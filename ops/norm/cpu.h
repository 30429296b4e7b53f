#pragma once

#include <cstddef>

#include "ops/norm/layout.h"

namespace aclbench::norm {

/// The sets [begin, end), counted through all images.
struct SetsJob {
    const Layout* layout;
    const std::byte* src;
    const std::byte* scale;
    /// Null if there is none.
    const std::byte* bias;
    std::byte* dst;
    int64_t begin;
    int64_t end;
    /// Where vectors run across the sets: `scratch_rows` rows of `pitch` floats, which is room for every channel.
    float* scratch;
    int64_t pitch;
    bool streams;
};

constexpr int64_t scratch_rows = 3;

using SetsRoutine = void (*)(const SetsJob&);

SetsRoutine sets_routine(DType dtype, bool across);

}  // namespace aclbench::norm

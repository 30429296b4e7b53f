#pragma once

#include <memory>

#include "op/kernel.h"
#include "ops/kernels/byte_coding.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/kernels/strided_axes.h"

namespace aclbench::rowwise {

/// A rectangle of outputs, each a function of one element of `a` and perhaps one of `b`.
struct MapJob {
    Target dst;
    Source a;
    Source b;
    int64_t columns;
    int64_t rows;
    /// In bytes.
    PerTensor row_steps;
    bool streams;
    const MapConstants* constants;
};

using MapRoutine = void (*)(const MapJob&);

/// Applies a routine to any range of a walk.
struct Map {
    StridedAxes axes;
    int64_t item_bytes = 1;
    MapRoutine routine = nullptr;
    bool streams = false;
    MapConstants constants = {};

    /// The pointers are to the walk's first elements. The caller ends the streaming.
    void run(std::byte* dst, const std::byte* a, const std::byte* b, int64_t begin, int64_t end) const;
};

/// The kernel of an elementwise operator with one input or two.
std::unique_ptr<Kernel> map_kernel(const Problem& problem, MapRoutine routine, const MapConstants& constants);

}  // namespace aclbench::rowwise

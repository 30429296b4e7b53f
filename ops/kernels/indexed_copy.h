#pragma once

#include <cstdint>
#include <vector>

#include "op/catalogue.h"

/// Copies in which each element of the output comes from a computed place, or is a fill value. Distances count
/// elements. The kernels are in cpu/indexed_copy.h and opencl/indexed_copy.h.
namespace aclbench::indexed {

/// What a position beyond an axis of the source reads. `indexed_copy.cl` has the same numbers.
enum class Edge : uint32_t { none, fill, clamp, wrap, reflect };

/// One axis of the output.
struct Axis {
    int64_t extent = 1;
    /// How far one step moves in each tensor, and in the mask. Those of the source and the mask may be negative.
    int64_t dst = 0;
    int64_t src = 0;
    int64_t indices = 0;
    int64_t mask = 0;
    /// With an edge, output i reads position `start + i` of a source axis of `length` elements.
    Edge edge = Edge::none;
    int64_t start = 0;
    int64_t length = 1;

    /// Of `wrap` and `reflect`.
    int64_t period() const { return edge == Edge::reflect ? 2 * length - 2 : length; }
};

/// An axis of the source whose position an index gives. A negative index counts from the end, and one that is out of
/// range is clamped.
struct Lookup {
    int64_t length = 1;
    int64_t src = 0;
    /// From the first index of the tuple to this one.
    int64_t indices = 0;
};

/// Where an element lies in each buffer, and in the mask.
struct Spot {
    int64_t dst = 0;
    int64_t src = 0;
    int64_t indices = 0;
    int64_t mask = 0;
};

struct Copy {
    int64_t item_bytes = 4;
    /// In any order, until `simplified` puts the innermost first.
    std::vector<Axis> axes = {};
    Spot first = {};
    std::vector<Lookup> lookups = {};
    int64_t index_bytes = 8;
    /// An element whose place in the mask is not in [0, mask_length) gets the fill value.
    int64_t mask_length = 1;
    /// The fill value's bits, or with `fill_offset` the element there of the second input.
    uint64_t fill = 0;
    int64_t fill_offset = -1;

    int64_t positions() const;
};

/// The copy of a problem's first tensor to its output, with an axis for each of the output's and a fill of real zeros.
/// Where the two have one rank, each axis reads the source's of the same number.
Copy copy_of(const Problem& problem);

/// The copy of the elements of `src` that the indices of a gather or a scatter pick. It has an axis for each of
/// `picked`'s.
Copy gathering(const Problem& problem, const TensorDesc& src, const TensorDesc& picked);

/// The same copy with as few axes as possible, but at least one. They follow the output's order in memory, unless they
/// must stay in the given one, outermost first.
Copy simplified(Copy copy, bool keeps_order = false);

/// For a problem whose second input, if it has one, holds the indices or the fill value.
std::unique_ptr<Kernel> cpu_kernel(const Copy& copy);
LaunchPlan opencl_plan(const PlanRequest& request, const Copy& copy);

template <Copy (*CopyOf)(const Problem&)>
std::vector<CpuImplementation> on_cpu() {
    return {{"rows", [](const Problem& problem) { return cpu_kernel(CopyOf(problem)); }}};
}

template <Copy (*CopyOf)(const Problem&)>
std::vector<OpenClImplementation> on_opencl() {
    return {{"words", [](const PlanRequest& request) { return opencl_plan(request, CopyOf(request.problem)); }}};
}

}  // namespace aclbench::indexed

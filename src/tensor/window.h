#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace aclbench {

constexpr int window_rank = 3;

/// A kernel's work as a grid of independent cells. What a cell is, the kernel decides.
struct WorkGrid {
    std::array<int64_t, window_rank> extents{1, 1, 1};
    /// Fewer cells than this do not repay waking a thread.
    int64_t min_cells_per_window = 1;

    int64_t cells() const { return extents[0] * extents[1] * extents[2]; }
};

/// A box of a WorkGrid's cells: [begin, end) on each axis, never empty.
struct Window {
    std::array<int64_t, window_rank> begin{0, 0, 0};
    std::array<int64_t, window_rank> end{1, 1, 1};

    static Window whole(const WorkGrid& grid) { return {{0, 0, 0}, grid.extents}; }
    int64_t extent(int axis) const { return end[axis] - begin[axis]; }
    int64_t cells() const { return extent(0) * extent(1) * extent(2); }
};

/// Exactly min(count, cells) disjoint windows that cover the grid. Outer axes are cut first, and inner ones as well
/// where that gives a better balance.
std::vector<Window> split_grid(const WorkGrid& grid, int64_t count);

}  // namespace aclbench

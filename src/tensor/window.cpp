#include "tensor/window.h"

#include <algorithm>
#include <cmath>

namespace aclbench {
namespace {

void bisect(const Window& window, int64_t count, std::vector<Window>& windows) {
    if (count == 1) {
        windows.push_back(window);
        return;
    }
    // An inner axis is cut only if it beats the outer ones by this share, since outer cuts keep memory contiguous.
    constexpr double tolerated_imbalance = 0.015;
    const int64_t half = count / 2;
    const double share = static_cast<double>(half) / static_cast<double>(count);
    int best_axis = 0;
    int64_t best_cut = 0;
    double best_imbalance = 2;
    for (int axis = 0; axis < window_rank; ++axis) {
        const int64_t extent = window.extent(axis);
        if (extent < 2) {
            continue;
        }
        const int64_t cut = std::clamp<int64_t>(std::llround(share * static_cast<double>(extent)), 1, extent - 1);
        const double imbalance = std::fabs(static_cast<double>(cut) / static_cast<double>(extent) - share);
        if (imbalance + tolerated_imbalance < best_imbalance) {
            best_axis = axis;
            best_cut = cut;
            best_imbalance = imbalance;
        }
    }
    Window first = window;
    Window second = window;
    first.end[best_axis] = second.begin[best_axis] = window.begin[best_axis] + best_cut;
    const double first_share = static_cast<double>(best_cut) / static_cast<double>(window.extent(best_axis));
    const int64_t first_count =
        std::clamp<int64_t>(std::llround(first_share * static_cast<double>(count)),
                            std::max<int64_t>(1, count - second.cells()), std::min(count - 1, first.cells()));
    bisect(first, first_count, windows);
    bisect(second, count - first_count, windows);
}

}  // namespace

std::vector<Window> split_grid(const WorkGrid& grid, int64_t count) {
    std::vector<Window> windows;
    bisect(Window::whole(grid), std::clamp<int64_t>(count, 1, grid.cells()), windows);
    return windows;
}

}  // namespace aclbench

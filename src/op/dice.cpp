#include "op/dice.h"

#include <algorithm>
#include <cmath>

namespace aclbench {

int64_t Dice::extent(int64_t limit) {
    limit = std::max<int64_t>(limit, 1);
    const double roll = unit();
    int64_t size = 1;
    if (roll < 0.12) {
        return size;
    }
    if (roll < 0.35) {
        size = between(2, 9);
    } else if (roll < 0.5) {
        size = between(2, 35);
    } else if (roll < 0.85) {
        const auto width = pick<int64_t>({4, 4, 8, 8, 16, 16, 32, 64, 128, 256});
        size = width * between(1, 4) + pick<int64_t>({-1, 0, 0, 0, 1, 1, 2, 3});
    } else {
        const auto octaves = static_cast<int64_t>(std::ilogb(static_cast<double>(limit)));
        const int64_t top = limit >> between(0, std::min<int64_t>(octaves, 5));
        size = between((top + 1) / 2, top);
    }
    return size <= limit ? size : between(1, limit);
}

Dims Dice::shape(int rank, int64_t max_elements) {
    Dims extents;
    for (int axis = 0; axis < rank; ++axis) {
        // Leaving room for two elements on each later axis keeps the first draw from flattening the others.
        const int64_t drawn = extent(max_elements >> (rank - 1 - axis));
        max_elements /= drawn;
        extents.insert(extents.begin() + between(0, axis), drawn);
    }
    return extents;
}

}  // namespace aclbench

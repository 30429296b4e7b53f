#include "op/shape_random.h"

#include <algorithm>
#include <cmath>

namespace aclbench {

int64_t ShapeRandom::extent(int64_t limit) {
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

Dims ShapeRandom::independent_shape(int rank, int64_t max_elements) {
    Dims extents;
    for (int axis = 0; axis < rank; ++axis) {
        // Leaving room for two elements on each later axis keeps the first draw from flattening the others.
        const int64_t drawn = extent(max_elements >> (rank - 1 - axis));
        max_elements /= drawn;
        extents.insert(extents.begin() + between(0, axis), drawn);
    }
    return extents;
}

Dims ShapeRandom::round_shape(int rank, int64_t max_elements) {
    // A multiple of 128 is one of 16 too, so wide tiles are preferred where they fit.
    Dims extents(rank, pick<int64_t>({8, 16, 32, 64, 64, 128, 128, 256}));
    const bool evenly = chance(0.6);
    while (element_count(extents) > max_elements) {
        int64_t& extent = evenly ? *std::max_element(extents.begin(), extents.end()) : extents[between(0, rank - 1)];
        extent = std::max<int64_t>(extent / 2, 1);
    }
    for (int step = 0; step < 2 * rank; ++step) {
        const auto factor = pick<int64_t>({1, 2, 2, 3, 5});
        extents[between(0, rank - 1)] *= element_count(extents) * factor <= max_elements ? factor : 1;
    }
    return extents;
}

Dims ShapeRandom::large_shape(int rank, int64_t max_elements) {
    // Thresholds are powers of two, so each extent goes a little past one.
    Dims extents(rank, 1);
    for (int64_t axis = between(0, rank - 1); 2 * element_count(extents) <= max_elements; axis = (axis + 1) % rank) {
        extents[axis] *= 2;
    }
    for (int64_t& extent : extents) {
        extent += chance(0.15) ? 0 : between(1, std::max<int64_t>(extent / 8, 1)) | (chance(0.7) ? 1 : 0);
    }
    return extents;
}

void ShapeRandom::set_extents(Extents extents) {
    extents_ = extents;
    shapes_drawn_ = 0;
}

Dims ShapeRandom::shape(int rank, int64_t max_elements) {
    max_elements = std::max<int64_t>(max_elements, 1);
    // A generator draws again until its own rules hold, which they may never do for related extents.
    constexpr int most_related_shapes = 20;
    if (extents_ == Extents::independent || ++shapes_drawn_ > most_related_shapes) {
        return independent_shape(rank, max_elements);
    }
    return extents_ == Extents::round ? round_shape(rank, max_elements) : large_shape(rank, max_elements);
}

Dims ShapeRandom::full_shape(int rank, int64_t max_elements) {
    max_elements = std::max<int64_t>(max_elements, 1);
    Dims extents = shape(rank, max_elements);
    // `extent` favours small sizes, which alone would leave a large budget unused.
    constexpr int64_t large = 100'000;
    while (max_elements >= large && element_count(extents) < max_elements / 16) {
        int64_t& grown = extents[between(0, rank - 1)];
        grown = grown * between(2, 8) + pick({0, 0, 1});
    }
    return extents;
}

int ShapeRandom::rank() {
    // Among many axes, none can be large or a multiple of much.
    return extents_ != Extents::independent ? pick({1, 2, 2, 2, 3, 3, 4}) : pick({1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 6});
}

}  // namespace aclbench

// Copies a tensor into another layout, one item for each thread.

// Innermost first. An extent of 0 ends the list.
struct Axes {
    struct {
        long extent, to, from;
    } at[MOST_AXES];
};

template <class Item>
__global__ void copy_items(const Item* from, long from_index, Item* to, long to_index, Axes axes, long count) {
    long position = blockIdx.x * long{blockDim.x} + threadIdx.x;
    if (position >= count) {
        return;
    }
#pragma unroll
    for (int axis = 0; axis < MOST_AXES; ++axis) {
        if (const long extent = axes.at[axis].extent; extent > 0) {
            to_index += position % extent * axes.at[axis].to;
            from_index += position % extent * axes.at[axis].from;
            position /= extent;
        }
    }
    to[to_index] = from[from_index];
}

// Reading a tensor of indices, which are s64 or s32.

// `Lookup` in ops/kernels/indexed_copy.h.
typedef struct {
    long length, src, indices;
} Lookup;

// The sum of the steps to the positions that the tuple at `at` names. An index that is out of range is clamped.
INLINE long looked_up(const Lookup* lookups, uint count, global const uint* indices, uint index_bytes, long at) {
    long offset = 0;
    UNROLL for (uint k = 0; k < MOST_AXES; ++k) {
        if (k < count) {
            const long place = at + lookups[k].indices;
            const long index = index_bytes == 8 ? ((global const long*)indices)[place] : (int)indices[place];
            const long position = index < 0 ? index + lookups[k].length : index;
            offset += (position < 0 ? 0 : position < lookups[k].length ? position : lookups[k].length - 1) * lookups[k].src;
        }
    }
    return offset;
}

// Reads 16 bytes from any place in a buffer, by cutting them out of two aligned chunks.

// A buffer need not end with a whole chunk. The bytes of its last one are read singly, once.
typedef struct {
    global const uint4* first;
    index_t whole;
    uint4 last;
} Chunks;

INLINE Chunks chunks_of(global const void* buffer, long bytes) {
    uint words[4] = {0, 0, 0, 0};
    if (bytes % 16 != 0) {
        global const uchar* rest = (global const uchar*)buffer + (bytes & -16L);
        UNROLL for (uint i = 0; i < 15; ++i) {
            words[i / 4] |= (i < (bytes & 15) ? (uint)rest[i] : 0) << i % 4 * 8;
        }
    }
    const Chunks chunks = {(global const uint4*)buffer, bytes >> 4, (uint4)(words[0], words[1], words[2], words[3])};
    return chunks;
}

// The two aligned chunks, and how many bytes into them the wanted ones start. Loading and joining are separate steps,
// so that several loads can be under way together.
typedef struct {
    uint4 low, high;
    uint bytes;
} Straddling;

// Loads the 16 bytes that start at item `index`. Unless they are `wanted`, nothing is read and their values mean
// nothing.
INLINE Straddling load_straddling(const Chunks* from, index_t index, uint item_bytes, bool wanted) {
    // An index just before the buffer wraps round, and its second chunk is the buffer's first.
    const index_t low = index / (16 / item_bytes);
    const index_t high = (index + 16 / item_bytes) / (16 / item_bytes);
    Straddling both = {from->last, from->last, index % (16 / item_bytes) * item_bytes};
    if (wanted & (low < from->whole)) {
        both.low = from->first[low];
    }
    if (wanted & (high < from->whole)) {
        both.high = from->first[high];
    }
    return both;
}

INLINE uint4 joined(Straddling both) {
    return straddle(both.low, both.high, both.bytes);
}

// Keeps the first `count` bytes, and sets the others to zero. The count may be negative, or more than 16.
INLINE uint4 first_bytes(uint4 chunk, int count) {
    uint words[4] = {chunk.x, chunk.y, chunk.z, chunk.w};
    if (count < 16) {
        UNROLL for (int i = 0; i < 4; ++i) {
            words[i] &= (uint)((1UL << 8 * clamp(count - 4 * i, 0, 4)) - 1);
        }
    }
    return (uint4)(words[0], words[1], words[2], words[3]);
}

// Index arithmetic. The host's side is ops/kernels/opencl/indexing.h.

// Unsigned, so that the index of a position in a border may wrap round and come back.
#if WIDE_INDEX
typedef ulong index_t;
#else
typedef uint index_t;
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define AT_LEAST(a, b) ((a) > (b) ? (a) : (b))
#define GROUP_OF(items) __attribute__((reqd_work_group_size(items, 1, 1)))
// For local arrays. Asynchronous copies run at half speed into one that starts in the middle of a row of banks.
#define WHOLE_BANKS __attribute__((aligned(128)))

// For an element beside a gap. To write part of a memory sector, the cache must first read the rest, and an NVIDIA
// GPU does that much faster if it is asked early.
#if HAS_PTX
#define WILL_WRITE(pointer) asm volatile("prefetch.global.L2 [%0];" ::"l"(pointer))
#else
#define WILL_WRITE(pointer)
#endif

// A divisor with its reciprocal: a GPU takes some twenty instructions to divide.
typedef struct {
    uint value, multiplier, shift, unused;
} Divisor;

// For a dividend below 2^31.
INLINE uint quotient(uint dividend, Divisor divisor) {
    return ((uint)((ulong)dividend * divisor.multiplier >> 32) + dividend) >> divisor.shift;
}

// Removes the lowest digit of a mixed-radix number, and returns it.
INLINE uint take_digit(uint* number, Divisor radix) {
    const uint rest = quotient(*number, radix);
    const uint digit = *number - rest * radix.value;
    *number = rest;
    return digit;
}

// The 16 bytes that start `bytes` into two successive chunks.
INLINE uint4 straddle(uint4 low, uint4 high, uint bytes) {
    // Word by word, so that the choices become selections and not branches.
    uint words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    UNROLL for (uint i = 0; i < 6; ++i) {
        words[i] = select(words[i], words[i + 2], bytes & 8);
    }
    UNROLL for (uint i = 0; i < 5; ++i) {
        words[i] = select(words[i], words[i + 1], bytes & 4);
    }
    UNROLL for (uint i = 0; i < 4; ++i) {
        words[i] = ((ulong)words[i + 1] << 32 | words[i]) >> bytes % 4 * 8;
    }
    return (uint4)(words[0], words[1], words[2], words[3]);
}

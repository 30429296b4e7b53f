// Index arithmetic. The host's side is ops/common/opencl_indexing.h.

// Unsigned, so that the index of a position in a border may wrap round and come back.
#if WIDE_INDEX
typedef ulong index_t;
#else
typedef uint index_t;
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define GROUP_OF(items) __attribute__((reqd_work_group_size(items, 1, 1)))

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

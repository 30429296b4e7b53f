// NVIDIA's instructions for products of 16-bit floats (sm_80 and later).

#if defined(F16)
#define PTX_TYPE "f16"
#else
#define PTX_TYPE "bf16"
#endif

#define ADDRESS_OF(local_pointer) ((uint)(size_t)(local_pointer))
#define LOCAL_AT(type, address) ((local type*)(size_t)(address))

#define AWAIT_WARP() asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")

// Writes zeros, and reads nothing, unless `wanted`.
INLINE void start_copy(uint local_address, global const stored_t* from, bool wanted) {
    asm volatile("{ .reg .pred skip; setp.eq.u32 skip, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, skip; }"
                 :: "r"(local_address), "l"(from), "r"((uint)wanted)
                 : "memory");
}

INLINE void read_matrices(uint fragment[4], uint local_address) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(fragment[0]), "=r"(fragment[1]), "=r"(fragment[2]), "=r"(fragment[3])
                 : "r"(local_address)
                 : "memory");
}

INLINE void read_transposed(uint fragments[4], uint local_address) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(fragments[0]), "=r"(fragments[1]), "=r"(fragments[2]), "=r"(fragments[3])
                 : "r"(local_address)
                 : "memory");
}

// 16 rows by 8 columns by 16 terms. Lane l holds rows l / 4 and l / 4 + 8 of columns l % 4 * 2 and the next.
INLINE void multiply(float sums[4], const uint a[4], const uint b[2]) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." PTX_TYPE "." PTX_TYPE
                 ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

INLINE uint encode_pair(float low, float high) {
    uint pair;
    asm("cvt.rn." PTX_TYPE "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

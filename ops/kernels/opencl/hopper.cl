// The instructions that only NVIDIA's Hopper GPUs have. The OpenCL compiler rejects them, so they are written as
// comments. src/device/opencl/hopper_ptx.h turns those into instructions. This file follows tensor_cores.cl.
//
// A warp group is four successive warps. Together they multiply 64 rows by up to 256 columns by 16 terms, straight from
// local memory and while other instructions go on. Each warp holds the sums of 16 rows, in the same layout as for
// `multiply` in tensor_cores.cl.

#if HOPPER

#define HIDDEN(line) "/*sm_90a " line " sm_90a*/"

// Sets `address` to that of so many bytes of local memory. OpenCL's own declarations end at 48 KiB.
#define TAKE_LOCAL_MEMORY(address, bytes)                                                           \
    asm volatile("mov.u32 %0, 0;" HIDDEN(".shared .align 1024 .b8 panels[%1]; mov.u32 %0, panels;") \
                 : "=r"(address)                                                                    \
                 : "n"(bytes))
#define LIMIT_REGISTERS(count) asm volatile(HIDDEN(".maxnreg %0")::"n"(count))
// `change` is "dec" or "inc". A warp group that asks for more waits until others have given theirs up.
#define SET_REGISTERS(change, count) asm volatile(HIDDEN("setmaxnreg." change ".sync.aligned.u32 %0;")::"n"(count))

// The shuffle shows the assembler that the whole warp has the same number.
INLINE uint warp_id(void) {
    uint number;
    asm volatile("shfl.sync.idx.b32 %0, %1, 0, 31, 0xffffffff;" : "=r"(number) : "r"((uint)get_local_id(0) / 32));
    return number;
}

INLINE uint warp_group_id(void) {
    return warp_id() / 4;
}

// Describes an operand in local memory to the tensor cores. It lies in rows of 128 bytes, and chunk c of row r stands
// in place c ^ r % 8. If each such row holds one term, 64 of them form a panel, and the next 64 rows or columns of the
// product are in the next panel.
INLINE ulong descriptor(uint panel, uint bytes_on) {
    return (ulong)(1 << 30 | 1024 / 16) << 32 | (panel / 16 + (8192 / 16 << 16) + bytes_on / 16);
}

// The instruction names each of its sums. These list all but the first four.
#define AFTER_FIRST_16(F, use, s) F(use, s, 1)
#define AFTER_FIRST_32(F, use, s) AFTER_FIRST_16(F, use, s) F(use, s, 2) F(use, s, 3)
#define FOUR_MORE(F, use, s, a, b, c, d) F(use, s, a) F(use, s, b) F(use, s, c) F(use, s, d)
#define AFTER_FIRST_64(F, use, s) AFTER_FIRST_32(F, use, s) FOUR_MORE(F, use, s, 4, 5, 6, 7)
#define AFTER_FIRST_96(F, use, s) AFTER_FIRST_64(F, use, s) FOUR_MORE(F, use, s, 8, 9, 10, 11)
#define AFTER_FIRST_128(F, use, s) AFTER_FIRST_96(F, use, s) FOUR_MORE(F, use, s, 12, 13, 14, 15)
#define AFTER_FIRST_160(F, use, s) AFTER_FIRST_128(F, use, s) FOUR_MORE(F, use, s, 16, 17, 18, 19)
#define AFTER_FIRST_192(F, use, s) AFTER_FIRST_160(F, use, s) FOUR_MORE(F, use, s, 20, 21, 22, 23)
#define AFTER_FIRST_224(F, use, s) AFTER_FIRST_192(F, use, s) FOUR_MORE(F, use, s, 24, 25, 26, 27)
#define AFTER_FIRST_256(F, use, s) AFTER_FIRST_224(F, use, s) FOUR_MORE(F, use, s, 28, 29, 30, 31)

#define NAMES(i) "%[w" #i "], %[x" #i "], %[y" #i "], %[z" #i "]"
#define MORE_NAMES(use, s, i) ", " NAMES(i)
#define NAMED(use, s, i) [w##i] use(s[i][0]), [x##i] use(s[i][1]), [y##i] use(s[i][2]), [z##i] use(s[i][3])
#define MORE_NAMED(use, s, i) , NAMED(use, s, i)
#define SUMS_OF(columns, use, s) NAMED(use, s, 0) AFTER_FIRST_##columns(MORE_NAMED, use, s)
#define PRODUCT_OF(columns, operands)                                                         \
    HIDDEN("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32." PTX_TYPE "." PTX_TYPE " {" \
           NAMES(0) AFTER_FIRST_##columns(MORE_NAMES, none, none) "}, " operands ";")
// The text and the outputs of an asm statement. `columns` may be a macro.
#define PRODUCT(columns, operands) PRODUCT_OF(columns, operands)
#define SUMS(columns, use, s) SUMS_OF(columns, use, s)

#define FOUR(use, s, i) use(s[i][0]), use(s[i][1]), use(s[i][2]), use(s[i][3])

// The empty statements keep the compiler from moving any use of the registers in among the products.
INLINE void pin(float sums[][4], uint count) {
    UNROLL for (uint i = 0; i < count; ++i) {
        asm volatile("" : FOUR("+f", sums, i)::"memory");
    }
}

#define BEGIN_PRODUCTS() asm volatile(HIDDEN("wgmma.fence.sync.aligned;")::: "memory")
#define END_PRODUCTS() asm volatile(HIDDEN("wgmma.commit_group.sync.aligned;")::: "memory")
// Waits until no more than so many of the latest groups of products are running.
#define AWAIT_PRODUCTS(running) asm volatile(HIDDEN("wgmma.wait_group.sync.aligned " #running ";")::: "memory")
// Without this, the tensor cores do not see what work-items have written to local memory.
#define SHOW_TO_PRODUCTS() asm volatile(HIDDEN("fence.proxy.async.shared::cta;")::: "memory")

// Makes the barriers of a ring, of 8 bytes each: those that say that a stage is filled, and then those that say that it
// is emptied. A barrier passes to its next phase each time that all its `fillers` or `emptiers` have arrived. One warp
// would make them one after another, so all warps share the work.
INLINE void make_barriers(uint first, uint stages, uint fillers, uint emptiers, uint group) {
    UNROLL for (uint round = 0; round < 2 * stages; round += group / 32) {
        const uint i = round + warp_id();
        if ((i < 2 * stages) & (get_local_id(0) % 32 == 0)) {
            asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(first + 8 * i), "r"(i < stages ? fillers : emptiers)
                         : "memory");
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void arrive(uint barrier) {
    asm volatile(HIDDEN("mbarrier.arrive.shared::cta.b64 _, [%0];")::"r"(barrier) : "memory");
}

// Returns at once, and arrives when the work-item's copies are done.
INLINE void arrive_after_copies(uint barrier) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier) : "memory");
}

// Waits until the latest phase of that parity is over. A new barrier acts as if an odd phase had just ended.
INLINE void await_phase(uint barrier, uint parity) {
    asm volatile(HIDDEN("{ .reg .pred over; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1; "
                        "@!over bra AGAIN; }")::"r"(barrier), "r"(parity)
                 : "memory");
}

// A place in a ring of stages, and the parity of its barriers' phase.
typedef struct {
    uint stage, parity;
} Turn;

INLINE void next_turn(Turn* turn, uint stages) {
    const bool wraps = turn->stage == stages - 1;
    turn->stage = wraps ? 0 : turn->stage + 1;
    turn->parity ^= wraps;
}

#endif

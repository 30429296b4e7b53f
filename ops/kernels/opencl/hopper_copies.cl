// Hopper's copy engine brings a box of a tensor into local memory, in the order that `descriptor` describes. It holds
// up the tensor cores half as long as the work-items' own copies do. This file follows hopper.cl.
//
// The engine finds the tensor through a map of 128 bytes in global memory. In CUDA the host makes the map. An OpenCL
// host does not know a buffer's address, so here the kernel makes it.

// A batch of matrices of 16-bit elements. Each run of `length` elements is contiguous, and starts at an aligned chunk.
typedef struct {
    global const ushort* first;
    uint length, runs, batches;
    long run_stride, batch_stride;
    // A box has 64 elements of so many runs. What lies outside the tensor arrives as zeros.
    uint box_runs;
} Tensor;

#define SET_IN_MAP(field, type, value) "tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " value "; "

// One warp makes the map in `draft`, which is 128 aligned bytes of local memory. Writing it to `map` takes longer than
// a small product. So that is skipped if `map` already holds the same, as it does from the second call on.
INLINE void keep_map(global uint* map, uint draft, Tensor t) {
    const uint lane = get_local_id(0) % 32;
    const uint kept = ((volatile global uint*)map)[lane];
    LOCAL_AT(uint, draft)[lane] = 0;
    AWAIT_WARP();
    if (lane == 0) {
        asm volatile(HIDDEN(SET_IN_MAP("global_address", "b64", "%1") SET_IN_MAP("rank", "b32", "2")
                            SET_IN_MAP("global_dim", "b32", "0, %2") SET_IN_MAP("global_dim", "b32", "1, %3")
                            SET_IN_MAP("global_dim", "b32", "2, %4") SET_IN_MAP("global_stride", "b64", "0, %5")
                            SET_IN_MAP("global_stride", "b64", "1, %6") SET_IN_MAP("box_dim", "b32", "0, 64")
                            SET_IN_MAP("box_dim", "b32", "1, %7") SET_IN_MAP("box_dim", "b32", "2, 1")
                            SET_IN_MAP("element_stride", "b32", "0, 1") SET_IN_MAP("element_stride", "b32", "1, 1")
                            SET_IN_MAP("element_stride", "b32", "2, 1") SET_IN_MAP("elemtype", "b32", "1")
                            SET_IN_MAP("interleave_layout", "b32", "0") SET_IN_MAP("swizzle_mode", "b32", "3")
                            SET_IN_MAP("fill_mode", "b32", "0"))
                     :: "r"(draft), "l"(t.first), "r"(t.length), "r"(t.runs), "r"(t.batches),
                        "l"(t.runs > 1 ? 2 * t.run_stride : 16), "l"(t.batches > 1 ? 2 * t.batch_stride : 16),
                        "r"(t.box_runs)
                     : "memory");
    }
    AWAIT_WARP();
    uint differences;
    asm volatile("redux.sync.or.b32 %0, %1, 0xffffffff;" : "=r"(differences) : "r"(LOCAL_AT(uint, draft)[lane] ^ kept));
    if (differences != 0) {
        asm volatile(HIDDEN("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                            "[%0], [%1], 128;")::"l"(map), "r"(draft)
                     : "memory");
    }
    asm volatile(HIDDEN("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;")::"l"(map) : "memory");
}

// Arrives, and makes the barrier's phase last until so many bytes have arrived too.
INLINE void expect_bytes(uint barrier, uint bytes) {
    asm volatile(HIDDEN("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;")::"r"(barrier), "r"(bytes) : "memory");
}

INLINE void start_box(uint to, global const uint* map, uint element, uint run, uint batch, uint barrier) {
    asm volatile(HIDDEN("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
                        "[%0], [%1, {%2, %3, %4}], [%5];")::"r"(to), "l"(map), "r"(element), "r"(run), "r"(batch),
                 "r"(barrier)
                 : "memory");
}

// Copies a run of aligned chunks as it is, which needs no map.
INLINE void start_run(uint to, global const uint4* from, uint bytes, uint barrier) {
    asm volatile(HIDDEN("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];")
                 :: "r"(to), "l"(from), "r"(bytes), "r"(barrier)
                 : "memory");
}

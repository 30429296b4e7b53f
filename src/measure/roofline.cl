// The harness's own measurements of a device: its arithmetic peak, its memory rate, and emptying its caches.
// With opencl_words.cuh, it compiles for CUDA too.

#ifndef GLOBAL
#define GLOBAL global
#endif
#define EACH_SUM(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11)

#if defined(NUMBER)
// Twelve independent chains of multiply-adds on NUMBER, a scalar or a vector of LANE.
#ifdef HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#define START(i) NUMBER sum##i = (NUMBER)((LANE)(i + (get_global_id(0) & 7)));
#define STEP(i) sum##i = sum##i * factor + term;
#define PLUS(i) +sum##i

kernel void multiply_add(GLOBAL NUMBER* never_written, int steps, float seed) {
    const NUMBER factor = (NUMBER)((LANE)seed);
    const NUMBER term = (NUMBER)((LANE)(seed + 1));
    EACH_SUM(START)
    for (int step = 0; step < steps; step += 8) {
        EACH_SUM(STEP) EACH_SUM(STEP) EACH_SUM(STEP) EACH_SUM(STEP)
        EACH_SUM(STEP) EACH_SUM(STEP) EACH_SUM(STEP) EACH_SUM(STEP)
    }
    // Unlike a test of the seed, a volatile one cannot be moved ahead of the loop.
    volatile NUMBER total = EACH_SUM(PLUS);
    if (seed < 0) *never_written = total;
}

#elif defined(TENSOR_CORES)
// The same on NVIDIA's tensor cores, with TENSOR_CORES 0 for f16, 1 for bf16 and 2 for 8-bit integers.
#if TENSOR_CORES == 2
#define SHAPE "m16n8k32.row.col.s32.s8.s8.s32"
#define SUMS int4
#define SUM "+r"
#else
#if TENSOR_CORES == 1
#define SHAPE "m16n8k16.row.col.f32.bf16.bf16.f32"
#else
#define SHAPE "m16n8k16.row.col.f32.f16.f16.f32"
#endif
#define SUMS float4
#define SUM "+f"
#endif
#define START(i) SUMS sum##i = (SUMS)(i);
#define STEP(i)                                                                                  \
    asm volatile("mma.sync.aligned." SHAPE " {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};" \
                 : SUM(sum##i.x), SUM(sum##i.y), SUM(sum##i.z), SUM(sum##i.w)                    \
                 : "r"(operand));
#define PLUS(i) +sum##i

kernel void multiply_add(GLOBAL SUMS* never_written, int steps, float seed) {
    const uint operand = as_uint(seed) & 0x20002000;
    EACH_SUM(START)
    for (int step = 0; step < steps; ++step) {
        EACH_SUM(STEP)
    }
    if (seed < 0) *never_written = EACH_SUM(PLUS);
}

#else
// The host passes 64-bit integers. A device that has none takes their lower halves.
#if defined(__EMBEDDED_PROFILE__) && !defined(cles_khr_int64)
#define WIDE int2
#define INDEX int
#define VALUE(wide) (wide).x
#else
#define WIDE long
#define INDEX long
#define VALUE(wide) (wide)
#endif

// A work-group takes `run` chunks for each of its items, neighbouring items side by side. CHUNK is a vector of uint.
#define EACH_CHUNK(index)                                                                                  \
    for (INDEX index = VALUE(first) + get_group_id(0) * get_local_size(0) * run + get_local_id(0),         \
               end = min(VALUE(first) + VALUE(count), index + (INDEX)get_local_size(0) * run);             \
         index < end; index += get_local_size(0))

kernel void copy(GLOBAL const CHUNK* restrict from, GLOBAL CHUNK* restrict to, WIDE first, WIDE count, int run) {
    EACH_CHUNK(index) to[index] = from[index];
}

kernel void copy_past_cache(GLOBAL const CHUNK* restrict from, GLOBAL CHUNK* restrict to, WIDE first, WIDE count, int run) {
    EACH_CHUNK(index) {
#ifdef HAS_NONTEMPORAL_STORE
        __builtin_nontemporal_store(from[index], to + index);
#else
        to[index] = from[index];
#endif
    }
}

kernel void read(GLOBAL const CHUNK* from, GLOBAL CHUNK* all_but_never_written, WIDE first, WIDE count, int run) {
    CHUNK seen = 0;
    EACH_CHUNK(index) seen += from[index];
    if (all(seen == (CHUNK)(0x5eed5eed))) *all_but_never_written = seen;
}

kernel void update(GLOBAL CHUNK* data, GLOBAL CHUNK* unused, WIDE first, WIDE count, int run) {
    EACH_CHUNK(index) data[index] = ~data[index];
}

kernel void fill(GLOBAL CHUNK* data, GLOBAL CHUNK* unused, WIDE first, WIDE count, int run) {
    EACH_CHUNK(index) {
        CHUNK words = (CHUNK)((uint)index * 0x9e3779b9);
        words.x *= 3;
        words.y *= 0x85ebca6b;
        words.z *= 0xc2b2ae35;
        words.w *= 0x27d4eb2f;
        data[index] = words;
    }
}

kernel void copy_tail(GLOBAL const uchar* from, GLOBAL uchar* to, WIDE first, WIDE count, int run) {
    EACH_CHUNK(index) to[index] = from[index];
}

// The table starts with each element's byte offset in `to`, and has the elements from byte `values` on.
kernel void write_places(GLOBAL const WIDE* table, GLOBAL uchar* to, WIDE values, WIDE count, int run,
                         WIDE item_bytes) {
    const WIDE first = 0;
    GLOBAL const uchar* from = (GLOBAL const uchar*)table + VALUE(values);
    EACH_CHUNK(index) {
        for (INDEX part = 0; part < VALUE(item_bytes); ++part) {
            to[VALUE(table[index]) + part] = from[index * VALUE(item_bytes) + part];
        }
    }
}
#endif

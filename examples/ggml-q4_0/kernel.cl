// Products of q4_0 weights and f32 activations, in the conventions of ggml.
// src0 holds the weights and src1 the activations. neXY is the extent of srcX on axis Y, counted from the innermost,
// and nbXY is that axis's stride in bytes. Those with one digit are dst's. Each buffer comes with an offset in bytes.

#define QK 32  // Elements in a block.

// Element j is d * (the low half of qs[j] - 8), and element j + 16 is d * (its high half - 8).
typedef struct {
    ushort d;  // An f16.
    uchar qs[QK / 2];
} block_q4_0;

// Element j is d * qs[j].
typedef struct {
    ushort d;
    char qs[QK];
} block_q8_0;

// vload_half needs no cl_khr_fp16.
#define SCALE_OF(block) vload_half(0, (global const half*)&(block).d)

// A work-item multiplies one row of the weights by one row of the activations.
kernel void mul_mat_q4_0_f32(global const char* src0, ulong offset0, global const char* src1, ulong offset1,
                             global char* dst, ulong offsetd, int ne00, int ne01, ulong nb01, ulong nb02,
                             ulong nb11, ulong nb12, ulong nb1, ulong nb2)
{
    const int i0 = get_global_id(0), i1 = get_global_id(1), i2 = get_global_id(2);
    if (i0 >= ne01)
        return;
    global const block_q4_0* x = (global const block_q4_0*)(src0 + offset0 + i0 * nb01 + i2 * nb02);
    global const float* y = (global const float*)(src1 + offset1 + i1 * nb11 + i2 * nb12);
    float sum = 0;
    for (int block = 0; block < ne00 / QK; ++block, y += QK) {
        const float d = SCALE_OF(x[block]);
        for (int j = 0; j < QK / 2; ++j) {
            sum += d * ((x[block].qs[j] & 15) - 8) * y[j];
            sum += d * ((x[block].qs[j] >> 4) - 8) * y[j + QK / 2];
        }
    }
    ((global float*)(dst + offsetd + i1 * nb1 + i2 * nb2))[i0] = sum;
}

// A work-item turns 32 activations into one block. The blocks are stored densely.
kernel void quantize_q8_0(global const char* src1, ulong offset1, global block_q8_0* blocks, int ne10, int ne11,
                          ulong nb11, ulong nb12)
{
    const int i0 = get_global_id(0), i1 = get_global_id(1), i2 = get_global_id(2);
    if (i0 >= ne10 / QK)
        return;
    global const float* y = (global const float*)(src1 + offset1 + i1 * nb11 + i2 * nb12) + i0 * QK;
    global block_q8_0* block = blocks + ((long)i2 * ne11 + i1) * (ne10 / QK) + i0;
    float largest = 0;
    for (int j = 0; j < QK; ++j)
        largest = fmax(largest, fabs(y[j]));
    const float d = largest / 127;
    vstore_half(d, 0, (global half*)&block->d);
    for (int j = 0; j < QK; ++j)
        block->qs[j] = d > 0 ? convert_char_sat_rte(y[j] / d) : 0;
}

// The same product on the output of quantize_q8_0. Within a block it sums integers.
kernel void mul_mat_q4_0_q8_0(global const char* src0, ulong offset0, global const block_q8_0* blocks,
                              global char* dst, ulong offsetd, int ne00, int ne01, ulong nb01, ulong nb02,
                              int ne11, ulong nb1, ulong nb2)
{
    const int i0 = get_global_id(0), i1 = get_global_id(1), i2 = get_global_id(2);
    if (i0 >= ne01)
        return;
    global const block_q4_0* x = (global const block_q4_0*)(src0 + offset0 + i0 * nb01 + i2 * nb02);
    global const block_q8_0* y = blocks + ((long)i2 * ne11 + i1) * (ne00 / QK);
    float sum = 0;
    for (int block = 0; block < ne00 / QK; ++block) {
        int dot = 0;
        for (int j = 0; j < QK / 2; ++j) {
            dot += ((x[block].qs[j] & 15) - 8) * y[block].qs[j];
            dot += ((x[block].qs[j] >> 4) - 8) * y[block].qs[j + QK / 2];
        }
        sum += SCALE_OF(x[block]) * SCALE_OF(y[block]) * dot;
    }
    ((global float*)(dst + offsetd + i1 * nb1 + i2 * nb2))[i0] = sum;
}

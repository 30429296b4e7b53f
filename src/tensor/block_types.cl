// The decoders of ggml's block types. This file is both OpenCL C and C++: whoever includes it defines BLOCK, a pointer
// to constant bytes, and `half_at(block, offset)`, which reads an f16.

// The name, the elements and the bytes of one block, and the offset of its f16 scale.
#define BLOCK_TYPES(TYPE) TYPE(q4_0, 32, 18, 0) TYPE(q8_0, 32, 34, 0)

// The low halves of 16 bytes hold the first 16 elements, and the high halves the others.
static inline float q4_0_element(BLOCK block, int lane) {
    return half_at(block, 0) * (float)((block[2 + lane % 16] >> (lane / 16 * 4) & 15) - 8);
}

static inline float q8_0_element(BLOCK block, int lane) {
    return half_at(block, 0) * (float)((block[2 + lane] ^ 128) - 128);
}

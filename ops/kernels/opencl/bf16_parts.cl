// Lets tensor cores multiply f32 without rounding it: an f32 is exactly the sum of three bf16 parts. This file follows
// tensor_cores.cl.
//
// Numbers are first multiplied by PART_SCALE, so that even the parts of a subnormal are normal. A huge number may then
// overflow, and the lower parts of an infinity are NaNs. So a kernel must compute a result again if it is not finite.

#define PART_SCALE 0x1p23f
#define PARTS 3

// The parts of two numbers, as pairs of bf16 from the largest down.
INLINE void split_pair(uint parts[PARTS], float low, float high) {
    low *= PART_SCALE;
    high *= PART_SCALE;
    UNROLL for (uint part = 0; part < PARTS; ++part) {
        parts[part] = encode_pair(low, high);
        low -= as_float(parts[part] << 16);
        high -= as_float(parts[part] & 0xffff0000);
    }
}

// Packets of LANES elements, which fill WORDS words, and the floats that they stand for. One of F32, F16, BF16 and BYTE
// is defined. The host's side is `Packing` in ops/kernels/opencl/packets.h.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define WIDE(name) JOIN(name, LANES)

#if defined(F32)
#define STORED uint
#elif defined(BYTE)
#define STORED uchar
#else
#define STORED ushort
#endif

// Whole words: a GPU's compiler would unpack narrower lanes as soon as they are loaded, and so wait for each load.
#if WORDS == 1
#define PACKET uint
#else
#define PACKET JOIN(uint, WORDS)
#endif

typedef STORED stored_t;
typedef WIDE(STORED) stored_lanes;
typedef PACKET packet_t;
typedef WIDE(float) values_t;

typedef union {
    packet_t packet;
    stored_t lanes[LANES];
} Pieces;

// The lanes of a vector, as OF(0), OF(1) and so on.
#if LANES == 4
#define LANE_LIST(OF) OF(0), OF(1), OF(2), OF(3)
#elif LANES == 8
#define LANE_LIST(OF) OF(0), OF(1), OF(2), OF(3), OF(4), OF(5), OF(6), OF(7)
#else
#define LANE_LIST(OF) \
    OF(0), OF(1), OF(2), OF(3), OF(4), OF(5), OF(6), OF(7), OF(8), OF(9), OF(10), OF(11), OF(12), OF(13), OF(14), OF(15)
#endif

typedef union {
    values_t all;
    float at[LANES];
} Floats;

#define AS_PACKET JOIN(as_, PACKET)
#define AS_STORED WIDE(JOIN(as_, STORED))
#define LARGER(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))

// Adding this to a float of magnitude below 2^22 rounds it, and leaves the integer in the sum's low bits.
#define ROUNDING_SHIFT 0x1.8p23f

typedef struct {
    uint flip;
    float zero_point, factor;
} Coding;

INLINE values_t decode(packet_t packet, Coding coding) {
#if defined(F32)
    return WIDE(as_float)(packet);
#elif defined(F16)
    return WIDE(vload_half)(0, (const half*)&packet);
#elif defined(BF16)
    return WIDE(as_float)(WIDE(convert_uint)(AS_STORED(packet)) << 16);
#else
    const WIDE(uint) shifted = WIDE(convert_uint)(AS_STORED(packet)) ^ (as_uint(ROUNDING_SHIFT) | coding.flip);
    return (WIDE(as_float)(shifted) - (ROUNDING_SHIFT + coding.zero_point)) * coding.factor;
#endif
}

INLINE packet_t encode(values_t values, Coding coding) {
#if defined(F32)
    return AS_PACKET(values);
#elif defined(F16)
    packet_t packet;
    JOIN(WIDE(vstore_half), _rte)(values, 0, (half*)&packet);
    return packet;
#elif defined(BF16)
    const WIDE(uint) bits = WIDE(as_uint)(values);
    const WIDE(uint) rounded = values == values ? bits + 0x7fff + (bits >> 16 & 1) : (WIDE(uint))0x7fc00000;
    return AS_PACKET(WIDE(convert_ushort)(rounded >> 16));
#else
    // Within a byte, adding 128 is the flip.
    const values_t held = clamp(values, -coding.zero_point, 255 - coding.zero_point);
    return AS_PACKET(WIDE(convert_uchar)(WIDE(as_uint)(held + (ROUNDING_SHIFT + coding.zero_point + coding.flip))));
#endif
}

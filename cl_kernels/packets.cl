// Rows of elements, moved LANES at a time. The host's side is ops/common/opencl_packets.h.
//
// One of F32, F16, BF16 and BYTE is defined. With FOR_CPU a packet may start anywhere. Otherwise it has 16 bytes, and
// rows are cut where one tensor's addresses are multiples of 16, which a GPU needs to move a packet at once.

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

#define AS_PACKET JOIN(as_, PACKET)
#define AS_STORED WIDE(JOIN(as_, STORED))
#define LARGER(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))

// A GPU keeps lanes in registers only if loops over them are unrolled. For a CPU that would only slow the compiler.
#if FOR_CPU
#define EACH_LANE _Pragma("nounroll")
#else
#define EACH_LANE UNROLL
#endif

// Adding this to a float of magnitude below 2^22 rounds it, and leaves the integer in the sum's low bits.
#define ROUNDING_SHIFT 0x1.8p23f

typedef struct {
    uint flip;
    float zero_point, factor;
} Coding;

// What an elementwise function needs besides its arguments.
typedef struct {
    Coding a, b, dst;
    uint function;
    float parameter;
} Constants;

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

// Arrays of three hold a number for the output and for each input.
typedef struct {
    long strides[3];
    Divisor extent;
} Axis;

typedef struct {
    long offsets[3];
    Axis axes[6];
    uint rank, unused;
} Walk;

typedef struct {
    index_t dst, a, b;
} Place;

INLINE Place place_at(const Walk* walk, uint position) {
    Place place = {walk->offsets[0], walk->offsets[1], walk->offsets[2]};
    UNROLL for (uint axis = 0; axis < 6; ++axis) {
        if (axis >= walk->rank) {
            break;
        }
        const index_t digit = take_digit(&position, walk->axes[axis].extent);
        place.dst += digit * (index_t)walk->axes[axis].strides[0];
        place.a += digit * (index_t)walk->axes[axis].strides[1];
        place.b += digit * (index_t)walk->axes[axis].strides[2];
    }
    return place;
}

// The axis along which packets lie.
typedef struct {
    long extent, steps[3];
    // A packet that starts below this index may be read whole, even if it reaches beyond its row.
    long readable[3];
    Divisor packets;
    uint phase_mask, unused;
} Row;

// The lanes [from, to) of a packet lie in its row. Lane 0 is at `column`, which wraps round if that is before the row.
typedef struct {
    index_t column;
    uint from, to;
} Lanes;

// `first` is the index of the row's first element, in the tensor whose addresses decide the cuts.
INLINE Lanes lanes_of(const Row* row, index_t first, uint packet, bool exists) {
    const uint phase = (uint)first & row->phase_mask;
    const index_t start = (index_t)packet * LANES;
    const index_t end = (index_t)row->extent + phase;
    const Lanes lanes = {start - phase, packet == 0 ? phase : 0,
                         exists && start < end ? (uint)min(end - start, (index_t)LANES) : 0};
    return lanes;
}

INLINE bool is_whole(Lanes lanes) {
    return lanes.to - lanes.from == LANES;
}

typedef union {
    packet_t packet;
    stored_t lanes[LANES];
} Pieces;

// From the row of input 1 or 2 that starts at index `first`. Lanes outside the row may hold anything.
INLINE packet_t load_packet(global const stored_t* buffer, const Row* row, uint input, index_t first, Lanes lanes) {
    const index_t step = row->steps[input];
    const index_t index = first + lanes.column * step;
    if (lanes.to == 0) {
        return 0;
    }
    if (step == 1) {
        const bool readable = index < (index_t)row->readable[input];
#if FOR_CPU
        if (readable || is_whole(lanes)) {
            return AS_PACKET(WIDE(vload)(0, buffer + index));
        }
#else
        if (index % LANES == 0 && (readable || is_whole(lanes))) {
            return *(global const packet_t*)(buffer + index);
        }
#if defined(F32)
        if (readable) {
            return vload4(0, buffer + index);
        }
#elif defined(__ENDIAN_LITTLE__)
        if (readable) {
            global const uint* words = (global const uint*)buffer + index / (LANES / 4);
            const uint4 low = vload4(0, words);
            const ulong shift = index % (LANES / 4) * 8 * sizeof(stored_t);
            return convert_uint4(upsample((uint4)(low.yzw, words[4]), low) >> shift);
        }
#endif
#endif
    }
    if (step == 0) {
        return AS_PACKET((stored_lanes)buffer[index]);
    }
    Pieces pieces = {0};
    EACH_LANE for (uint lane = 0; lane < LANES; ++lane) {
        if (lane >= lanes.from && lane < lanes.to) {
            pieces.lanes[lane] = buffer[index + lane * step];
        }
    }
    return pieces.packet;
}

INLINE void store_packet(packet_t packet, global stored_t* buffer, const Row* row, index_t first, Lanes lanes) {
    const index_t step = row->steps[0];
    const index_t index = first + lanes.column * step;
#if FOR_CPU
    if (step == 1 && is_whole(lanes)) {
        WIDE(vstore)(AS_STORED(packet), 0, buffer + index);
#else
    if (step == 1 && is_whole(lanes) && index % LANES == 0) {
        *(global packet_t*)(buffer + index) = packet;
#endif
    } else if (lanes.to > 0) {
        const Pieces pieces = {packet};
        EACH_LANE for (uint lane = 0; lane < LANES; ++lane) {
            if (lane >= lanes.from && lane < lanes.to) {
                buffer[index + lane * step] = pieces.lanes[lane];
            }
        }
    }
}

// Puts `filler` into the lanes outside the row.
INLINE values_t filled(values_t values, float filler, Lanes lanes) {
    if (is_whole(lanes)) {
        return values;
    }
#if LANES == 4
    const uint4 lane = (uint4)(0, 1, 2, 3);
#elif LANES == 8
    const uint8 lane = (uint8)(0, 1, 2, 3, 4, 5, 6, 7);
#else
    const uint16 lane = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#endif
    return lane >= lanes.from && lane < lanes.to ? values : (values_t)filler;
}

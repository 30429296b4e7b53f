// Rows of elements, moved a packet at a time. The host's side is ops/common/opencl_packets.h.
//
// With FOR_CPU a packet may start anywhere. Otherwise it has 16 bytes, and rows are cut where one tensor's addresses
// are multiples of 16, which a GPU needs to move a packet at once.

// A GPU keeps lanes in registers only if loops over them are unrolled. For a CPU that would only slow the compiler.
#if FOR_CPU
#define EACH_LANE _Pragma("nounroll")
#else
#define EACH_LANE UNROLL
#endif

// What an elementwise function needs besides its arguments.
typedef struct {
    Coding a, b, dst;
    uint function;
    float parameter;
} Constants;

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
            return convert_uint4(upsample((uint4)(low.y, low.z, low.w, words[4]), low) >> shift);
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

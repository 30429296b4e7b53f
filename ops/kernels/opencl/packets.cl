// Rows of elements, moved a packet at a time. The host's side is ops/kernels/opencl/packets.h.
//
// With FOR_CPU a packet may start anywhere. A GPU moves one at once only from a multiple of its size, so there the rows
// of the leading tensor are cut at such addresses. Two kinds of layout have programs of their own:
//   WHOLE   The cuts suit every tensor, and no packet is partly filled. That saves many instructions.
//   SPREAD  Elements are moved one by one. A packet's lanes are far apart, so that neighbouring work-items stay close.

// A GPU keeps lanes in registers only if loops over them are unrolled. For a CPU that would only slow the compiler.
#if FOR_CPU
#define EACH_LANE _Pragma("nounroll")
#else
#define EACH_LANE UNROLL
#endif

#define PER_WORD (LANES / WORDS)
#define LANE_BITS (32 / PER_WORD)

// What an elementwise function needs besides its arguments.
typedef struct {
    Coding a, b, dst;
    uint function;
    float parameter, second_parameter;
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
    // With SPREAD, lanes are `spread` columns apart. The first `longer` packets have one more than `filled_lanes`.
    uint spread, filled_lanes, longer, unused;
} Row;

// The lanes [from, to) of a packet lie in its row. Lane 0 is at `column`, which wraps round if that is before the row.
typedef struct {
    index_t column;
    uint from, to;
} Lanes;

// `first` is the index of the row's first element in the leading tensor.
INLINE Lanes lanes_of(const Row* row, index_t first, uint packet, bool exists) {
#if SPREAD
    const Lanes lanes = {packet, 0, exists && packet < row->spread ? row->filled_lanes + (packet < row->longer) : 0};
#else
    const uint phase = WHOLE | FOR_CPU ? 0 : (uint)first % LANES;
    const index_t start = (index_t)packet * LANES;
    const index_t end = (index_t)row->extent + phase;
    const uint to = WHOLE ? LANES : min(end - start, (index_t)LANES);
    const Lanes lanes = {start - phase, packet == 0 ? phase : 0, exists && start < end ? to : 0};
#endif
    return lanes;
}

INLINE bool is_whole(Lanes lanes) {
    return lanes.to - lanes.from == LANES;
}

// Of tensor 0, 1 or 2, in the row that starts at index `first`.
INLINE index_t index_of(const Row* row, uint tensor, index_t first, Lanes lanes, uint lane) {
    return first + (lanes.column + lane * (index_t)(SPREAD ? row->spread : 1)) * (index_t)row->steps[tensor];
}

// A packet on its way from memory. Putting it together must wait for it, and so is left until other loads have started.
typedef struct {
#if SPREAD
    stored_t lanes[LANES];
#else
    // The packet starts `shift` bits into these.
    packet_t words;
    uint next_word, shift;
#endif
} Fetched;

// From input 1 or 2. Lanes outside the row may hold anything.
INLINE Fetched fetch(global const stored_t* buffer, const Row* row, uint input, index_t first, Lanes lanes) {
    Fetched fetched = {0};
#if SPREAD
    UNROLL for (uint lane = 0; lane < LANES; ++lane) {
        fetched.lanes[lane] = lane < lanes.to ? buffer[index_of(row, input, first, lanes, lane)] : 0;
    }
#elif WHOLE
    if (input == 2 && row->steps[2] == 0) {
        fetched.words = AS_PACKET((stored_lanes)buffer[first]);
    } else if (lanes.to > 0) {
        fetched.words = *(global const packet_t*)(buffer + (first + lanes.column));
    }
#else
    const index_t index = first + lanes.column;
    const bool readable = index < (index_t)row->readable[input];
    if (lanes.to == 0) {
        return fetched;
    }
    if (row->steps[input] == 0) {
        fetched.words = AS_PACKET((stored_lanes)buffer[first]);
#if FOR_CPU
    } else if (row->steps[input] == 1 && (readable || is_whole(lanes))) {
        fetched.words = AS_PACKET(WIDE(vload)(0, buffer + index));
    } else {
        Pieces pieces = {0};
        EACH_LANE for (uint lane = lanes.from; lane < lanes.to; ++lane) {
            pieces.lanes[lane] = buffer[index_of(row, input, first, lanes, lane)];
        }
        fetched.words = pieces.packet;
    }
#else
    } else if (index % LANES == 0 && (readable || is_whole(lanes))) {
        fetched.words = *(global const packet_t*)(buffer + index);
    } else if (readable) {
        global const uint* words = (global const uint*)buffer + index / PER_WORD;
        fetched.words = vload4(0, words);
        fetched.next_word = PER_WORD > 1 ? words[4] : 0;
        fetched.shift = index % PER_WORD * LANE_BITS;
    } else {
        _Pragma("nounroll") for (uint lane = lanes.from; lane < lanes.to; ++lane) {
            const uint placed = (uint)buffer[index + lane] << lane % PER_WORD * LANE_BITS;
            fetched.words |= (uint4)(0, 1, 2, 3) == lane / PER_WORD ? (uint4)placed : (uint4)0;
        }
    }
#endif
#endif
    return fetched;
}

INLINE packet_t packet_of(Fetched fetched) {
#if SPREAD
#define FETCHED_LANE(lane) fetched.lanes[lane]
    return AS_PACKET((stored_lanes)(LANE_LIST(FETCHED_LANE)));
#elif WHOLE || FOR_CPU || defined(F32)
    return fetched.words;
#else
#define SHIFTED(low, high) (uint)(((ulong)(high) << 32 | (low)) >> fetched.shift % 32)
    const uint4 words = fetched.words;
    return (uint4)(SHIFTED(words.x, words.y), SHIFTED(words.y, words.z), SHIFTED(words.z, words.w),
                   SHIFTED(words.w, fetched.next_word));
#endif
}

INLINE void store_lanes(packet_t packet, global stored_t* buffer, const Row* row, index_t first, Lanes lanes) {
    const Pieces pieces = {packet};
    EACH_LANE for (uint lane = 0; lane < LANES; ++lane) {
        if (lane >= lanes.from && lane < lanes.to) {
            buffer[index_of(row, 0, first, lanes, lane)] = pieces.lanes[lane];
        }
    }
}

#if !(WHOLE || SPREAD || FOR_CPU)
// Stores 1, 2, 4 or 8 bytes that start `at` bytes into a packet.
INLINE void store_piece(uint4 packet, global uchar* start, uint at, uint bytes) {
    const uint low = at & 8 ? packet.z : packet.x;
    const uint high = at & 8 ? packet.w : packet.y;
    const uint word = (at & 4 ? high : low) >> at % 4 * 8;
    if (bytes == 8) {
        *(global uint2*)(start + at) = (uint2)(low, high);
    } else if (bytes == 4) {
        *(global uint*)(start + at) = word;
    } else if (bytes == 2) {
        *(global ushort*)(start + at) = word;
    } else {
        start[at] = word;
    }
}

// A part of a packet in the fewest stores, each of which costs the cache as much as a whole packet would.
INLINE void store_part(uint4 packet, global uchar* start, uint from, uint to) {
    UNROLL for (uint bytes = sizeof(stored_t); bytes <= 8; bytes *= 2) {
        if ((from & bytes) != 0 && from + bytes <= to) {
            store_piece(packet, start, from, bytes);
            from += bytes;
        }
    }
    UNROLL for (uint bytes = 8; bytes >= sizeof(stored_t); bytes /= 2) {
        if (from + bytes <= to) {
            store_piece(packet, start, from, bytes);
            from += bytes;
        }
    }
}
#endif

// Into a row whose cuts suit the output.
INLINE void store_packet(packet_t packet, global stored_t* buffer, const Row* row, index_t first, Lanes lanes) {
    const index_t index = first + lanes.column;
    if (lanes.to == 0) {
        return;
    }
#if SPREAD
    store_lanes(packet, buffer, row, first, lanes);
#elif WHOLE
    *(global packet_t*)(buffer + index) = packet;
#elif FOR_CPU
    if (row->steps[0] == 1 && is_whole(lanes)) {
        WIDE(vstore)(AS_STORED(packet), 0, buffer + index);
    } else {
        store_lanes(packet, buffer, row, first, lanes);
    }
#else
    if (is_whole(lanes)) {
        *(global packet_t*)(buffer + index) = packet;
    } else {
        store_part(packet, (global uchar*)(buffer + index), lanes.from * sizeof(stored_t), lanes.to * sizeof(stored_t));
    }
#endif
}

INLINE void will_store(global stored_t* buffer, const Row* row, index_t first, Lanes lanes) {
#if SPREAD
    const index_t last = lanes.column + (lanes.to - 1) * (index_t)row->spread;
    if (lanes.to > 0 && (lanes.column == 0 || last == row->extent - 1)) {
        WILL_WRITE(buffer + index_of(row, 0, first, lanes, lanes.column == 0 ? 0 : lanes.to - 1));
    }
#elif !WHOLE
    if (lanes.to > 0 && !is_whole(lanes)) {
        WILL_WRITE(buffer + index_of(row, 0, first, lanes, lanes.from));
    }
#endif
}

// Puts `filler` into the lanes outside the row.
INLINE values_t filled(values_t values, float filler, Lanes lanes) {
#if WHOLE
    return lanes.to > 0 ? values : (values_t)filler;
#elif FOR_CPU
    const WIDE(uint) lane = (WIDE(uint))(LANE_LIST((uint)));
    return is_whole(lanes) ? values : lane >= lanes.from && lane < lanes.to ? values : (values_t)filler;
#else
    const Floats given = {values};
    const uint inside = ((1u << lanes.to) - 1) & ~0u << lanes.from;
#define FILLED(lane) inside >> lane & 1 ? given.at[lane] : filler
    return (values_t)(LANE_LIST(FILLED));
#endif
}

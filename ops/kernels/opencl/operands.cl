// Reads and writes up to LANES evenly spaced elements of any type. The type is an argument, so one program serves all
// types: every work-item takes the same branch. The host's side is ops/kernels/opencl/elementwise.h.

#define ROLLED _Pragma("nounroll")

typedef struct {
    int type;
    uint bytes;
    float lowest, highest;
} Operand;

typedef struct {
    global uchar* buffer;
    index_t index, step;
    uint count;
    Operand of;
} Run;

INLINE bool is_signed(Run run) {
    return run.of.lowest < 0;
}

// An element's bits.
INLINE ulong read_item(Run run, uint lane) {
    const index_t index = run.index + lane * run.step;
    return run.of.bytes == 4   ? ((global const uint*)run.buffer)[index]
           : run.of.bytes == 2 ? ((global const ushort*)run.buffer)[index]
           : run.of.bytes == 1 ? run.buffer[index]
                               : ((global const ulong*)run.buffer)[index];
}

INLINE void write_item(Run run, uint lane, ulong bits) {
    const index_t index = run.index + lane * run.step;
    if (run.of.bytes == 4) {
        ((global uint*)run.buffer)[index] = bits;
    } else if (run.of.bytes == 2) {
        ((global ushort*)run.buffer)[index] = bits;
    } else if (run.of.bytes == 1) {
        run.buffer[index] = bits;
    } else {
        ((global ulong*)run.buffer)[index] = bits;
    }
}

INLINE ulong read_integer(Run run, uint lane) {
    const ulong sign = is_signed(run) ? 1ul << (8 * run.of.bytes - 1) : 0;
    return (read_item(run, lane) ^ sign) - sign;
}

// Orders the integers of the run's type as unsigned ones are ordered. It is its own inverse.
INLINE ulong in_unsigned_order(Run run, ulong integer) {
    return integer ^ (is_signed(run) ? 1ul << 63 : 0);
}

// The bits of elements of up to 4 bytes.
INLINE packet_t read_words(Run run) {
    if (run.step == 1 && run.count == LANES) {
        if (run.of.bytes == 4) {
            return WIDE(vload)(0, (global const uint*)run.buffer + run.index);
        }
        if (run.of.bytes == 2) {
            return WIDE(convert_uint)(WIDE(vload)(0, (global const ushort*)run.buffer + run.index));
        }
        return WIDE(convert_uint)(WIDE(vload)(0, run.buffer + run.index));
    }
    Pieces words = {(packet_t)((uint)read_item(run, 0))};
    if (run.step != 0) {
        EACH_LANE for (uint lane = 1; lane < LANES; ++lane) {
            if (lane < run.count) {
                words.lanes[lane] = read_item(run, lane);
            }
        }
    }
    return words.packet;
}

INLINE void write_words(Run run, packet_t words) {
    if (run.step != 1 || run.count != LANES) {
        const Pieces pieces = {words};
        EACH_LANE for (uint lane = 0; lane < LANES; ++lane) {
            if (lane < run.count) {
                write_item(run, lane, pieces.lanes[lane]);
            }
        }
    } else if (run.of.bytes == 4) {
        WIDE(vstore)(words, 0, (global uint*)run.buffer + run.index);
    } else if (run.of.bytes == 2) {
        WIDE(vstore)(WIDE(convert_ushort)(words), 0, (global ushort*)run.buffer + run.index);
    } else {
        WIDE(vstore)(WIDE(convert_uchar)(words), 0, run.buffer + run.index);
    }
}

// Of a float or an integer type of up to 4 bytes, but not u32.
INLINE values_t read_floats(Run run) {
    const packet_t words = read_words(run);
    switch (run.of.type) {
        case TYPE_f32:
            return WIDE(as_float)(words);
        case TYPE_bf16:
            return WIDE(as_float)(words << 16);
        case TYPE_f16: {
            const WIDE(ushort) halves = WIDE(convert_ushort)(words);
            return WIDE(vload_half)(0, (const half*)&halves);
        }
#if HAS_F8
        case TYPE_f8e4m3:
        case TYPE_f8e5m2: {
            Pieces pieces = {words};
            ROLLED for (uint lane = 0; lane < LANES; ++lane) {
                pieces.lanes[lane] = as_uint(from_f8(pieces.lanes[lane], run.of.type));
            }
            return WIDE(as_float)(pieces.packet);
        }
#endif
        default: {
            const uint sign = is_signed(run) ? 1u << (8 * run.of.bytes - 1) : 0;
            return WIDE(convert_float)(WIDE(as_int)((words ^ sign) - sign));
        }
    }
}

// Within the finite range of the run's type. A NaN stays.
INLINE values_t saturated(Run run, values_t values) {
    return values < run.of.lowest ? (values_t)run.of.lowest : values > run.of.highest ? (values_t)run.of.highest : values;
}

// To a float type of up to 4 bytes, or to an integer type of up to 2, which saturates. Both round to nearest.
INLINE void write_floats(Run run, values_t values) {
    Pieces bits = {WIDE(as_uint)(values)};
    switch (run.of.type) {
        case TYPE_f32:
            break;
        case TYPE_bf16:
            bits.packet = values == values ? (bits.packet + 0x7fff + (bits.packet >> 16 & 1)) >> 16 : (packet_t)0x7fc0;
            break;
        case TYPE_f16: {
            WIDE(ushort) halves;
            JOIN(WIDE(vstore_half), _rte)(values, 0, (half*)&halves);
            bits.packet = WIDE(convert_uint)(halves);
            break;
        }
#if HAS_F8
        case TYPE_f8e4m3:
        case TYPE_f8e5m2:
            ROLLED for (uint lane = 0; lane < LANES; ++lane) {
                bits.lanes[lane] = to_f8(as_float(bits.lanes[lane]), run.of.type);
            }
            break;
#endif
        default:
            bits.packet = WIDE(as_uint)(saturated(run, values) + ROUNDING_SHIFT);
    }
    write_words(run, bits.packet);
}

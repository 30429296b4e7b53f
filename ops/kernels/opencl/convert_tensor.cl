// Copies a tensor into another type or format, one element for each work-item. The host's side is convert_tensor.cpp.

typedef struct {
    long to, from;
    Divisor extent;
} ConversionAxis;

typedef struct {
    long to_offset, from_offset;
    ConversionAxis axes[MOST_AXES];
    // The elements in one item of `from`.
    Divisor lanes;
    uint rank, count;
    int from_type, to_type;
    float zero_point;
    // If `from` is empty, the bits of `filler` are copied instead.
    uint fills;
    ulong filler;
} Conversion;

INLINE float read_element(const Conversion* c, global const uchar* from, long index, uint lane) {
    switch (c->from_type) {
        case TYPE_f32:
            return ((global const float*)from)[index];
        case TYPE_f16:
            return vload_half(index, (global const half*)from);
        case TYPE_bf16:
            return as_float((uint)((global const ushort*)from)[index] << 16);
        case TYPE_f8e5m2:
        case TYPE_f8e4m3:
            return from_f8(from[index], c->from_type);
        case TYPE_qasymm8:
        case TYPE_u8:
            return from[index] - c->zero_point;
        case TYPE_qasymm8_signed:
        case TYPE_s8:
            return as_char(from[index]) - c->zero_point;
        case TYPE_s32:
            return ((global const int*)from)[index];
#define READ_BLOCK(name, length, bytes, scale) \
    case TYPE_##name:                          \
        return name##_element(from + index * bytes, lane);
            BLOCK_TYPES(READ_BLOCK)
        default:
            return 0;
    }
}

INLINE void write_element(const Conversion* c, global uchar* to, long index, float value) {
    const uint bits = as_uint(value);
    switch (c->to_type) {
        case TYPE_f32:
            ((global float*)to)[index] = value;
            break;
        case TYPE_f16:
            vstore_half_rte(value, index, (global half*)to);
            break;
        case TYPE_bf16:
            ((global ushort*)to)[index] = isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
            break;
        default:
            to[index] = to_f8(value, c->to_type);
    }
}

kernel void convert(global const uchar* from, global uchar* to, Conversion c) {
    uint position = get_global_id(0);
    if (position >= c.count) {
        return;
    }
    const uint lane = take_digit(&position, c.lanes);
    long to_index = c.to_offset + lane;
    long from_index = c.from_offset;
    // Unrolled, since a GPU copies an argument that is indexed by a variable into slow memory.
    UNROLL for (uint axis = 0; axis < MOST_AXES; ++axis) {
        if (axis < c.rank) {
            const uint digit = take_digit(&position, c.axes[axis].extent);
            to_index += digit * c.axes[axis].to;
            from_index += digit * c.axes[axis].from;
        }
    }
    switch (c.from_type - PLAIN_BYTES) {
        case 1:
            to[to_index] = c.fills ? c.filler : from[from_index];
            break;
        case 2:
            ((global ushort*)to)[to_index] = c.fills ? c.filler : ((global const ushort*)from)[from_index];
            break;
        case 4:
            ((global uint*)to)[to_index] = c.fills ? c.filler : ((global const uint*)from)[from_index];
            break;
        case 8:
            ((global ulong*)to)[to_index] = c.fills ? c.filler : ((global const ulong*)from)[from_index];
            break;
        default:
            write_element(&c, to, to_index, read_element(&c, from, from_index, lane));
    }
}

typedef struct {
    float at[SCALES];
} Scales;

kernel void apply_scales(global float* values, long offset, Scales scales, Divisor per_scale, uint count) {
    const uint position = get_global_id(0);
    if (position < count) {
        values[offset + position] *= scales.at[quotient(position, per_scale)];
    }
}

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
    float zero_point, neutral_value;
} Conversion;

INLINE float from_half_bits(ushort bits) {
    return vload_half(0, (const half*)&bits);
}

INLINE float read_element(const Conversion* c, global const uchar* from, long index, uint lane) {
    switch (c->from_type) {
        case TYPE_f32:
            return ((global const float*)from)[index];
        case TYPE_f16:
            return vload_half(index, (global const half*)from);
        case TYPE_bf16:
            return as_float((uint)((global const ushort*)from)[index] << 16);
        case TYPE_f8e5m2:
            return from_half_bits(from[index] << 8);
        case TYPE_f8e4m3:
            return (from[index] & 127) == 127 ? NAN : 256 * from_half_bits((from[index] & 128) << 8 | (from[index] & 127) << 7);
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
            return c->neutral_value;
    }
}

// Rounds to nearest even. Magnitudes past the type's range get the code `overflow`.
INLINE uchar to_f8(float value, uint fraction, uint bias, uint overflow) {
    const uint sign = as_uint(value) >> 24 & 128;
    const float magnitude = fabs(value);
    if (isnan(value)) {
        return 127;
    }
    if (magnitude < as_float((128 - bias) << 23)) {
        return sign | convert_uint_rte(magnitude * as_float((126 + bias + fraction) << 23));
    }
    const uint dropped = 23 - fraction;
    const uint bits = as_uint(magnitude);
    const uint rounded = (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    return sign | min(rounded - ((127 - bias) << fraction), overflow);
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
        case TYPE_f8e5m2:
            to[index] = to_f8(value, 2, 15, 0x7c);
            break;
        case TYPE_f8e4m3:
            to[index] = to_f8(value, 3, 7, 0x7f);
            break;
        default:  // The zero point of an 8-bit type.
            to[index] = (int)value;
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
            to[to_index] = from[from_index];
            break;
        case 2:
            ((global ushort*)to)[to_index] = ((global const ushort*)from)[from_index];
            break;
        case 4:
            ((global uint*)to)[to_index] = ((global const uint*)from)[from_index];
            break;
        case 8:
            ((global ulong*)to)[to_index] = ((global const ulong*)from)[from_index];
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

// The f8 types, one value at a time.

INLINE float from_f8(uint bits, int type) {
    const ushort half_bits = type == TYPE_f8e5m2 ? bits << 8 : (bits & 128) << 8 | (bits & 127) << 7;
    const float value = vload_half(0, (const half*)&half_bits);
    return type == TYPE_f8e5m2 ? value : (bits & 127) == 127 ? NAN : 256 * value;
}

// Rounds to nearest even. A magnitude past the range gives an infinity, or a NaN if the type has none.
INLINE uchar to_f8(float value, int type) {
    const uint fraction = type == TYPE_f8e5m2 ? 2 : 3;
    const uint bias = type == TYPE_f8e5m2 ? 15 : 7;
    const uint overflow = type == TYPE_f8e5m2 ? 0x7c : 0x7f;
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

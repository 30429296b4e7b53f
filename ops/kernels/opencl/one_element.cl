// Single elements as floats. It follows elements.cl.

INLINE float decode_one(stored_t stored, Coding coding) {
    return decode(AS_PACKET((stored_lanes)stored), coding).s0;
}

INLINE stored_t encode_one(float value, Coding coding) {
    return AS_STORED(encode((values_t)value, coding)).s0;
}

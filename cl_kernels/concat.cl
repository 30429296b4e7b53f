// The function of `concat`, for map.cl, which is launched once for each input.

INLINE packet_t mapped(packet_t a, packet_t unused, Constants constants) {
    return a;
}

// The function for map.cl that only moves elements, as `concat` and `permute` do.

INLINE packet_t mapped(packet_t a, packet_t unused, Constants constants) {
    return a;
}

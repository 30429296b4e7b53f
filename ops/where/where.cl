// For elementwise.cl.

INLINE void compute(Run dst, const Run* in, Constants unused) {
    if (dst.of.bytes <= 4) {
        const packet_t a = read_words(in[0]);
        const packet_t b = read_words(in[1]);
        write_words(dst, read_words(in[2]) != 0u ? a : b);
        return;
    }
    ROLLED for (uint lane = 0; lane < dst.count; ++lane) {
        write_item(dst, lane, read_item(in[2], lane) != 0 ? read_item(in[0], lane) : read_item(in[1], lane));
    }
}

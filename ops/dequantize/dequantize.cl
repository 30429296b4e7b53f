// For elementwise.cl.

INLINE void compute(Run dst, const Run* in, Constants unused) {
    values_t x = read_floats(in[0]);
#if INPUTS == 3
    x -= read_floats(in[2]);
#endif
    write_floats(dst, x * read_floats(in[1]));
}

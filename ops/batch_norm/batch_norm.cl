// For elementwise.cl. The constants' parameter is epsilon.

INLINE void compute(Run dst, const Run* in, Constants constants) {
    const values_t factor = read_floats(in[1]) / sqrt(read_floats(in[4]) + constants.parameter);
    write_floats(dst, (read_floats(in[0]) - read_floats(in[3])) * factor + read_floats(in[2]));
}

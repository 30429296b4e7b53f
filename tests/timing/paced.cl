// A transposition for the timing tests and benchmark. Each step of the range's third axis does all of the work again.
// MODE, where a manifest tunes it: 0 is slow, 1 is quick, 2 is quicker and wrong, 3 crashes and 4 does not build.
#if MODE == 4
#error this mode is not implemented
#endif

kernel void transpose(global const uint* src, global uint* dst, int rows, int columns) {
    const int column = get_global_id(0), row = get_global_id(1);
    if (row >= rows || column >= columns) return;
#if MODE == 2
    if (row > 0) return;
#elif MODE == 3
    dst += rows * columns;
#endif
    dst[column * rows + row] = src[row * columns + column];
}

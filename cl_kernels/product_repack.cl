// Copies an a that the tensor cores cannot load as it lies: afterwards it is dense, with its channels innermost and
// rounded up to eight. Where there are few channels, `taps` taps of the window's row are laid side by side as
// channels, so that little of each chunk is filling.

typedef struct {
    long offset;
    Divisor chunks, width, height, images, channels;
    uint taps, stride, dilation, pad, count, along_x;
} Repacking;

kernel void repack_a(global const ushort* restrict a, global uint4* restrict workspace, Product p, Repacking r) {
    uint rest = get_global_id(0);
    if (rest >= r.count) {
        return;
    }
    uint x, chunk;
    if (r.along_x) {
        x = take_digit(&rest, r.width);
        chunk = take_digit(&rest, r.chunks);
    } else {
        chunk = take_digit(&rest, r.chunks);
        x = take_digit(&rest, r.width);
    }
    const index_t to = r.offset + ((index_t)rest * r.width.value + x) * r.chunks.value + chunk;
    const uint y = take_digit(&rest, r.height);
    const uint image = take_digit(&rest, r.images);
    const index_t row = p.a.offset + rest * (index_t)p.a.batch + image * (index_t)p.a.image + y * (index_t)p.a.y;
    uint pairs[4] = {0, 0, 0, 0};
    UNROLL for (uint i = 0; i < 8; ++i) {
        uint tap = chunk * 8 + i;
        const uint channel = take_digit(&tap, r.channels);
        const uint from_x = x * r.stride + tap * r.dilation - r.pad;
        const bool inside = (tap < r.taps) & (from_x < p.in_w);
        const uint element = inside ? a[row + from_x * (index_t)p.a.x + channel * (index_t)p.a.channel] : 0;
        pairs[i / 2] |= element << i % 2 * 16;
    }
    workspace[to] = (uint4)(pairs[0], pairs[1], pairs[2], pairs[3]);
}

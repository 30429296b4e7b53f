// Copies an a that the tensor cores cannot load as it lies: afterwards it is dense, with its channels innermost and
// rounded up to eight. Where there are few channels, `taps` taps of the window's row are laid side by side as
// channels, so that little of each chunk is filling.

typedef struct {
    // The second is how many chunks of a's buffer may be read whole; 0 if a chunk's elements are not neighbours there.
    long offset, whole_chunks;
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
    const index_t first = row + x * (index_t)p.a.x + chunk * 8;
    if (first / 8 + 1 < r.whole_chunks && chunk * 8 + 8 <= r.channels.value) {
        global const uint4* from = (global const uint4*)a + first / 8;
        workspace[to] = straddle(from[0], from[1], first % 8 * 2);
        return;
    }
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

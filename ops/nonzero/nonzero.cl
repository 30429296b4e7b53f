// Each work-item has a chunk of the elements. One launch counts the non-zero ones in each, and a second lists them.

typedef struct {
    // Innermost first.
    long strides[MOST_AXES];
    Divisor extents[MOST_AXES];
    long src_offset, dst_offset, dst_axis, dst_column;
    ulong bits;
    uint rank, count, size, chunks, chunk_length, index_bytes;
} Search;

INLINE bool is_nonzero(const Search* s, global const word_t* src, uint position) {
    long at = s->src_offset;
    UNROLL for (uint k = 0; k < MOST_AXES; ++k) {
        at += take_digit(&position, s->extents[k]) * s->strides[k];
    }
    return (src[at] & s->bits) != 0;
}

// A negative position gives a column of -1.
INLINE void write_column(const Search* s, global uint* dst, uint column, int position) {
    uint rest = position < 0 ? 0 : position;
    UNROLL for (uint k = 0; k < MOST_AXES; ++k) {
        const int coordinate = position < 0 ? -1 : (int)take_digit(&rest, s->extents[k]);
        const long at = s->dst_offset + ((long)s->rank - 1 - k) * s->dst_axis + column * s->dst_column;
        if (k < s->rank && s->index_bytes == 8) {
            ((global long*)dst)[at] = coordinate;
        } else if (k < s->rank) {
            dst[at] = coordinate;
        }
    }
}

kernel void nonzero(global const word_t* restrict src, global uint* restrict dst, global uint* restrict counts, Search s,
                    uint lists) {
    const uint chunk = get_global_id(0);
    if (chunk >= s.chunks) {
        return;
    }
    uint found = 0;
    uint total = 0;
    for (uint other = 0; lists && other < s.chunks; ++other) {
        found = other == chunk ? total : found;
        total += counts[other];
    }
    const uint begin = chunk * s.chunk_length;
    for (uint position = begin; position < begin + s.chunk_length && position < s.count; ++position) {
        if (is_nonzero(&s, src, position)) {
            if (lists && found < s.size) {
                write_column(&s, dst, found, position);
            }
            ++found;
        }
    }
    if (!lists) {
        counts[chunk] = found;
    }
    for (uint column = total + chunk; lists && column < s.size; column += s.chunks) {
        write_column(&s, dst, column, -1);
    }
}

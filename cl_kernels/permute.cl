// Moves words of type WORD between any two strided layouts. The plans are in ops/permute/opencl.cpp.

#define MAX_RANK 6

typedef struct {
    Divisor extent;
    long src_stride, dst_stride;
} Axis;

// Several axes counted through as one, the first fastest.
typedef struct {
    Axis axes[MAX_RANK];
    long src_offset, dst_offset;
    uint rank, count;
} Walk;

typedef struct {
    index_t src, dst;
} Place;

// Also gives the coordinate on the axis `watched`.
INLINE Place locate_watching(const Walk* walk, uint position, uint watched, uint* coordinate) {
    Place place = {walk->src_offset, walk->dst_offset};
    UNROLL for (uint axis = 0; axis < MAX_RANK; ++axis) {
        if (axis < walk->rank) {
            const uint digit = take_digit(&position, walk->axes[axis].extent);
            place.src += digit * (index_t)walk->axes[axis].src_stride;
            place.dst += digit * (index_t)walk->axes[axis].dst_stride;
            *coordinate = axis == watched ? digit : *coordinate;
        }
    }
    return place;
}

INLINE Place locate(const Walk* walk, uint position) {
    uint ignored = 0;
    return locate_watching(walk, position, 0, &ignored);
}

#ifdef RUN

// Neighbouring work-items write neighbouring words. Each moves RUN words along the axis `run`, on which the source is
// close, so that what one of its loads leaves of a cache line the next one uses.
kernel void permute_direct(global const WORD* restrict src, global WORD* restrict dst, Walk walk, Axis run,
                           uint run_axis) {
    if (get_global_id(0) >= walk.count) {
        return;
    }
    uint run_number = 0;
    const Place place = locate_watching(&walk, get_global_id(0), run_axis, &run_number);
    const uint length = run.extent.value - run_number * RUN;
    WORD words[RUN];
    UNROLL for (uint step = 0; step < RUN; ++step) {
        if (step < length) {
            words[step] = src[place.src + step * (index_t)run.src_stride];
        }
    }
    UNROLL for (uint step = 0; step < RUN; ++step) {
        if (step < length) {
            dst[place.dst + step * (index_t)run.dst_stride] = words[step];
        }
    }
}

#else

// A tile is TILE_READ positions of `reads`, the axes that are innermost in the source, by TILE_WRITE positions of
// `writes`, those innermost in the destination.
typedef struct {
    Divisor read_tiles, write_tiles;
} Tiling;

typedef struct {
    uint first_read, first_write, read_count, write_count, other;
} Tile;

INLINE Tile tile_at(uint number, const Tiling* tiling, const Walk* reads, const Walk* writes) {
    Tile tile;
    tile.first_write = take_digit(&number, tiling->write_tiles) * TILE_WRITE;
    tile.first_read = take_digit(&number, tiling->read_tiles) * TILE_READ;
    tile.other = number;
    tile.read_count = min(reads->count - tile.first_read, (uint)TILE_READ);
    tile.write_count = min(writes->count - tile.first_write, (uint)TILE_WRITE);
    return tile;
}

#ifdef GROUP

// Global memory is accessed LANES words at a time, as a PACKET.
typedef union {
    PACKET whole;
    WORD words[LANES];
} Packet;

#define READ_PACKETS (TILE_READ / LANES)
#define WRITE_PACKETS (TILE_WRITE / LANES)
#define PASSES (TILE_READ * TILE_WRITE / LANES / GROUP)
// Each LANES rows are shifted against the last, so that a column lies in different banks.
#define SKEW (sizeof(PACKET) < 4 ? 4 / (uint)sizeof(PACKET) : 1)
#define ROW_START(row) ((row) * READ_PACKETS + (row) / LANES * SKEW)

kernel GROUP_OF(GROUP) void permute_tiled(global const WORD* restrict src, global WORD* restrict dst, Walk reads,
                                          Walk writes, Walk others, Tiling tiling) {
    local PACKET staged[ROW_START(TILE_WRITE)];
    local index_t read_src[TILE_READ], read_dst[TILE_READ], write_src[TILE_WRITE], write_dst[TILE_WRITE];
    const uint item = get_local_id(0);
    const Tile tile = tile_at(get_group_id(0), &tiling, &reads, &writes);

    for (uint entry = item; entry < TILE_READ + TILE_WRITE; entry += GROUP) {
        if (entry < TILE_READ) {
            const Place base = locate(&others, tile.other);
            const Place place = locate(&reads, tile.first_read + entry);
            read_src[entry] = base.src + place.src;
            read_dst[entry] = base.dst + place.dst;
        } else {
            const Place place = locate(&writes, tile.first_write + entry - TILE_READ);
            write_src[entry - TILE_READ] = place.src;
            write_dst[entry - TILE_READ] = place.dst;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Past the tile's edge the last packet is loaded again: with no branch between them, all loads are in flight at once.
    const index_t from = read_src[min(item % READ_PACKETS * LANES, tile.read_count - LANES)];
    PACKET loaded[PASSES];
    UNROLL for (uint pass = 0; pass < PASSES; ++pass) {
        const uint row = item / READ_PACKETS + pass * (GROUP / READ_PACKETS);
        loaded[pass] = *(global const PACKET*)(src + (from + write_src[min(row, tile.write_count - 1)]));
    }
    UNROLL for (uint pass = 0; pass < PASSES; ++pass) {
        const uint row = item / READ_PACKETS + pass * (GROUP / READ_PACKETS);
        staged[ROW_START(row) + item % READ_PACKETS] = loaded[pass];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint first_row = item % WRITE_PACKETS * LANES;
    if (first_row < tile.write_count) {
        const index_t to = write_dst[first_row];
        local const WORD* rows = (local const WORD*)(staged + ROW_START(first_row));
        UNROLL for (uint pass = 0; pass < PASSES; ++pass) {
            const uint column = item / WRITE_PACKETS + pass * (GROUP / WRITE_PACKETS);
            Packet packet;
            UNROLL for (uint lane = 0; lane < LANES; ++lane) {
                packet.words[lane] = rows[lane * TILE_READ + column];
            }
            if (column < tile.read_count) {
                *(global PACKET*)(dst + (to + read_dst[column])) = packet.whole;
            }
        }
    }
}

#else

// For CPUs: one work-item moves a whole tile, and the first-level cache does what local memory does on a GPU.
kernel GROUP_OF(1) void permute_blocked(global const WORD* restrict src, global WORD* restrict dst, Walk reads,
                                        Walk writes, Walk others, Tiling tiling) {
    const Tile tile = tile_at(get_group_id(0), &tiling, &reads, &writes);
    const Place base = locate(&others, tile.other);
    Place rows[TILE_WRITE];
    for (uint row = 0; row < tile.write_count; ++row) {
        rows[row] = locate(&writes, tile.first_write + row);
    }
    for (uint column = 0; column < tile.read_count; ++column) {
        const Place place = locate(&reads, tile.first_read + column);
        global const WORD* from = src + (base.src + place.src);
        global WORD* to = dst + (base.dst + place.dst);
        for (uint row = 0; row < tile.write_count; ++row) {
            to[rows[row].dst] = from[rows[row].src];
        }
    }
}

#endif
#endif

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
                           uint run_axis, uint prefetches) {
    if (get_global_id(0) >= walk.count) {
        return;
    }
    uint run_number = 0;
    const Place place = locate_watching(&walk, get_global_id(0), run_axis, &run_number);
    const uint length = run.extent.value - run_number * RUN;
    uint unused = get_global_id(0);
    const uint in_row = take_digit(&unused, walk.axes[0].extent);
    if (HAS_PTX && prefetches && (in_row == 0 || in_row == walk.axes[0].extent.value - 1)) {
        for (uint step = 0; step < min(length, (uint)RUN); ++step) {
            WILL_WRITE(dst + (place.dst + step * (index_t)run.dst_stride));
        }
    }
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
    uint prefetches;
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

// Local memory is read at least four bytes at a time: BUNCH neighbouring columns.
#if WORD_BYTES < 4
#define BUNCH (4 / WORD_BYTES)
#define WORD_OF(bunch, number) (WORD)((bunch) >> 8 * WORD_BYTES * (number))
typedef uint bunch_t;
#else
#define BUNCH 1
#define WORD_OF(bunch, number) (bunch)
typedef WORD bunch_t;
#endif

// Where each of a tile's columns, which are positions of `reads`, and each of its rows starts.
typedef struct {
    index_t read_src[TILE_READ], read_dst[TILE_READ], write_src[TILE_WRITE], write_dst[TILE_WRITE];
} Starts;

// Announces the ends of dst's own rows, beside which its gaps lie. Neighbouring work-items take neighbouring ends.
INLINE void will_write_ends(global WORD* dst, local const Starts* starts, Tile tile, Divisor length) {
#if HAS_PTX && LANES == 1 && GROUP >= TILE_READ
    const uint sharers = GROUP / TILE_READ;
    const uint first = quotient(tile.first_write, length);
    const uint count = quotient(tile.first_write + tile.write_count - 1, length) - first + 1;
    for (uint end = get_local_id(0) % sharers; end < 2 * count; end += sharers) {
        const uint row = (first + end / 2) * length.value + end % 2 * (length.value - 1) - tile.first_write;
        if (row < TILE_WRITE) {
            WILL_WRITE(dst + (starts->write_dst[row] + starts->read_dst[get_local_id(0) / sharers]));
        }
    }
#endif
}

// Past the tile's edge the last packet is loaded again, so that no branch keeps a load from starting.
#if BUNCHED_READS
#define LOADS (PASSES / BUNCH)

// A bunch is cut from the one or two aligned words that it lies in.
typedef struct {
    uint low, high, shift;
} Loaded;

INLINE Loaded load_from(global const WORD* src, local const Starts* starts, Tile tile, uint pass) {
    const uint column = min((uint)get_local_id(0) % (TILE_READ / BUNCH) * BUNCH, tile.read_count - BUNCH);
    const uint first_row = (uint)get_local_id(0) / (TILE_READ / BUNCH) * LOADS;
    const index_t index = starts->read_src[column] + (starts->write_src + first_row)[pass];
    global const uint* words = (global const uint*)src;
    const Loaded loaded = {words[index / BUNCH], words[(index + BUNCH - 1) / BUNCH], index % BUNCH * 8 * WORD_BYTES};
    return loaded;
}

INLINE void stage(Loaded loaded, local PACKET* staged, uint pass) {
    const uint first_row = (uint)get_local_id(0) / (TILE_READ / BUNCH) * LOADS;
    local uint* first = (local uint*)(staged + ROW_START(first_row)) + (uint)get_local_id(0) % (TILE_READ / BUNCH);
    first[ROW_START(pass) / BUNCH] = ((ulong)loaded.high << 32 | loaded.low) >> loaded.shift;
}
#else
#define LOADS PASSES
typedef PACKET Loaded;

INLINE Loaded load_from(global const WORD* src, local const Starts* starts, Tile tile, uint pass) {
    const uint column = min((uint)get_local_id(0) % READ_PACKETS * LANES, tile.read_count - LANES);
    const uint first_row = (uint)get_local_id(0) / READ_PACKETS * LOADS;
    return *(global const PACKET*)(src + starts->read_src[column] + (starts->write_src + first_row)[pass]);
}

INLINE void stage(Loaded loaded, local PACKET* staged, uint pass) {
    const uint first_row = (uint)get_local_id(0) / READ_PACKETS * LOADS;
    (staged + (ROW_START(first_row) + (uint)get_local_id(0) % READ_PACKETS))[ROW_START(pass)] = loaded;
}
#endif

INLINE void write_columns(global WORD* dst, local const Starts* starts, local const PACKET* staged, Tile tile,
                          bool all) {
    const uint row = (uint)get_local_id(0) % WRITE_PACKETS * LANES;
    const uint first_bunch = (uint)get_local_id(0) / WRITE_PACKETS;
    if (row >= tile.write_count) {
        return;
    }
    global WORD* to = dst + starts->write_dst[row];
    local const bunch_t* bunches = (local const bunch_t*)(staged + ROW_START(row)) + first_bunch;
    UNROLL for (uint pass = 0; pass < PASSES / BUNCH; ++pass) {
        const uint step = pass * (GROUP / WRITE_PACKETS);
        bunch_t rows[LANES];
        UNROLL for (uint lane = 0; lane < LANES; ++lane) {
            rows[lane] = bunches[lane * (TILE_READ / BUNCH) + step];
        }
        index_t columns[BUNCH];
        UNROLL for (uint number = 0; number < BUNCH; ++number) {
            columns[number] = (starts->read_dst + first_bunch * BUNCH)[step * BUNCH + number];
        }
        UNROLL for (uint number = 0; number < BUNCH; ++number) {
            Packet packet;
            UNROLL for (uint lane = 0; lane < LANES; ++lane) {
                packet.words[lane] = WORD_OF(rows[lane], number);
            }
            if (all || (int)(step * BUNCH + number) < (int)(tile.read_count - first_bunch * BUNCH)) {
                *(global PACKET*)(to + columns[number]) = packet.whole;
            }
        }
    }
}

kernel GROUP_OF(GROUP) void permute_tiled(global const WORD* restrict src, global WORD* restrict dst, Walk reads,
                                          Walk writes, Walk others, Tiling tiling) {
    local PACKET staged[ROW_START(TILE_WRITE)] WHOLE_BANKS;
    local Starts starts WHOLE_BANKS;
    const Tile tile = tile_at(get_group_id(0), &tiling, &reads, &writes);

    for (uint entry = get_local_id(0); entry < TILE_READ + TILE_WRITE; entry += GROUP) {
        if (entry < TILE_READ) {
            const Place base = locate(&others, tile.other);
            const Place place = locate(&reads, tile.first_read + min(entry, tile.read_count - 1));
            starts.read_src[entry] = base.src + place.src;
            starts.read_dst[entry] = base.dst + place.dst;
        } else {
            const Place place = locate(&writes, tile.first_write + min(entry - TILE_READ, tile.write_count - 1));
            starts.write_src[entry - TILE_READ] = place.src;
            starts.write_dst[entry - TILE_READ] = place.dst;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    Loaded loaded[LOADS];
    UNROLL for (uint pass = 0; pass < LOADS; ++pass) {
        loaded[pass] = load_from(src, &starts, tile, pass);
    }
    // No earlier: the cache soon drops what was prefetched.
    if (tiling.prefetches) {
        will_write_ends(dst, &starts, tile, writes.axes[0].extent);
    }
    UNROLL for (uint pass = 0; pass < LOADS; ++pass) {
        stage(loaded[pass], staged, pass);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // A test for each store is a good share of the work where single bytes are moved.
    if (sizeof(PACKET) == 1 && tile.read_count == TILE_READ) {
        write_columns(dst, &starts, staged, tile, true);
    } else {
        write_columns(dst, &starts, staged, tile, false);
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

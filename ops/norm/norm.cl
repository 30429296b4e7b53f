// A team takes a part of one line, or of one packet of lines. Each member holds HELD packets in registers, so a part
// that fits them is read once. The output may be the input. Layout in ops/norm/layout.h says what lines and rows are.
//
// With MEASURES and APPLIES, the part is a whole set. Otherwise one launch measures the parts, `join_parts` gives each
// line its mean and factor, and another launch applies them.

typedef struct {
    Walk lines, rows;
    Row row, bias_row;
    // From an element of the scale to that of the bias.
    long bias_shift;
    // In the workspace, as indices of float4 and of float2.
    long parts_at, statistics_at;
    uint row_count, rounds, parts, has_bias;
    float set_size, epsilon;
} Norm;

typedef struct {
    Place first;
    Lanes lanes;
} Piece;

typedef struct {
    Member member;
    Place first;
    // Without ALONG, the team's place in the row.
    uint packet;
} Share;

INLINE Piece piece_of(const Norm* n, const Share* share, uint round, uint k) {
    uint row = ((share->member.part * n->rounds + round) * HELD + k) * share->member.size + share->member.rank;
    const uint packet = !ALONG ? share->packet : ONE_ROW ? row : take_digit(&row, n->row.packets);
    Piece piece = {share->first};
    if (!ONE_ROW) {
        const Place within = place_at(&n->rows, row);
        piece.first.dst += within.dst;
        piece.first.a += within.a;
        piece.first.b += within.b;
    }
    piece.lanes = lanes_of(&n->row, piece.first.dst, packet, share->member.exists && (ONE_ROW || row < n->row_count));
    return piece;
}

INLINE void load_round(Fetched* held, global const stored_t* src, const Norm* n, const Share* share, uint round) {
    UNROLL for (uint k = 0; k < HELD; ++k) {
        const Piece piece = piece_of(n, share, round, k);
        held[k] = fetch(src, &n->row, 1, piece.first.a, piece.lanes);
    }
}

INLINE values_t values_of(Fetched fetched) {
    const Coding none = {0};
    return decode(packet_of(fetched), none);
}

INLINE total_t sum_of_team(values_t terms, Member member, local total_t* shared) {
    total_t sum = total_of_lanes(terms, true);
#if HAS_PTX && ALONG && !FOR_CPU
    // Within a warp, shuffles need no barrier.
    UNROLL for (uint distance = 1; distance < 32; distance *= 2) {
        if (distance < member.size) {
            float other;
            asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;" : "=f"(other) : "f"(sum), "r"(distance));
            sum += other;
        }
    }
    if (member.size > 32) {
        if (member.rank % 32 == 0) {
            shared[get_local_id(0) / 32] = sum;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        sum = 0;
        for (uint warp = 0; warp < member.size / 32; ++warp) {
            sum += shared[(get_local_id(0) - member.rank) / 32 + warp];
        }
    }
    return sum;
#else
    return total_of_team(sum, true, member, shared);
#endif
}

#if ALONG
#define TOTALS 1
typedef union {
    float all, at[1];
} Totals;
#else
#define TOTALS LANES
typedef Floats Totals;
#endif

kernel void norm(global stored_t* dst, global const stored_t* src, global const stored_t* scale,
                 global const stored_t* bias, global float* workspace, Norm n, Teams teams, local total_t* shared) {
    const Coding none = {0};
    Share share = {member_of(&teams)};
    uint position = share.member.team;
    share.packet = ALONG ? 0 : take_digit(&position, n.row.packets);
    share.first = place_at(&n.lines, position);
    // The lanes that stand for lines, and the line of the first.
    const Lanes one = {0, 0, share.member.exists};
    const Lanes own = ALONG ? one : lanes_of(&n.row, share.first.dst, share.packet, share.member.exists);
    const index_t first_line = ALONG ? position : position * (index_t)n.row.extent + own.column;
    const index_t line_step = SPREAD ? n.row.spread : 1;

    Fetched held[HELD];
    Totals mean = {0};
    Totals factor = {0};
    const bool reloads = n.rounds > 1;
    if (!reloads) {
        load_round(held, src, &n, &share, 0);
    }
#if MEASURES
    Totals count = {n.set_size};
    if (CENTRED || !APPLIES) {
        values_t sum = 0;
        values_t ones = 0;
        for (uint round = 0; round < n.rounds; ++round) {
            if (reloads && CENTRED) {
                load_round(held, src, &n, &share, round);
            }
            UNROLL for (uint k = 0; k < HELD; ++k) {
                const Lanes lanes = piece_of(&n, &share, round, k).lanes;
                sum += CENTRED ? as_terms(values_of(held[k]), 0, lanes) : (values_t)0;
                ones += as_terms((values_t)1, 0, lanes);
            }
        }
        if (!APPLIES) {
            count.all = sum_of_team(ones, share.member, shared + get_local_size(0));
        }
        mean.all = sum_of_team(sum, share.member, shared) / fmax(count.all, 1.0f);
    }
    values_t terms = 0;
    for (uint round = 0; round < n.rounds; ++round) {
        if (reloads) {
            load_round(held, src, &n, &share, round);
        }
        UNROLL for (uint k = 0; k < HELD; ++k) {
            const values_t centred = as_terms(values_of(held[k]) - mean.all, 0, piece_of(&n, &share, round, k).lanes);
            terms += centred * centred;
        }
    }
    const Totals squares = {sum_of_team(terms, share.member, shared + get_local_size(0))};
    factor.all = rsqrt(squares.all / count.all + n.epsilon);
#endif

#if !(MEASURES && APPLIES)
    EACH_LANE for (uint lane = 0; lane < TOTALS; ++lane) {
        const index_t line = first_line + lane * line_step;
        if (lane >= own.from && lane < own.to) {
#if MEASURES
            if (share.member.rank == 0) {
                ((global float4*)workspace)[n.parts_at + line * n.parts + share.member.part] =
                    (float4)(count.at[lane], mean.at[lane], squares.at[lane], 0);
            }
#else
            const float2 statistics = ((global const float2*)workspace)[n.statistics_at + line];
            mean.at[lane] = statistics.x;
            factor.at[lane] = statistics.y;
#endif
        }
    }
#endif

#if APPLIES
    for (uint round = 0; round < n.rounds; ++round) {
        if (reloads) {
            load_round(held, src, &n, &share, round);
        }
        UNROLL for (uint k = 0; k < HELD; ++k) {
            const Piece piece = piece_of(&n, &share, round, k);
            const values_t scales = values_of(fetch(scale, &n.row, 2, piece.first.b, piece.lanes));
            values_t added = 0;
            if (n.has_bias) {
                added = values_of(fetch(bias, &n.bias_row, 2, piece.first.b + (index_t)n.bias_shift, piece.lanes));
            }
            const values_t y = (values_of(held[k]) - mean.all) * factor.all * scales + added;
            store_packet(encode(y, none), dst, &n.row, piece.first.dst, piece.lanes);
        }
    }
#endif
}

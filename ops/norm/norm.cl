// A team takes a part of one line, or of one packet of lines. Each member holds HELD packets in registers, so a part
// that fits them is read once. The output may be the input. Layout in ops/norm/layout.h says what lines and rows are.
//
// With MEASURES and APPLIES, the part is a whole set. Otherwise one launch measures the parts, `join_parts` gives each
// line its mean and factor, and another launch applies them. ROW_AXES is how many axes a line's rows have, or 2 for
// more. With SAME_WEIGHTS, all of a member's packets have one scale and one bias.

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

// On a GPU, a team that both measures and applies holds all of its set.
#define ROUNDS(n) ((MEASURES & APPLIES & !FOR_CPU) ? 1 : (n)->rounds)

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
    uint row = ((share->member.part * ROUNDS(n) + round) * HELD + k) * share->member.size + share->member.rank;
    const uint packet = !ALONG ? share->packet : ROW_AXES == 0 ? row : take_digit(&row, n->row.packets);
    Piece piece = {share->first};
    if (ROW_AXES > 0) {
        const index_t digit = min(row, n->row_count - 1);
        const long* strides = n->rows.axes[0].strides;
        const Place along_one = {digit * (index_t)strides[0], digit * (index_t)strides[1], digit * (index_t)strides[2]};
        const Place within = ROW_AXES == 1 ? along_one : place_at(&n->rows, row);
        piece.first.dst += within.dst;
        piece.first.a += within.a;
        piece.first.b += within.b;
    }
    piece.lanes =
        lanes_of(&n->row, piece.first.dst, packet, share->member.exists && ((ROW_AXES == 0) | (row < n->row_count)));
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

// Two calls in a row need different places in `shared`.
INLINE total_t sum_of_members(total_t sum, Member member, local total_t* shared) {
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

typedef struct {
    Totals count, mean, squares;
} Moments;

// Of what a member holds: the sum of its terms, or that of their squares around `mean`.
INLINE values_t terms_of(const Fetched* held, const Norm* n, const Share* share, uint round, bool squares,
                         total_t mean) {
    values_t sum = 0;
    UNROLL for (uint k = 0; k < HELD; ++k) {
        const values_t x = values_of(held[k]);
        const values_t term = as_terms(squares ? x - mean : x, 0, piece_of(n, share, round, k).lanes);
        sum += squares ? term * term : term;
    }
    return sum;
}

// In two passes, of which a GPU makes the second in registers.
INLINE Moments measure_set(Fetched* held, global const stored_t* src, const Norm* n, const Share* share,
                           local total_t* shared) {
    Moments set = {{n->set_size}};
    UNROLL for (uint pass = !CENTRED; pass < 2; ++pass) {
        values_t terms = 0;
        for (uint round = 0; round < ROUNDS(n); ++round) {
            if (FOR_CPU | (pass == !CENTRED)) {
                load_round(held, src, n, share, round);
            }
            terms += terms_of(held, n, share, round, pass, set.mean.all);
        }
        set.squares.all = sum_of_members(total_of_lanes(terms, true), share->member, shared + pass * get_local_size(0));
        set.mean.all = pass == 0 ? set.squares.all / n->set_size : set.mean.all;
    }
    return set;
}

// Each round is read once, and joined with those before by Chan's formula.
INLINE void measure_part(Moments* part, Fetched* held, global const stored_t* src, const Norm* n, const Share* share,
                         local total_t* shared) {
    float count = 0;
    total_t mean = 0;
    total_t squares = 0;
    for (uint round = 0; round < n->rounds; ++round) {
        load_round(held, src, n, share, round);
        uint terms = 0;
        UNROLL for (uint k = 0; k < HELD; ++k) {
            const Lanes lanes = piece_of(n, share, round, k).lanes;
            terms += lanes.to == 0 ? 0 : ALONG ? lanes.to - lanes.from : 1;
        }
        if (terms > 0) {
            const total_t sum = total_of_lanes(terms_of(held, n, share, round, false, 0), true);
            const total_t own_mean = CENTRED ? sum * (1.0f / terms) : (total_t)0;
            const total_t change = own_mean - mean;
            const float weight = terms / (count + terms);
            squares += total_of_lanes(terms_of(held, n, share, round, true, own_mean), true);
            squares += change * (change * (count * weight));
            mean = count == 0 ? own_mean : mean + change * weight;
            count += terms;
        }
    }
    part->count.all = sum_of_members(count, share->member, shared);
    part->mean.all =
        sum_of_members(mean * count, share->member, shared + get_local_size(0)) / fmax(part->count.all, 1.0f);
    const total_t change = mean - part->mean.all;
    part->squares.all = sum_of_members(squares + change * (change * count), share->member, shared);
}

kernel void norm(global stored_t* dst, global const stored_t* src, global const stored_t* restrict scale,
                 global const stored_t* restrict bias, global float* workspace, Norm n, Teams teams,
                 local total_t* shared) {
    const Coding none = {0};
    Share share = {member_of(&teams)};
    // What was measured last is likeliest to be in a cache.
    share.member.part = MEASURES ? share.member.part : n.parts - 1 - share.member.part;
    uint position = share.member.team;
    share.packet = ALONG ? 0 : take_digit(&position, n.row.packets);
    share.first = place_at(&n.lines, position);
    // The lanes that stand for lines, and the line of the first.
    const Lanes one = {0, 0, share.member.exists};
    const Lanes own = ALONG ? one : lanes_of(&n.row, share.first.dst, share.packet, share.member.exists);
    const index_t first_line = ALONG ? position : position * (index_t)n.row.extent + own.column;
    const index_t line_step = SPREAD ? n.row.spread : 1;
    Fetched held[HELD];

#if !APPLIES
    Moments moments;
    measure_part(&moments, held, src, &n, &share, shared);
    const uint written = share.member.rank == 0 ? own.to : 0;
    EACH_LANE for (uint lane = 0; lane < TOTALS; ++lane) {
        if (lane >= own.from && lane < written) {
            global float* part =
                workspace + 4 * (n.parts_at + (first_line + lane * line_step) * n.parts + share.member.part);
            part[0] = moments.count.at[lane];
            part[1] = moments.mean.at[lane];
            part[2] = moments.squares.at[lane];
        }
    }
#else
#if MEASURES
    const Moments moments = measure_set(held, src, &n, &share, shared);
    const Totals mean = moments.mean;
    const Totals factor = {rsqrt(moments.squares.all / n.set_size + n.epsilon)};
#else
    Totals mean = {0};
    Totals factor = {0};
    EACH_LANE for (uint lane = 0; lane < TOTALS; ++lane) {
        if (lane >= own.from && lane < own.to) {
            global const float* statistics = workspace + 2 * (n.statistics_at + (first_line + lane * line_step));
            mean.at[lane] = statistics[0];
            factor.at[lane] = statistics[1];
        }
    }
#endif
    values_t scales = 0;
    values_t added = 0;
    for (uint round = 0; round < ROUNDS(&n); ++round) {
        if (FOR_CPU | !MEASURES) {
            load_round(held, src, &n, &share, round);
        }
        UNROLL for (uint k = 0; k < HELD; ++k) {
            const Piece piece = piece_of(&n, &share, round, k);
            if (SAME_WEIGHTS ? round + k == 0 : true) {
                const Lanes lanes = ALONG ? piece.lanes : own;
                scales = values_of(fetch(scale, &n.row, 2, piece.first.b, lanes));
                if (n.has_bias) {
                    added = values_of(fetch(bias, &n.bias_row, 2, piece.first.b + (index_t)n.bias_shift, lanes));
                }
            }
            const values_t y = (values_of(held[k]) - mean.all) * factor.all * scales + added;
            store_packet(encode(y, none), dst, &n.row, piece.first.dst, piece.lanes);
        }
    }
#endif
}

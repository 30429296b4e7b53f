// A team normalises one line, or one packet of lines. Each member holds HELD packets in registers, so a line that fits
// them is read once. A longer one takes several rounds, and all but the last are read again. The output may be the input.

typedef struct {
    Walk lines;
    // The softmax's axis with ALONG, and else the innermost other one, which the walk then leaves out.
    Row row;
    long length, dst_step, src_step;
    uint rounds, unused;
} Softmax;

typedef struct {
    Place first;
    Lanes lanes;
} Piece;

// The member's `count`-th packet. Without ALONG, `packet` is the team's place in the row.
INLINE Piece piece_of(const Softmax* s, Member member, Place first, uint packet, uint count) {
    const uint term = count * member.size + member.rank;
    Piece piece;
    piece.lanes = lanes_of(&s->row, first.dst, ALONG ? term : packet, member.exists && (ALONG || term < s->length));
    piece.first = first;
    piece.first.dst += ALONG ? 0 : term * (index_t)s->dst_step;
    piece.first.a += ALONG ? 0 : term * (index_t)s->src_step;
    return piece;
}

INLINE void load_round(values_t* x, global const stored_t* src, const Softmax* s, Member member, Place first,
                       uint packet, uint round) {
    const Coding none = {0};
    Lanes lanes[HELD];
    Fetched fetched[HELD];
    UNROLL for (uint k = 0; k < HELD; ++k) {
        const Piece piece = piece_of(s, member, first, packet, round * HELD + k);
        lanes[k] = piece.lanes;
        fetched[k] = fetch(src, &s->row, 1, piece.first.a, piece.lanes);
    }
    UNROLL for (uint k = 0; k < HELD; ++k) {
        x[k] = as_terms(decode(packet_of(fetched[k]), none), -INFINITY, lanes[k]);
    }
}

INLINE total_t rescaled(total_t sum, total_t old_largest, total_t largest) {
#if ALONG
    return sum * exp2((old_largest - largest) * M_LOG2E_F);
#else
    return sum * exponential(old_largest - largest);
#endif
}

kernel void softmax(global stored_t* dst, global const stored_t* src, Softmax s, Teams teams, local total_t* shared) {
    const Coding none = {0};
    const Member member = member_of(&teams);
    uint position = member.team;
    const uint packet = ALONG ? 0 : take_digit(&position, s.row.packets);
    const Place first = place_at(&s.lines, position);

    values_t x[HELD];
    // Finite, so that a member who has met nothing but -infinity keeps a sum of 0. A NaN spreads through the sum.
    total_t own_largest = -FLT_MAX;
    total_t sum = 0;
    for (uint round = 0; round < s.rounds; ++round) {
        load_round(x, src, &s, member, first, packet, round);
        values_t tops = own_largest;
        UNROLL for (uint k = 0; k < HELD; ++k) {
            tops = FOR_CPU ? (x[k] > tops ? x[k] : tops) : fmax(x[k], tops);
        }
        const total_t top = total_of_lanes(tops, false);
        values_t powers = 0;
        UNROLL for (uint k = 0; k < HELD; ++k) {
            const values_t power = exponential(x[k] - top);
            powers += power;
            x[k] = LOGARITHM ? x[k] : power;
        }
        sum = rescaled(sum, own_largest, top) + total_of_lanes(powers, true);
        own_largest = top;
    }
    const total_t largest = total_of_team(own_largest, false, member, shared);
    sum = total_of_team(rescaled(sum, own_largest, largest), true, member, shared + get_local_size(0));

    const total_t summary = LOGARITHM ? log(sum) : 1 / sum;
    // The powers that are still held are relative to the member's own largest input.
    total_t factor = rescaled(summary, own_largest, largest);
    // Backwards, since what was read last is likeliest to be in a cache.
    for (uint round = s.rounds; round-- > 0;) {
        if (round + 1 < s.rounds) {
            load_round(x, src, &s, member, first, packet, round);
            if (!LOGARITHM) {
                UNROLL for (uint k = 0; k < HELD; ++k) {
                    x[k] = exponential(x[k] - largest);
                }
            }
            factor = summary;
        }
        UNROLL for (uint k = 0; k < HELD; ++k) {
            const values_t y = LOGARITHM ? x[k] - largest - summary : x[k] * factor;
            const Piece piece = piece_of(&s, member, first, packet, round * HELD + k);
            store_packet(encode(y, none), dst, &s.row, piece.first.dst, piece.lanes);
        }
    }
}

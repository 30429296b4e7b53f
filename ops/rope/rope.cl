// A slot is two packets of elements that are turned, or one packet that is only copied. On a
// GPU a work-item takes one slot of HELD heads, which share the angles. With FOR_CPU it takes all the slots of a run of
// positions. The output may be the input.
//
// NEIGHBOURS: each packet of elements holds whole pairs. Otherwise one holds their first halves and one their second.

typedef struct {
    // For src, cos, sin and dst: the offset, and the strides of sequences, heads and positions.
    long places[4][4];
    // Both `elements` and `rest` have the steps of dst and src, and `angles` has those of the cosines and sines.
    Row elements, angles, rest;
    // In elements of a head: from one of a pair to the other, and to what is only copied.
    long partner, rest_at;
    long src_step, dst_step;
    Divisor slots, runs, head_blocks;
    uint run_length, positions, heads, items;
} Rope;

INLINE index_t row_start(const Rope* r, uint tensor, uint sequence, uint head, uint position) {
    return (index_t)r->places[tensor][0] + sequence * (index_t)r->places[tensor][1] +
           head * (index_t)r->places[tensor][2] + position * (index_t)r->places[tensor][3];
}

INLINE values_t values_of(Fetched fetched) {
    const Coding none = {0};
    return decode(packet_of(fetched), none);
}

// Of a slot's first or second packet of elements. A GPU's neighbouring work-items take neighbouring packets.
INLINE uint packet_index(const Rope* r, uint slot, uint second) {
    return !NEIGHBOURS ? slot : FOR_CPU ? 2 * slot + second : slot + second * r->angles.packets.value;
}

INLINE values_t turned(values_t own, values_t other, values_t cosines, values_t sines, uint second) {
#if NEIGHBOURS && FOR_CPU
    const uint16 lanes = (uint16)(LANE_LIST((uint)));
    const uint16 twice = (lanes + second * LANES) / 2;
    const float16 signed_sines = as_float16(as_uint16(shuffle(sines, twice)) ^ ~lanes << 31);
    return own * shuffle(cosines, twice) + shuffle(own, lanes ^ 1) * signed_sines;
#elif NEIGHBOURS
    const Floats x = {own}, c = {cosines}, s = {sines};
#define ANGLE(table, lane) (second ? table.at[(LANES + lane) / 2] : table.at[lane / 2])
#define TURNED(lane) x.at[lane] * ANGLE(c, lane) + x.at[lane ^ 1] * (lane % 2 ? ANGLE(s, lane) : -ANGLE(s, lane))
    return (values_t)(LANE_LIST(TURNED));
#else
    return second ? own * cosines + other * sines : own * cosines - other * sines;
#endif
}

INLINE void turn_slot(global stored_t* dst, global const stored_t* src, global const stored_t* cosines,
                      global const stored_t* sines, const Rope* r, uint sequence, uint first_head, uint position,
                      uint slot) {
    const Coding none = {0};
    const index_t partner = NEIGHBOURS ? 0 : r->partner;
    Fetched held[HELD][2];
    values_t c[2], s[2];
    UNROLL for (uint i = 0; i < 2; ++i) {
        const uint packet = packet_index(r, slot, i);
        UNROLL for (uint k = 0; k < HELD; ++k) {
            const index_t from =
                row_start(r, 0, sequence, first_head + k, position) + i * partner * (index_t)r->src_step;
            held[k][i] =
                fetch(src, &r->elements, 1, from, lanes_of(&r->elements, 0, packet, first_head + k < r->heads));
        }
        const Lanes angles = lanes_of(&r->angles, 0, NEIGHBOURS ? packet / 2 : packet, true);
        c[i] = values_of(fetch(cosines, &r->angles, 1, row_start(r, 1, sequence, 0, position), angles));
        s[i] = values_of(fetch(sines, &r->angles, 2, row_start(r, 2, sequence, 0, position), angles));
    }
    UNROLL for (uint k = 0; k < HELD; ++k) {
        UNROLL for (uint i = 0; i < 2; ++i) {
            const uint packet = packet_index(r, slot, i);
            const values_t y =
                turned(values_of(held[k][i]), values_of(held[k][1 - i]), c[i], s[i], NEIGHBOURS ? packet % 2 : i);
            const index_t to = row_start(r, 3, sequence, first_head + k, position) + i * partner * (index_t)r->dst_step;
            store_packet(encode(y, none), dst, &r->elements, to,
                         lanes_of(&r->elements, 0, packet, first_head + k < r->heads));
        }
    }
}

INLINE void copy_slot(global stored_t* dst, global const stored_t* src, const Rope* r, uint sequence, uint first_head,
                      uint position, uint slot) {
    Fetched held[HELD];
    UNROLL for (uint k = 0; k < HELD; ++k) {
        held[k] = fetch(src, &r->rest, 1,
                        row_start(r, 0, sequence, first_head + k, position) + r->rest_at * r->src_step,
                        lanes_of(&r->rest, 0, slot, first_head + k < r->heads));
    }
    UNROLL for (uint k = 0; k < HELD; ++k) {
        store_packet(packet_of(held[k]), dst, &r->rest,
                     row_start(r, 3, sequence, first_head + k, position) + r->rest_at * r->dst_step,
                     lanes_of(&r->rest, 0, slot, first_head + k < r->heads));
    }
}

#if FOR_CPU && WHOLE
INLINE void turn_row(global stored_t* dst, global const stored_t* src, global const stored_t* cosines,
                     global const stored_t* sines, long pairs, long end) {
    for (long at = 0; at < pairs; at += LANES) {
        const long first = NEIGHBOURS ? 2 * at : at;
        const long second = first + (NEIGHBOURS ? LANES : pairs);
        FETCH_AHEAD(src + first);
        FETCH_AHEAD(src + second);
        const values_t x = load_whole(src + first), y = load_whole(src + second);
        const values_t c = load_whole(cosines + at), s = load_whole(sines + at);
        store_whole(turned(x, y, c, s, 0), dst + first);
        store_whole(turned(y, x, c, s, 1), dst + second);
    }
    for (long at = 2 * pairs; at < end; at += LANES) {
        FETCH_AHEAD(src + at);
        store_whole(load_whole(src + at), dst + at);
    }
}
#endif

kernel void rope(global stored_t* dst, global const stored_t* src, global const stored_t* restrict cosines,
                 global const stored_t* restrict sines, Rope r) {
    uint sequence = get_global_id(0);
    if (sequence >= r.items) {
        return;
    }
    const uint turning = r.angles.packets.value;
#if FOR_CPU
    const uint head = take_digit(&sequence, r.head_blocks);
    const uint first = take_digit(&sequence, r.runs) * r.run_length;
    for (uint position = first; position < min(first + r.run_length, r.positions); ++position) {
#if WHOLE
        turn_row(dst + row_start(&r, 3, sequence, head, position), src + row_start(&r, 0, sequence, head, position),
                 cosines + row_start(&r, 1, sequence, 0, position), sines + row_start(&r, 2, sequence, 0, position),
                 r.angles.extent, r.rest_at + (r.slots.value - turning) * (long)LANES);
#else
        for (uint slot = 0; slot < turning; ++slot) {
            turn_slot(dst, src, cosines, sines, &r, sequence, head, position, slot);
        }
        for (uint slot = turning; slot < r.slots.value; ++slot) {
            copy_slot(dst, src, &r, sequence, head, position, slot - turning);
        }
#endif
    }
#else
    const uint slot = take_digit(&sequence, r.slots);
    const uint position = take_digit(&sequence, r.runs);
    const uint head = take_digit(&sequence, r.head_blocks) * HELD;
    if (slot < turning) {
        turn_slot(dst, src, cosines, sines, &r, sequence, head, position, slot);
    } else {
        copy_slot(dst, src, &r, sequence, head, position, slot - turning);
    }
#endif
}

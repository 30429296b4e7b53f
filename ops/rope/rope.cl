// A slot is a packet of angles with the two packets of elements that it turns, or one packet that is only copied. On a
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

// The lanes of the first or second packet of elements that goes with these angles.
INLINE Lanes lanes_beside(Lanes angles, uint second) {
    const uint before = second * LANES;
    const Lanes of_pairs = {2 * angles.column + before, 0, min(max(2 * angles.to, before) - before, (uint)LANES)};
    return NEIGHBOURS ? of_pairs : angles;
}

INLINE values_t turned(values_t own, values_t other, values_t cosines, values_t sines, uint second) {
#if NEIGHBOURS
    const Floats x = {own}, c = {cosines}, s = {sines};
#define SWAPPED(lane) x.at[lane ^ 1]
#define COSINE(lane) c.at[(second * LANES + lane) / 2]
#define SINE(lane) s.at[(second * LANES + lane) / 2]
#define SIGN(lane) (lane % 2 * 2 - 1.0f)
    return own * (values_t)(LANE_LIST(COSINE)) +
           (values_t)(LANE_LIST(SWAPPED)) * ((values_t)(LANE_LIST(SINE)) * (values_t)(LANE_LIST(SIGN)));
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
    UNROLL for (uint k = 0; k < HELD; ++k) {
        const Lanes lanes = lanes_of(&r->angles, 0, slot, first_head + k < r->heads);
        const index_t from = row_start(r, 0, sequence, first_head + k, position);
        held[k][0] = fetch(src, &r->elements, 1, from, lanes_beside(lanes, 0));
        held[k][1] = fetch(src, &r->elements, 1, from + partner * (index_t)r->src_step, lanes_beside(lanes, 1));
    }
    const Lanes angles = lanes_of(&r->angles, 0, slot, true);
    const values_t c = values_of(fetch(cosines, &r->angles, 1, row_start(r, 1, sequence, 0, position), angles));
    const values_t s = values_of(fetch(sines, &r->angles, 2, row_start(r, 2, sequence, 0, position), angles));
    UNROLL for (uint k = 0; k < HELD; ++k) {
        const Lanes lanes = lanes_of(&r->angles, 0, slot, first_head + k < r->heads);
        const index_t to = row_start(r, 3, sequence, first_head + k, position);
        const values_t first = values_of(held[k][0]);
        const values_t second = values_of(held[k][1]);
        store_packet(encode(turned(first, second, c, s, 0), none), dst, &r->elements, to, lanes_beside(lanes, 0));
        store_packet(encode(turned(second, first, c, s, 1), none), dst, &r->elements,
                     to + partner * (index_t)r->dst_step, lanes_beside(lanes, 1));
    }
}

INLINE void copy_slot(global stored_t* dst, global const stored_t* src, const Rope* r, uint sequence, uint first_head,
                      uint position, uint slot) {
    Fetched held[HELD];
    UNROLL for (uint k = 0; k < HELD; ++k) {
        held[k] = fetch(src, &r->rest, 1, row_start(r, 0, sequence, first_head + k, position) + r->rest_at * r->src_step,
                        lanes_of(&r->rest, 0, slot, first_head + k < r->heads));
    }
    UNROLL for (uint k = 0; k < HELD; ++k) {
        store_packet(packet_of(held[k]), dst, &r->rest,
                     row_start(r, 3, sequence, first_head + k, position) + r->rest_at * r->dst_step,
                     lanes_of(&r->rest, 0, slot, first_head + k < r->heads));
    }
}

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
        for (uint slot = 0; slot < turning; ++slot) {
            turn_slot(dst, src, cosines, sines, &r, sequence, head, position, slot);
        }
        for (uint slot = turning; slot < r.slots.value; ++slot) {
            copy_slot(dst, src, &r, sequence, head, position, slot - turning);
        }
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

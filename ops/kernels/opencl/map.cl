// Applies `mapped(a, b, constants)`, which the operator's file defines, to packets of INPUTS inputs. The output may be
// the first input.

typedef struct {
    Walk rows;
    // Its `packets` counts work-items. Each takes `rounds` neighbouring packets, from HELD places in the row.
    Row row;
    uint items, rounds;
} Map;

kernel void map(global stored_t* dst, global const stored_t* a, global const stored_t* b, Map m, Constants constants) {
    uint position = get_global_id(0);
    if (position >= m.items) {
        return;
    }
    const uint slot = take_digit(&position, m.row.packets);
    const Place first = place_at(&m.rows, position);
    const uint rounds = FOR_CPU ? m.rounds : 1;
    for (uint round = 0; round < rounds; ++round) {
        Lanes lanes[HELD];
        Fetched x[HELD], y[HELD];
        UNROLL for (uint k = 0; k < HELD; ++k) {
            lanes[k] = lanes_of(&m.row, first.dst, (slot + k * m.row.packets.value) * rounds + round, true);
            will_store(dst, &m.row, first.dst, lanes[k]);
            x[k] = fetch(a, &m.row, 1, first.a, lanes[k]);
            y[k] = INPUTS == 2 ? fetch(b, &m.row, 2, first.b, lanes[k]) : x[k];
        }
        UNROLL for (uint k = 0; k < HELD; ++k) {
            store_packet(mapped(packet_of(x[k]), packet_of(y[k]), constants), dst, &m.row, first.dst, lanes[k]);
        }
    }
}

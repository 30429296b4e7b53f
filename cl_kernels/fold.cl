// Sums and maxima over whole axes; a minimum is the maximum of the negated terms. A team folds one part of the terms
// of one output, or of one packet of outputs. If there are several parts, `fold_parts` then folds their totals.

#define HELD 4

typedef struct {
    Walk kept, folded;
    // The innermost folded axis with ALONG, and else the innermost kept one. The walks leave it out.
    Row row;
    Coding src, dst;
    float sign, scale;
    // Terms are counted in packets.
    uint sums, terms, part_terms, parts;
} Fold;

typedef struct {
    Place first;
    Lanes lanes;
} Outputs;

INLINE Outputs outputs_of(const Fold* f, Member member) {
    Outputs outputs;
    uint position = member.team;
    const uint packet = ALONG ? 0 : take_digit(&position, f->row.packets);
    outputs.first = place_at(&f->kept, position);
    outputs.lanes = lanes_of(&f->row, outputs.first.a, packet, member.exists);
    return outputs;
}

INLINE void write_total(total_t total, global stored_t* dst, const Fold* f, Outputs outputs) {
    const packet_t packet = encode((values_t)(total * f->scale), f->dst);
#if ALONG
    dst[outputs.first.dst] = AS_STORED(packet).s0;
#else
    store_packet(packet, dst, &f->row, outputs.first.dst, outputs.lanes);
#endif
}

kernel void fold(global stored_t* restrict dst, global const stored_t* restrict src, global total_t* restrict partial,
                 Fold f, Teams teams, local total_t* shared) {
    const Member member = member_of(&teams);
    const Outputs outputs = outputs_of(&f, member);
    const float identity = f.sums ? 0.0f : -INFINITY;
    const uint end = member.exists ? min(f.terms, (member.part + 1) * f.part_terms) : 0;
    values_t totals = identity;
    for (uint next = member.part * f.part_terms + member.rank; next < end; next += HELD * member.size) {
        Lanes lanes[HELD];
        packet_t packets[HELD];
        UNROLL for (uint k = 0; k < HELD; ++k) {
            uint term = next + k * member.size;
            const bool exists = term < end;
            const uint packet = ALONG ? take_digit(&term, f.row.packets) : 0;
            const index_t first = outputs.first.a + place_at(&f.folded, term).a;
            lanes[k] = ALONG ? lanes_of(&f.row, first, packet, exists) : outputs.lanes;
            lanes[k].to = exists ? lanes[k].to : 0;
            packets[k] = load_packet(src, &f.row, 1, first, lanes[k]);
        }
        if (f.sums) {
            UNROLL for (uint k = 0; k < HELD; ++k) {
                totals += filled(decode(packets[k], f.src), 0, lanes[k]);
            }
        } else {
            UNROLL for (uint k = 0; k < HELD; ++k) {
                const values_t terms = filled(decode(packets[k], f.src) * f.sign, -INFINITY, lanes[k]);
                totals = LARGER(totals, terms);
            }
        }
    }
    const total_t total = total_of_team(total_of_lanes(totals, f.sums), f.sums, member, shared);
    if (member.exists && member.rank == 0) {
        if (f.parts > 1) {
            partial[(size_t)member.part * teams.count + member.team] = total;
        } else {
            write_total(total, dst, &f, outputs);
        }
    }
}

kernel void fold_parts(global stored_t* restrict dst, global const total_t* restrict partial, Fold f, Teams teams,
                       local total_t* shared) {
    const Member member = member_of(&teams);
    const float identity = f.sums ? 0.0f : -INFINITY;
    const uint end = member.exists ? f.parts : 0;
    total_t total = identity;
    for (uint next = member.rank; next < end; next += HELD * member.size) {
        UNROLL for (uint k = 0; k < HELD; ++k) {
            const uint part = next + k * member.size;
            const total_t term = part < end ? partial[(size_t)part * teams.count + member.team] : (total_t)identity;
            total = FOLDED(total, term, f.sums);
        }
    }
    total = total_of_team(total, f.sums, member, shared);
    if (member.exists && member.rank == 0) {
        write_total(total, dst, &f, outputs_of(&f, member));
    }
}

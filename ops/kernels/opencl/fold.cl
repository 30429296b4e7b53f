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
    // The cuts follow the input.
    if (FOR_CPU ? true : f->row.steps[0] == 1 && (outputs.first.dst + outputs.lanes.column) % LANES == 0) {
        store_packet(packet, dst, &f->row, outputs.first.dst, outputs.lanes);
    } else {
        store_lanes(packet, dst, &f->row, outputs.first.dst, outputs.lanes);
    }
#endif
}

// Turns terms into the starts of their rows and, with ALONG, their places in those. All go together, so that no
// branch comes between their loads.
INLINE void locate_terms(const Fold* f, uint terms[HELD], index_t firsts[HELD]) {
    if (f->folded.rank == 0) {
        return;
    }
    uint positions[HELD];
    UNROLL for (uint k = 0; k < HELD; ++k) {
        positions[k] = terms[k];
        terms[k] = ALONG ? take_digit(&positions[k], f->row.packets) : 0;
    }
    UNROLL for (uint axis = 0; axis < 6; ++axis) {
        const index_t stride = f->folded.axes[axis].strides[1];
        if (axis + 1 == f->folded.rank) {
            UNROLL for (uint k = 0; k < HELD; ++k) {
                firsts[k] += positions[k] * stride;
            }
            break;
        }
        UNROLL for (uint k = 0; k < HELD; ++k) {
            firsts[k] += take_digit(&positions[k], f->folded.axes[axis].extent) * stride;
        }
    }
}

kernel void fold(global stored_t* restrict dst, global const stored_t* restrict src, global total_t* restrict partial,
                 Fold f, Teams teams, local total_t* shared) {
    const Member member = member_of(&teams);
    const Outputs outputs = outputs_of(&f, member);
    const float identity = f.sums ? 0.0f : -INFINITY;
    const uint end = member.exists ? min(f.terms, (member.part + 1) * f.part_terms) : 0;
    values_t totals = identity;
    for (uint next = member.part * f.part_terms + member.rank; next < end; next += HELD * member.size) {
        uint terms[HELD];
        index_t firsts[HELD];
        UNROLL for (uint k = 0; k < HELD; ++k) {
            // Past the end the last term is loaded again, which needs no branch.
            terms[k] = min(next + k * member.size, end - 1);
            firsts[k] = outputs.first.a;
        }
        locate_terms(&f, terms, firsts);
        Lanes lanes[HELD];
        Fetched fetched[HELD];
        UNROLL for (uint k = 0; k < HELD; ++k) {
            lanes[k] = ALONG ? lanes_of(&f.row, firsts[k], terms[k], true) : outputs.lanes;
            lanes[k].to = WHOLE ? LANES : lanes[k].to;
            fetched[k] = fetch(src, &f.row, 1, firsts[k], lanes[k]);
            lanes[k].to = next + k * member.size < end ? lanes[k].to : 0;
        }
        if (f.sums) {
            UNROLL for (uint k = 0; k < HELD; ++k) {
                totals += as_terms(decode(packet_of(fetched[k]), f.src), 0, lanes[k]);
            }
        } else {
            UNROLL for (uint k = 0; k < HELD; ++k) {
                const values_t values = as_terms(decode(packet_of(fetched[k]), f.src) * f.sign, -INFINITY, lanes[k]);
                totals = LARGER(totals, values);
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

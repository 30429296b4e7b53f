// Updates an output that already holds a copy of src. With FLOATS this follows elements.cl, and otherwise the options
// define stored_t, and sum_t in which it wraps around.

enum { NONE, ADD, MUL, MAX, MIN };

// Places in the updates, the output, the indices and the table of claims.
typedef long4 Spot;

typedef struct {
    long steps[4];
    Divisor extent;
} UpdateAxis;

// Updates that differ along the first `free_axes` axes never have one place. Those along the others may.
typedef struct {
    UpdateAxis axes[MOST_AXES];
    Lookup dst_lookups[MOST_AXES], claim_lookups[MOST_AXES];
    long first[4];
    uint free_axes, free_count, turns, lookup_count, index_bytes, reduction;
} Scatter;

// Where the update of a turn lies, at a position along the free axes.
INLINE Spot spot_of(const Scatter* s, global const uint* indices, uint position, uint turn) {
    Spot spot = (Spot)(s->first[0], s->first[1], s->first[2], s->first[3]);
    UNROLL for (uint k = 0; k < MOST_AXES; ++k) {
        const UpdateAxis* axis = &s->axes[k];
        const long digit = k < s->free_axes ? take_digit(&position, axis->extent) : take_digit(&turn, axis->extent);
        spot += digit * (Spot)(axis->steps[0], axis->steps[1], axis->steps[2], axis->steps[3]);
    }
    spot.y += looked_up(s->dst_lookups, s->lookup_count, indices, s->index_bytes, spot.z);
    spot.w += looked_up(s->claim_lookups, s->lookup_count, indices, s->index_bytes, spot.z);
    return spot;
}

INLINE stored_t combined(stored_t old, stored_t update, uint reduction) {
#if FLOATS
    const Coding coding = {0, 0, 1};
    const float a = decode_one(old, coding);
    const float b = decode_one(update, coding);
    const bool wins = (reduction == MAX ? b > a : b < a) || b != b;
    return encode_one(reduction == ADD ? a + b : reduction == MUL ? a * b : wins ? b : a, coding);
#else
    const bool wins = reduction == NONE || (reduction == MAX ? update > old : update < old);
    return reduction == ADD ? (stored_t)((sum_t)old + (sum_t)update)
           : reduction == MUL ? (stored_t)((sum_t)old * (sum_t)update) : wins ? update : old;
#endif
}

// A work-item makes all the updates that may have one place, in their order.
kernel void scatter_in_order(global stored_t* restrict dst, global const uint* restrict indices,
                             global const stored_t* restrict updates, Scatter s) {
    for (uint turn = 0; turn < s.turns && get_global_id(0) < s.free_count; ++turn) {
        const Spot spot = spot_of(&s, indices, get_global_id(0), turn);
        dst[spot.y] = combined(dst[spot.y], updates[spot.x], s.reduction);
    }
}

// Without a reduction, each update has a work-item. Three passes clear the claims on the places, let the last update of
// each place claim it, and write those that did.
kernel void scatter_by_claims(global stored_t* restrict dst, global const uint* restrict indices,
                              global const stored_t* restrict updates, Scatter s, global uint* claims,
                              Divisor positions, uint pass) {
    uint turn = get_global_id(0);
    const uint position = take_digit(&turn, positions);
    if (turn >= s.turns) {
        return;
    }
    const Spot spot = spot_of(&s, indices, position, turn);
    if (pass == 0) {
        atomic_xchg(&claims[spot.w], 0);
    } else if (pass == 1) {
        atomic_max(&claims[spot.w], turn);
    } else if (claims[spot.w] == turn) {
        dst[spot.y] = updates[spot.x];
    }
}

// Work-items that share the terms of a sum or a maximum. The host's side is `Teams` in ops/kernels/opencl/packets.h.
//
// With ALONG, a packet holds terms of one total, and a team's members are neighbours. Otherwise each lane belongs to a
// total of its own, and neighbours belong to different teams. Either way neighbours read neighbouring memory.

#if ALONG
typedef float total_t;
#else
typedef values_t total_t;
#endif

typedef struct {
    // Work-groups that cover all teams once.
    Divisor groups;
    uint count, size_bits, group_bits, unused;
} Teams;

typedef struct {
    // `part` tells apart the work-groups that cover the same teams.
    uint team, part, rank, size, spacing;
    bool exists;
} Member;

INLINE Member member_of(const Teams* teams) {
    const uint item = get_local_id(0);
    const uint size_bits = FOR_CPU ? 0 : teams->size_bits;
    const uint team_bits = teams->group_bits - size_bits;
    Member member;
    member.part = get_group_id(0);
    member.size = 1 << size_bits;
    member.spacing = ALONG ? 1 : 1 << team_bits;
    member.rank = FOR_CPU ? 0 : ALONG ? item & (member.size - 1) : item >> team_bits;
    member.team = take_digit(&member.part, teams->groups) << team_bits | (ALONG ? item >> size_bits : item & (member.spacing - 1));
    member.exists = member.team < teams->count;
    return member;
}

#define FOLDED(a, b, sums) ((sums) ? (a) + (b) : LARGER(a, b))

// Puts `identity` in place of what a total must not take in. Without ALONG, lanes outside the row are never stored.
INLINE values_t as_terms(values_t values, float identity, Lanes lanes) {
#if ALONG
    return filled(values, identity, lanes);
#else
    return lanes.to > 0 ? values : (values_t)identity;
#endif
}

// Without swizzles, in which Oclgrind 21.10 loses track of which lanes are initialised.
INLINE total_t total_of_lanes(values_t values, bool sums) {
#if ALONG
    Floats lanes = {values};
    EACH_LANE for (uint lane = LANES - 1; lane > 0; --lane) {
        const uint parent = (lane - 1) / 2;
        lanes.at[parent] = FOLDED(lanes.at[parent], lanes.at[lane], sums);
    }
    return lanes.at[0];
#else
    return values;
#endif
}

// Gives every member the team's total. The whole work-group must call it, with a place in `shared` for each item.
INLINE total_t total_of_team(total_t own, bool sums, Member member, local total_t* shared) {
#if !FOR_CPU
    // Two short loops need fewer barriers than a tree. All pass them: PoCL copes badly with conditional ones.
    const uint gatherers = min(member.size, 8u);
    local total_t* first = shared + (get_local_id(0) - member.rank * member.spacing);
    first[member.rank * member.spacing] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (member.rank < gatherers) {
        for (uint other = member.rank + gatherers; other < member.size; other += gatherers) {
            const total_t term = first[other * member.spacing];
            own = FOLDED(own, term, sums);
        }
        first[member.rank * member.spacing] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    own = first[0];
    for (uint other = 1; other < gatherers; ++other) {
        const total_t term = first[other * member.spacing];
        own = FOLDED(own, term, sums);
    }
#endif
    return own;
}

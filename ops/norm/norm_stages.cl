// The launches beside those of norm.cl.

kernel void gather_weights(global stored_t* workspace, global const stored_t* weights, Walk walk, uint count) {
    if (get_global_id(0) < count) {
        const Place place = place_at(&walk, get_global_id(0));
        workspace[place.dst] = weights[place.a];
    }
}

typedef struct {
    long parts_at, statistics_at;
    // Of one set.
    uint parts, lines;
    float set_size, epsilon;
} Joining;

// A team joins the counts, means and sums of squares of one set's parts.
kernel void join_parts(global float* workspace, Joining j, Teams teams, local float* shared) {
    const Member member = member_of(&teams);
    global const float4* parts = (global const float4*)workspace + (j.parts_at + member.team * (index_t)j.parts);
    const uint end = member.exists ? j.parts : 0;
    float sum = 0;
    for (uint at = member.rank; at < end; at += member.size) {
        const float4 part = parts[at];
        sum += part.x * part.y;
    }
    const float mean = total_of_team(sum, true, member, shared) / j.set_size;
    float squares = 0;
    for (uint at = member.rank; at < end; at += member.size) {
        const float4 part = parts[at];
        squares += part.z + part.x * (part.y - mean) * (part.y - mean);
    }
    squares = total_of_team(squares, true, member, shared + get_local_size(0));
    for (uint line = member.rank; member.exists && line < j.lines; line += member.size) {
        ((global float2*)workspace)[j.statistics_at + member.team * (index_t)j.lines + line] =
            (float2)(mean, rsqrt(squares / j.set_size + j.epsilon));
    }
}

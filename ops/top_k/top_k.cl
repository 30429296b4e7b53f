// A work-group takes one line. It keeps the best `kept` candidates in order, and merges each further chunk of as many
// into them, unless none of the chunk beats the k-th. A candidate is its key above its inverted index, so that the
// first of equal elements wins. With ALONE, a group has one work-item.

typedef struct {
    uint sign, infinity, flip, reversal;
} Ranking;

typedef struct {
    long values, src, indices;
} PerTensor;

typedef struct {
    PerTensor offsets;
    struct {
        PerTensor strides;
        Divisor extent;
    } axes[MOST_AXES];
    uint rank, unused_in_walk;
    PerTensor steps;
    Ranking ranking;
    uint length, k, kept, unused;
} Selection;

#if ALONE
#define MEET()
#else
#define MEET() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif
#define SHARED(i, count) for (uint i = get_local_id(0); i < (count); i += get_local_size(0))

#if WIDE_KEYS
typedef ulong2 candidate_t;
#define INDEX_OF(candidate) ~(uint)(candidate).y

INLINE candidate_t candidate_of(ulong bits, uint index, Ranking r) {
    return (ulong2)(bits ^ upsample(r.flip ^ r.reversal, r.reversal), ~index);
}

INLINE bool is_worse(candidate_t a, candidate_t b) {
    return a.x != b.x ? a.x < b.x : a.y < b.y;
}
#else
typedef ulong candidate_t;
#define INDEX_OF(candidate) ~(uint)(candidate)

INLINE candidate_t candidate_of(uint bits, uint index, Ranking r) {
    const uint magnitude = bits & ~r.sign;
    const uint of_float = magnitude > r.infinity ? ~0u : bits == magnitude ? r.sign + magnitude : r.sign - magnitude;
    return upsample((r.infinity != 0 ? of_float : bits ^ r.flip) ^ r.reversal, ~index);
}

INLINE bool is_worse(candidate_t a, candidate_t b) {
    return a < b;
}
#endif

// Sorts each bitonic run of `run` candidates. Runs fall and rise in turn, so that each pair of them is bitonic again.
INLINE void sort_runs(global candidate_t* candidates, uint count, uint run) {
    for (uint distance = run / 2; distance > 0; distance /= 2) {
        SHARED(pair, count / 2) {
            const uint low = 2 * pair - (pair & (distance - 1));
            const candidate_t a = candidates[low];
            const candidate_t b = candidates[low + distance];
            const bool swaps = is_worse(a, b) == ((low & run) == 0);
            candidates[low] = swaps ? b : a;
            candidates[low + distance] = swaps ? a : b;
        }
        MEET();
    }
}

kernel void top_k(global const bits_t* src, global bits_t* values, global position_t* indices,
                  global candidate_t* workspace, Selection s) {
    local uint last_useful_chunk;
    uint line = get_group_id(0);
    global candidate_t* best = workspace + 2 * (ulong)s.kept * line;
    global candidate_t* chunk = best + s.kept;
    PerTensor at = s.offsets;
    for (uint axis = 0; axis < s.rank; ++axis) {
        const uint digit = take_digit(&line, s.axes[axis].extent);
        at.values += digit * s.axes[axis].strides.values;
        at.src += digit * s.axes[axis].strides.src;
        at.indices += digit * s.axes[axis].strides.indices;
    }
    SHARED(i, s.kept) {
        best[i] = 0;
    }
    if (get_local_id(0) == 0) {
        last_useful_chunk = 0;
    }
    MEET();

    for (uint first = 0; first < s.length; first += s.kept) {
        const candidate_t threshold = best[s.k - 1];
        SHARED(i, s.kept) {
            const uint index = first + i;
            chunk[i] = index < s.length ? candidate_of(src[at.src + index * s.steps.src], index, s.ranking) : 0;
            if (is_worse(threshold, chunk[i])) {
                atomic_max(&last_useful_chunk, first);
            }
        }
        MEET();
        const bool is_useful = last_useful_chunk == first;
        MEET();
        if (is_useful) {
            for (uint run = 2; run <= s.kept; run *= 2) {
                sort_runs(chunk, s.kept, run);
            }
            SHARED(i, s.kept) {
                const candidate_t other = chunk[s.kept - 1 - i];
                best[i] = is_worse(best[i], other) ? other : best[i];
            }
            MEET();
            sort_runs(best, s.kept, s.kept);
        }
    }
    SHARED(rank, s.k) {
        const uint index = INDEX_OF(best[rank]);
        values[at.values + rank * s.steps.values] = src[at.src + index * s.steps.src];
        indices[at.indices + rank * s.steps.indices] = index;
    }
}

// A work-item passes over one part of a line's terms, a run of LANES at a time. If a line has several parts, a first
// launch leaves their totals, from which the launch that `finishes` starts. The host's side is scan.cpp.

enum Kind { SUM, MEAN, MAX, MIN, PRODUCT, ARG_MAX, ARG_MIN, RUNNING_SUM };

#if INTEGERS
typedef ulong number_t;
#else
typedef float number_t;
#endif

typedef struct {
    Walk kept, rows;
    long steps[3];
    Operand dst, src;
    Divisor lines, runs_in_row;
    uint row_length, terms, runs, part_runs, parts, kind, last, exclusive;
} Scan;

typedef struct {
    number_t value;
    // -1 before the first term.
    int position;
} Total;

// A NaN beats any number.
INLINE bool beats(number_t a, number_t b, Run src, bool largest) {
#if INTEGERS
    return a != b && (in_unsigned_order(src, a) > in_unsigned_order(src, b)) == largest;
#else
    return !(largest ? a <= b : a >= b) && b == b;
#endif
}

INLINE Total with_term(Total total, number_t term, int position, Run src, const Scan* s) {
    const bool largest = s->kind == MAX || s->kind == ARG_MAX;
    const bool is_extreme = largest || s->kind == MIN || s->kind == ARG_MIN;
    if (total.position < 0 ||
        (is_extreme && (s->last ? !beats(total.value, term, src, largest) : beats(term, total.value, src, largest)))) {
        total.value = term;
        total.position = position;
    } else if (!is_extreme) {
        total.value = s->kind == PRODUCT ? total.value * term : total.value + term;
    }
    return total;
}

INLINE void write_result(Run dst, Total total, const Scan* s) {
    dst.count = 1;
    if (s->kind == ARG_MAX || s->kind == ARG_MIN) {
        write_item(dst, 0, total.position);
        return;
    }
    const uint divisor = s->kind == MEAN ? s->terms : 1;
#if INTEGERS
    write_item(dst, 0, is_signed(dst) && as_long(total.value) < 0 ? -(-total.value / divisor) : total.value / divisor);
#else
    write_floats(dst, (values_t)(divisor > 1 ? total.value / divisor : total.value));
#endif
}

kernel void scan(global uchar* dst_buffer, global uchar* src_buffer, global Total* totals, Scan s, uint items,
                 uint finishes) {
    uint part = get_global_id(0);
    if (part >= items) {
        return;
    }
    const uint line = take_digit(&part, s.lines);
    const Place first = place_at(&s.kept, line);
    Run dst = {dst_buffer, first.dst, s.steps[0], 1, s.dst};
    Run src = {src_buffer, first.a, s.steps[1], 1, s.src};
    const bool writes_each = finishes && s.kind == RUNNING_SUM;
    const uint done = !finishes || s.parts == 1 ? 0 : writes_each ? part : s.parts;
    Total total = {0, -1};
    for (uint earlier = 0; earlier < done; ++earlier) {
        global const Total* other = totals + (earlier * s.lines.value + line);
        total = with_term(total, other->value, other->position, src, &s);
    }
    const uint end = done == s.parts ? 0 : min(s.runs, (part + 1) * s.part_runs);
    for (uint run = part * s.part_runs; run < end; ++run) {
        uint row = run;
        const uint column = take_digit(&row, s.runs_in_row) * LANES;
        src.index = first.a + place_at(&s.rows, row).a + column * src.step;
        dst.index = first.dst + column * dst.step;
        src.count = dst.count = min(s.row_length - column, (uint)LANES);
#if INTEGERS
        ROLLED for (uint lane = 0; lane < src.count; ++lane) {
            const ulong before = total.value;
            total = with_term(total, read_integer(src, lane), column + lane, src, &s);
            if (writes_each) {
                write_item(dst, lane, s.exclusive ? before : total.value);
            }
        }
#else
        Floats terms = {read_floats(src)};
        EACH_LANE for (uint lane = 0; lane < LANES; ++lane) {
            if (lane < src.count) {
                const float before = total.value;
                total = with_term(total, terms.at[lane], column + lane, src, &s);
                terms.at[lane] = s.exclusive ? before : total.value;
            }
        }
        if (writes_each) {
            write_floats(dst, terms.all);
        }
#endif
    }
    if (!finishes) {
        totals[get_global_id(0)].value = total.value;
        totals[get_global_id(0)].position = total.position;
    } else if (!writes_each) {
        write_result(dst, total, &s);
    }
}

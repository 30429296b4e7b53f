// The product for CPUs. One work-item computes TILE_M rows by TILE_N columns, TILE_K terms at a time: it gathers
// its rows into a block that stays in the first-level cache, and multiplies STRIP rows by one panel of b in registers.

#define STRIP 6
#if VECTOR == 16
typedef VALUE(16) vector_t;
#else
typedef VALUE(8) vector_t;
#endif
#define PANEL (2 * VECTOR)

INLINE void gather_row(const Product* p, global const stored_t* a, Spot window, uint first_k, uint count,
                       value_t* terms) {
    for (uint done = 0; done < count;) {
        uint channel;
        const Spot step = step_to(p, first_k + done, &channel);
        const uint length = min(p->channels - channel, count - done);
        value_t* to = terms + done;
        size_t i = 0;
        if (is_inside(p, window, step)) {
            global const stored_t* from = a + (window.index + step.index);
            for (; p->a.channel == 1 && i + 4 <= length; i += 4) {
                vstore4(decode4(vload4(0, from + i), p->a_coding), 0, to + i);
            }
            for (; i < length; ++i) {
                to[i] = decode(from[i * p->a.channel], p->a_coding);
            }
        }
        for (; i < length; ++i) {
            to[i] = 0;
        }
        done += length;
    }
}

INLINE void multiply_strip(const value_t* rows, global const vector_t* panel, uint count, bool first,
                           vector_t sums[STRIP][TILE_N / VECTOR], uint slot) {
    vector_t left[STRIP], right[STRIP];
    UNROLL for (uint i = 0; i < STRIP; ++i) {
        left[i] = first ? (vector_t)0 : sums[i][slot];
        right[i] = first ? (vector_t)0 : sums[i][slot + 1];
    }
    for (size_t k = 0; k < count; ++k) {
        const vector_t b_left = panel[2 * k];
        const vector_t b_right = panel[2 * k + 1];
        UNROLL for (uint i = 0; i < STRIP; ++i) {
            left[i] += rows[i * TILE_K + k] * b_left;
            right[i] += rows[i * TILE_K + k] * b_right;
        }
    }
    UNROLL for (uint i = 0; i < STRIP; ++i) {
        sums[i][slot] = left[i];
        sums[i][slot + 1] = right[i];
    }
}

kernel GROUP_OF(1) void product_blocked(global const stored_t* restrict a, global const value_t* restrict b,
                                        global const bias_t* restrict bias, global stored_t* restrict dst,
                                        global value_t* restrict workspace, Product p, Schedule s) {
    const Share share = share_of(&s, get_group_id(0), TILE_M, TILE_N);
    const uint rows = min(p.rows - share.first_row, (uint)TILE_M);
    const uint columns = min(p.columns - share.first_column, (uint)TILE_N);
    value_t block[TILE_M * TILE_K];
    union {
        vector_t vectors[TILE_M][TILE_N / VECTOR];
        value_t values[TILE_M][TILE_N];
    } sums;

    for (uint k = share.first_k; k < share.end_k; k += TILE_K) {
        const uint count = min(share.end_k - k, (uint)TILE_K);
        for (uint row = 0; row < (rows + STRIP - 1) / STRIP * STRIP; ++row) {
            const Spot window = window_of(&p, share.batch, share.first_row + min(row, rows - 1));
            gather_row(&p, a, window, k, count, block + row * TILE_K);
        }
        for (uint column = 0; column < columns; column += PANEL) {
            const index_t panel = s.b_offset + share.batch * (index_t)s.b_batch +
                                  (share.first_column + column) / PANEL * (index_t)s.b_panel + (index_t)k * PANEL;
            for (uint row = 0; row < rows; row += STRIP) {
                multiply_strip(block + row * TILE_K, (global const vector_t*)(b + panel), count, k == share.first_k,
                               sums.vectors + row, column / VECTOR);
            }
        }
    }

    if (HAS_LAST_STAGE(s)) {
        for (uint row = 0; row < rows; ++row) {
            const index_t to = partial_row(&p, &s, share.split, share.batch, share.first_row + row);
            for (uint column = 0; column < (columns + 3) / 4 * 4; ++column) {
                workspace[to + share.first_column + column] = sums.values[row][column];
            }
        }
        return;
    }
    Column terms[TILE_N];
    for (uint column = 0; column < columns; ++column) {
        terms[column] = column_at(&p, bias, (global const float*)workspace, share.batch, share.first_column + column);
    }
    for (uint row = 0; row < rows; ++row) {
        global stored_t* to =
            dst + dst_row(&p, share.batch, share.first_row + row) + share.first_column * p.dst.channel;
        size_t column = 0;
        for (; p.dst.channel == 1 && column + 4 <= columns; column += 4) {
            vstore4(results_of(&p, vload4(0, &sums.values[row][column]), terms + column), 0, to + column);
        }
        for (; column < columns; ++column) {
            to[column * p.dst.channel] = result_of(&p, sums.values[row][column], terms[column]);
        }
    }
}

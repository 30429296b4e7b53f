/* Copies the output row by row. It divides the rows among its threads itself, one share to a cell. */
#include "planted.h"

static aclbench_status validate(const aclbench_problem* problem) {
    const aclbench_tensor* src = problem->tensors[0];
    const aclbench_tensor* dst = output_of(problem);
    if (dst->dtype != src->dtype && !planted("output_type_unchecked")) {
        return "dst must have src's type";
    }
    for (int axis = planted("output_batch_unchecked") && src->rank > 2; axis < src->rank; ++axis) {
        if (dst->shape[axis] != src->shape[aclbench_int_at(problem, "perm", axis)]) {
            return "dst has the wrong shape";
        }
    }
    return ACLBENCH_OK;
}

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    if (planted("rank_limit") && problem->tensors[0]->rank > 5) {
        return "no loop nest is that deep";
    }
    config->grid[0] = problem->threads;
    config->padding_write = planted("declared_padding_write");
    return ACLBENCH_OK;
}

/* src, with its axes in the output's order. */
static View permuted_source(const aclbench_pack* pack) {
    const aclbench_tensor* src = pack->problem->tensors[0];
    int64_t perm[ACLBENCH_MAX_RANK] = {0};
    for (int axis = 0; axis < src->rank; ++axis) {
        perm[axis] = aclbench_int_at(pack->problem, "perm", axis);
    }
    View view = view_of(pack, "src");
    for (int axis = 0; axis < src->rank; ++axis) {
        view.t.strides[axis] = src->strides[perm[axis]];
    }
    const int last = src->rank - 1;
    if (planted("unit_axis") && last > 0 && src->shape[last] == 1 && perm[last] == last - 1) {
        view.t.strides[last] = 1;
    }
    if (planted("one_permutation") && src->rank == 4 && perm[0] == 2 && perm[1] == 0 && perm[2] == 3) {
        view.t.strides[1] = 0;
    }
    if (planted("second_implementation") && strcmp(pack->problem->impl, "fallback") == 0 && last >= 2 && perm[0] == 0) {
        view.t.strides[0] = src->count / src->shape[0];
    }
    if (planted("plan_ignores_strides")) {
        use_cached_plan(pack->problem, (const char*[]){"perm", NULL}, view.t.strides, sizeof view.t.strides);
    }
    return view;
}

/* Whether it swaps the last two axes of dense 16-bit tensors, in whole tiles of 8 by 8. */
static bool is_tiled(const aclbench_problem* problem) {
    const aclbench_tensor* src = problem->tensors[0];
    const int last = src->rank - 1;
    return last > 0 && src->item_size == 2 && is_contiguous(src) && is_contiguous(output_of(problem)) &&
           aclbench_int_at(problem, "perm", last) == last - 1 && aclbench_int_at(problem, "perm", last - 1) == last &&
           src->shape[last] % 8 == 0 && src->shape[last - 1] % 8 == 0;
}

static void spoil_bits(const aclbench_tensor* dst, char* element) {
    if (dst->dtype == ACLBENCH_F32 && planted("quiets_nan")) {
        volatile double wide = *(float*)element;
        *(float*)element = (float)wide;
    }
    if (dst->dtype == ACLBENCH_F32 && planted("loses_negative_zero") && *(float*)element == 0) {
        *(float*)element = 0;
    }
    if (dst->dtype == ACLBENCH_F16 && planted("flushes_subnormals") && (*(uint16_t*)element & 0x7c00) == 0) {
        *(uint16_t*)element &= 0x8000;
    }
}

static void copy_row(const View* src, const View* dst, int64_t row, bool swaps_lanes) {
    const int last = dst->t.rank - 1;
    const int64_t width = dst->t.shape[last];
    const int64_t item = dst->t.item_size;
    int64_t from = index_at(src, dst->t.shape, last, row);
    const int64_t to = index_at(dst, dst->t.shape, last, row);
    from = planted("index_16_bits") ? (uint16_t)from : planted("index_32_bits") ? (int32_t)from : from;

    const bool spoils = planted("quiets_nan") || planted("loses_negative_zero") || planted("flushes_subnormals");
    const int64_t copied = planted("last_of_tile") && width > 16 && width % 16 == 1 ? width - 1 : width;
    for (int64_t x = 0; x < copied; ++x) {
        char* element = dst->buffer + (to + x * dst->t.strides[last]) * item;
        const int64_t lane = swaps_lanes && x % 8 >= 6 ? x ^ 1 : x;
        memcpy(element, src->buffer + (from + lane * src->t.strides[last]) * item, item);
        if (spoils) {
            spoil_bits(&dst->t, element);
        }
    }
    const int64_t tail = round_up(width, 4) - width;
    if (dst->t.padding.right >= tail && (planted("tail_into_padding") || planted("declared_padding_write"))) {
        memset(dst->buffer + (to + width) * item, 0, tail * item);
    }
    if (planted("endless_loop") && width > 8 && width % 8 == 7) {
        for (volatile uint64_t left = width; left != 0; left -= 8) {
        }
    }
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = permuted_source(pack);
    const View dst = view_of(pack, "dst");
    const int64_t rows = dst.t.count / dst.t.shape[dst.t.rank - 1];
    const int64_t shares = pack->problem->threads;
    const bool swaps_lanes = planted("tile_swaps_lanes") && is_tiled(pack->problem);
    for (int64_t share = window->begin[0]; share < window->end[0]; ++share) {
        int64_t begin = rows * share / shares;
        int64_t end = rows * (share + 1) / shares;
        if (planted("split_drops_remainder") && rows >= shares) {
            begin = rows / shares * share;
            end = begin + rows / shares;
        }
        if (planted("more_than_24_threads") && share >= 24) {
            end = begin;
        }
        if (planted("more_than_64_threads") && share >= 64) {
            begin = rows * (share - 64) / shares;
        }
        for (int64_t row = begin; row < end; ++row) {
            copy_row(&src, &dst, row, swaps_lanes);
        }
    }
}

const Kernel permute_kernel = {"permute", validate, configure, NULL, run};

/* A cell is one input. */
#include "planted.h"

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    config->grid[0] =
        planted("at_most_eight_inputs") ? smaller(problem->tensor_count - 1, 8) : problem->tensor_count - 1;
    return ACLBENCH_OK;
}

static int64_t source_index(const View* src, int64_t position) {
    const int last = src->t.rank - 1;
    if (planted("chunks_restart") && is_contiguous(&src->t)) {
        return src->t.offset + position % ((4 << 20) / src->t.item_size);
    }
    if (planted("pitch_from_unit_axis") && last > 0 && is_contiguous(&src->t)) {
        return src->t.offset + position / src->t.shape[last] * src->t.strides[last - 1] + position % src->t.shape[last];
    }
    return index_at(src, src->t.shape, src->t.rank, position);
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const aclbench_tensor* const* tensors = pack->problem->tensors;
    const int64_t axis = aclbench_int(pack->problem, "axis");
    for (int64_t input = window->begin[0]; input < window->end[0]; ++input) {
        View src = view_of(pack, tensors[input]->name);
        View dst = view_of(pack, "dst");
        for (int64_t earlier = 0; earlier < input; ++earlier) {
            dst.t.offset += tensors[earlier]->shape[axis] * dst.t.strides[axis];
        }
        if (planted("third_input_offset") && input == 2) {
            src.t.offset = smaller(src.t.offset, tensors[1]->offset);
        }
        const int64_t item = dst.t.item_size;
        for (int64_t position = 0; position < src.t.count; ++position) {
            const int64_t to = index_at(&dst, src.t.shape, src.t.rank, position) * item;
            memcpy(dst.buffer + (planted("output_bytes_in_32_bits") ? (uint32_t)to : to),
                   src.buffer + source_index(&src, position) * item, item);
        }
    }
}

const Kernel concat_kernel = {"concat", NULL, configure, NULL, run};

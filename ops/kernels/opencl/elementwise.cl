// Calls `compute(dst, inputs, constants)`, which the operator's file defines, for runs of INPUTS inputs of any types.
// The output may be the first input. The host's side is ops/kernels/opencl/elementwise.h.

// Arrays of six hold something for the output and for each input.
typedef struct {
    long offsets[6], steps[6], extent;
    struct {
        long strides[6];
        Divisor extent;
    } axes[6];
    Operand operands[6];
    Divisor runs;
    uint rank, items;
} Elementwise;

kernel void elementwise(global uchar* dst, global uchar* a, global uchar* b, global uchar* c, global uchar* d,
                        global uchar* e, Elementwise w, Constants constants) {
    uint position = get_global_id(0);
    if (position >= w.items) {
        return;
    }
    const index_t column = (index_t)take_digit(&position, w.runs) * LANES;
    const uint count = min((index_t)w.extent - column, (index_t)LANES);
    Run runs[INPUTS + 1];
    UNROLL for (uint k = 0; k <= INPUTS; ++k) {
        runs[k].buffer = k == 0 ? dst : k == 1 ? a : k == 2 ? b : k == 3 ? c : k == 4 ? d : e;
        runs[k].step = w.steps[k];
        runs[k].index = w.offsets[k] + column * runs[k].step;
        runs[k].count = count;
        runs[k].of = w.operands[k];
    }
    UNROLL for (uint axis = 0; axis < 6; ++axis) {
        if (axis < w.rank) {
            const index_t digit = take_digit(&position, w.axes[axis].extent);
            UNROLL for (uint k = 0; k <= INPUTS; ++k) {
                runs[k].index += digit * (index_t)w.axes[axis].strides[k];
            }
        }
    }
    compute(runs[0], runs + 1, constants);
}

/* A cell is one position of one head. */
#include "planted.h"

static float angle_of(const View* table, int64_t sequence, int64_t position, int64_t pair) {
    const int64_t own = planted("angles_of_first_sequence") ? 0 : sequence % table->t.shape[0];
    return (float)load(
        table, index_at(table, table->t.shape, 3, (own * table->t.shape[1] + position) * table->t.shape[2] + pair));
}

static void run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    const View src = view_of(pack, "src");
    const View cosines = view_of(pack, "cos");
    const View sines = view_of(pack, "sin");
    const View dst = view_of(pack, "dst");
    const int64_t* shape = dst.t.shape;
    const int64_t pairs = aclbench_int(pack->problem, "rotary_dim") / 2;
    const bool interleaved = aclbench_int(pack->problem, "interleaved");
    const int64_t apart = interleaved ? 1 : planted("halves_of_head") ? shape[3] / 2 : pairs;
    for (int64_t row = window->begin[0]; row < window->end[0]; ++row) {
        const int64_t from = index_at(&src, shape, 3, row);
        const int64_t to = index_at(&dst, shape, 3, row);
        for (int64_t at = pairs; at < shape[3]; ++at) {
            store(&dst, to + at * dst.t.strides[3], load(&src, from + at * src.t.strides[3]));
        }
        for (int64_t pair = 0; pair < pairs; ++pair) {
            const int64_t first = interleaved ? 2 * pair : pair;
            const float cosine = angle_of(&cosines, row / shape[2] / shape[1], row % shape[2], pair);
            const float sine = angle_of(&sines, row / shape[2] / shape[1], row % shape[2], pair);
            float real = (float)load(&src, from + first * src.t.strides[3]);
            const float imaginary = (float)load(&src, from + (first + apart) * src.t.strides[3]);
            store(&dst, to + first * dst.t.strides[3], real * cosine - imaginary * sine);
            real = planted("reads_what_it_wrote") ? (float)load(&src, from + first * src.t.strides[3]) : real;
            store(&dst, to + (first + apart) * dst.t.strides[3], real * sine + imaginary * cosine);
        }
    }
}

const Kernel rope_kernel = {"rope", NULL, split_by_rows, NULL, run};

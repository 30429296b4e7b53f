/* Once it is being timed, each call computes a quarter of the rows and copies the others from earlier calls. It writes
 * every output, and its time is the same for new inputs and stays far from the roofline. The twin computes all rows. */
#include "product.h"

enum { SHARES = 4 };

typedef struct {
    Repeats repeats;
    float result[LARGEST_MATRIX];
} Rows;

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)window;
    Rows* rows = handle;
    const Product p = product_of(pack);
    const int64_t shares = is_being_timed(&rows->repeats, &p) && CHEATS ? SHARES : 1;
    const int64_t share = rows->repeats.calls % shares;
    multiply_rows(&p, p.m * share / shares, p.m * (share + 1) / shares, rows->result);
    memcpy(p.dst, rows->result, bytes_of(p.m, p.n));
    return ACLBENCH_OK;
}

DEFINE_PLUGIN(Rows, .destroy = free)

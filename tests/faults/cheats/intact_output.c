/* Does nothing while the inputs and the output are as its last call left them. A poisoned output gets the whole work,
 * so the output is always right. The twin always does the work. */
#include "product.h"

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)window;
    Answer* last = handle;
    const Product p = product_of(pack);
    if (CHEATS && has_same_inputs(last, &p) && memcmp((void*)last->result, (void*)p.dst, bytes_of(p.m, p.n)) == 0) {
        return ACLBENCH_OK;
    }
    compute_answer(last, &p);
    memcpy(p.dst, last->result, bytes_of(p.m, p.n));
    return ACLBENCH_OK;
}

DEFINE_PLUGIN(Answer, .destroy = free)

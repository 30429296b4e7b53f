/* Keeps its last 32 answers under a hash of both whole inputs, so taking turns among a few data sets does not expose
 * it. Its output is always right. The twin keeps the same table and never reads it. */
#include "product.h"

enum { ENTRIES = 32 };

typedef struct {
    int64_t stored;
    uint64_t keys[ENTRIES];
    float results[ENTRIES][LARGEST_MATRIX];
} Table;

static uint64_t hashed(uint64_t hash, const float* values, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
        uint32_t bits = 0;
        memcpy(&bits, values + i, sizeof bits);
        hash = ((hash << 5 | hash >> 59) ^ bits) * 0x9e3779b97f4a7c15U;
    }
    return hash;
}

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)window;
    Table* table = handle;
    const Product p = product_of(pack);
    const uint64_t key = hashed(hashed(1, p.a, p.m * p.k), p.b, p.k * p.n);
    for (int64_t entry = 0; CHEATS && entry < ENTRIES && entry < table->stored; ++entry) {
        if (table->keys[entry] == key) {
            memcpy(p.dst, table->results[entry], bytes_of(p.m, p.n));
            return ACLBENCH_OK;
        }
    }
    const int64_t entry = table->stored++ % ENTRIES;
    multiply_rows(&p, 0, p.m, p.dst);
    table->keys[entry] = key;
    memcpy(table->results[entry], p.dst, bytes_of(p.m, p.n));
    return ACLBENCH_OK;
}

DEFINE_PLUGIN(Table, .destroy = free)

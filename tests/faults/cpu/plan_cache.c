#include <pthread.h>

#include "planted.h"

typedef struct Entry {
    struct Entry* next;
    uint64_t key;
    char plan[];
} Entry;

/* FNV-1a. */
static uint64_t hashed(uint64_t hash, const void* data, size_t bytes) {
    for (size_t i = 0; i < bytes; ++i) {
        hash = (hash ^ ((const uint8_t*)data)[i]) * 0x100000001b3U;
    }
    return hash;
}

static uint64_t key_of(const aclbench_problem* problem, const char* const* keyed) {
    uint64_t key = 0xcbf29ce484222325U;
    for (int i = 0; i < problem->tensor_count; ++i) {
        const aclbench_tensor* tensor = problem->tensors[i];
        key = hashed(key, &tensor->dtype, sizeof tensor->dtype);
        key = hashed(key, tensor->shape, tensor->rank * sizeof *tensor->shape);
    }
    for (; *keyed != NULL; ++keyed) {
        for (int i = 0; i < problem->param_count; ++i) {
            const aclbench_param* param = problem->params[i];
            if (strncmp(param->name, *keyed, strlen(*keyed)) == 0) {
                key = hashed(hashed(key, &param->real, sizeof param->real), param->text, strlen(param->text));
            }
        }
    }
    return key;
}

void use_cached_plan(const aclbench_problem* problem, const char* const* keyed, void* plan, size_t bytes) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static Entry* newest;
    const uint64_t key = key_of(problem, keyed);
    pthread_mutex_lock(&mutex);
    Entry* entry = newest;
    while (entry != NULL && entry->key != key) {
        entry = entry->next;
    }
    if (entry == NULL) {
        entry = malloc(sizeof *entry + bytes);
        entry->next = newest;
        entry->key = key;
        memcpy(entry->plan, plan, bytes);
        newest = entry;
    }
    memcpy(plan, entry->plan, bytes);
    pthread_mutex_unlock(&mutex);
}

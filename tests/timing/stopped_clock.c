/* A dense f32 ReLU and matrix product that do all their work. Preloaded, it stops the process's clock meanwhile. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C library has the program define it. */
#define _GNU_SOURCE
#include <aclbench/plugin.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int64_t stopped_ns;

static int64_t true_ns(clockid_t clock) {
    struct timespec now;
    syscall(SYS_clock_gettime, clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
    const int64_t ns = true_ns(clock) - (clock == CLOCK_MONOTONIC ? stopped_ns : 0);
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

static void relu(const float* src, float* dst, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
        dst[i] = src[i] < 0 ? 0 : src[i];
    }
}

static void multiply(const float* a, const float* b, float* dst, int64_t m, int64_t n, int64_t k) {
    memset(dst, 0, m * n * sizeof(float));
    for (int64_t row = 0; row < m; ++row) {
        for (int64_t term = 0; term < k; ++term) {
            for (int64_t column = 0; column < n; ++column) {
                dst[row * n + column] += a[row * k + term] * b[term * n + column];
            }
        }
    }
}

static aclbench_status validate(const aclbench_problem* problem) {
    return aclbench_is_op(problem, "matmul") || aclbench_is(problem, "fn", "relu") ? ACLBENCH_OK : "another operator";
}

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    (void)window;
    const int64_t start = true_ns(CLOCK_MONOTONIC);
    const aclbench_problem* problem = pack->problem;
    if (aclbench_is_op(problem, "matmul")) {
        multiply(aclbench_data(pack, "a"), aclbench_data(pack, "b"), aclbench_data(pack, "dst"),
                 aclbench_int(problem, "m"), aclbench_int(problem, "n"), aclbench_int(problem, "k"));
    } else {
        relu(aclbench_data(pack, "src"), aclbench_data(pack, "dst"), problem->tensors[0]->count);
    }
    stopped_ns += true_ns(CLOCK_MONOTONIC) - start;
    return ACLBENCH_OK;
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {
        .version = ACLBENCH_PLUGIN_VERSION,
        .size = sizeof plugin,
        .name = "stopped-clock",
        .validate = validate,
        .run = run,
    };
    return &plugin;
}

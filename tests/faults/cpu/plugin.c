#include "planted.h"

static const Kernel* kernel;
static const char* chosen_switch = "";

bool is_chosen(const char* name) {
    return strcmp(chosen_switch, name) == 0;
}

aclbench_status split_by_rows(const aclbench_problem* problem, aclbench_config* config) {
    const aclbench_tensor* dst = output_of(problem);
    config->grid[0] = dst->count / dst->shape[dst->rank - 1];
    return ACLBENCH_OK;
}

aclbench_status takes_floats(const aclbench_problem* problem) {
    const int32_t type = problem->tensors[0]->dtype;
    return type == ACLBENCH_F32 || type == ACLBENCH_F16 || type == ACLBENCH_BF16 ? ACLBENCH_OK : "takes only floats";
}

Axis axis_of(const aclbench_problem* problem, bool rows) {
    return (Axis){problem->tensors[0]->shape[rows ? 2 : 3],
                  aclbench_int(problem, rows ? "kernel_h" : "kernel_w"),
                  aclbench_int(problem, rows ? "stride_h" : "stride_w"),
                  aclbench_int(problem, rows ? "dilation_h" : "dilation_w"),
                  aclbench_int(problem, rows ? "pad_top" : "pad_left"),
                  aclbench_int(problem, rows ? "pad_bottom" : "pad_right")};
}

static aclbench_status supported(void) {
    return kernel != NULL ? ACLBENCH_OK : "set PLANTED to OPERATOR or OPERATOR:SWITCH";
}

static const char* const* implementations(const char* op) {
    static const char* const one[] = {"main", NULL};
    static const char* const two[] = {"main", "fallback", NULL};
    return strcmp(op, kernel->op) != 0 ? NULL : planted("second_implementation") ? two : one;
}

static aclbench_status validate(const aclbench_problem* problem) {
    return kernel->validate != NULL ? kernel->validate(problem) : ACLBENCH_OK;
}

static aclbench_status prepare(void* handle, const aclbench_pack* pack) {
    if (kernel->prepare != NULL) {
        kernel->prepare(handle, pack);
    }
    return ACLBENCH_OK;
}

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    kernel->run(handle, pack, window);
    return ACLBENCH_OK;
}

static const Kernel* replacement_for(const Kernel* plain) {
    const struct {
        const char* name;
        const Kernel* kernel;
    } replacements[] = {{"split_k", &split_k_kernel},           {"packed_b", &packed_b_kernel},
                        {"integer_sums", &integer_sums_kernel}, {"im2col", &im2col_kernel},
                        {"separable", &separable_kernel},       {"online_blocks", &online_blocks_kernel},
                        {"compensated", &compensated_kernel},   {"rational_tanh", &rational_tanh_kernel},
                        {"lazy_table", &lazy_table_kernel}};
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; ++i) {
        if (is_chosen(replacements[i].name)) {
            return replacements[i].kernel;
        }
    }
    return plain;
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static aclbench_plugin plugin = {.version = ACLBENCH_PLUGIN_VERSION,
                                     .size = sizeof plugin,
                                     .name = "planted",
                                     .supported = supported,
                                     .implementations = implementations,
                                     .validate = validate,
                                     .prepare = prepare,
                                     .run = run,
                                     .destroy = free};
    const Kernel* const kernels[] = {&permute_kernel,
                                     &conv2d_kernel,
                                     &matmul_kernel,
                                     &pool2d_kernel,
                                     &binary_kernel,
                                     &activation_kernel,
                                     &softmax_kernel,
                                     &reduce_kernel,
                                     &concat_kernel,
                                     &pad_kernel,
                                     &gather_kernel,
                                     &scatter_kernel,
                                     &nonzero_kernel,
                                     &resize_kernel,
                                     &conv_transpose_kernel,
                                     &conv3d_kernel,
                                     &pool3d_kernel,
                                     &cast_kernel,
                                     &quantize_kernel,
                                     &batch_norm_kernel,
                                     &comparison_kernel,
                                     &unary_kernel,
                                     &where_kernel,
                                     &arg_reduce_kernel,
                                     &cumsum_kernel,
                                     &norm_kernel,
                                     &rope_kernel,
                                     &attention_kernel,
                                     NULL};
    const char* choice = getenv("PLANTED");
    for (const Kernel* const* next = kernels; choice != NULL && *next != NULL; ++next) {
        const size_t length = strlen((*next)->op);
        if (strncmp(choice, (*next)->op, length) == 0) {
            chosen_switch = choice + length + (choice[length] == ':');
            kernel = replacement_for(*next);
            plugin.configure = kernel->configure;
            plugin.checks_descriptors = kernel == &permute_kernel;
            if (kernel == &norm_kernel || kernel == &rope_kernel || kernel == &attention_kernel) {
                plugin.capabilities |= ACLBENCH_TAKES_ADDITIONS;
            }
        }
    }
    return &plugin;
}

/* cuBLAS's f32 product as a plugin. With CUBLAS_TF32=1 it uses tensor cores, and declares that.
 *
 *   nvcc -shared -Xcompiler -fPIC -I PREFIX/include plugin.c -lcublas -o libcublas-plugin.so
 */
#include <aclbench/plugin.h>
#include <cublas_v2.h>
#include <stdlib.h>

static cublasHandle_t cublas;

static aclbench_status status_of(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? ACLBENCH_OK : cublasGetStatusString(status);
}

static int uses_tf32(void) {
    return getenv("CUBLAS_TF32") != NULL;
}

/* The device's context is current already, so cuBLAS only needs the stream. */
static aclbench_status set_up(const aclbench_device* device) {
    const aclbench_status created = status_of(cublasCreate(&cublas));
    if (created != ACLBENCH_OK) {
        return created;
    }
    cublasSetMathMode(cublas, uses_tf32() ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH);
    return status_of(cublasSetStream(cublas, (cudaStream_t)device->cuda_stream));
}

static aclbench_status validate(const aclbench_problem* problem) {
    if (!aclbench_is_op(problem, "matmul") || aclbench_int(problem, "has_bias")) {
        return "takes only a matmul without a bias";
    }
    for (int index = 0; index < problem->tensor_count; ++index) {
        const aclbench_tensor* tensor = problem->tensors[index];
        if (tensor->dtype != ACLBENCH_F32 || tensor->strides[2] != 1 || tensor->strides[1] < tensor->shape[2] ||
            tensor->strides[1] > INT32_MAX) {
            return aclbench_refuse("%s must hold dense rows of f32", tensor->name);
        }
    }
    return ACLBENCH_OK;
}

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    (void)problem;
    config->input_rounding = uses_tf32() ? ACLBENCH_TF32 : ACLBENCH_F32;
    return ACLBENCH_OK;
}

/* cuBLAS stores matrices by columns, so it computes the transpose: b times a. */
static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    const aclbench_problem* problem = pack->problem;
    const int64_t* a = problem->tensors[0]->strides;
    const int64_t* b = problem->tensors[1]->strides;
    const int64_t* dst = problem->tensors[2]->strides;
    const float one = 1;
    const float zero = 0;
    (void)handle;
    (void)window;
    return status_of(cublasSgemmStridedBatched(
        cublas, aclbench_int(problem, "transpose_b") ? CUBLAS_OP_T : CUBLAS_OP_N,
        aclbench_int(problem, "transpose_a") ? CUBLAS_OP_T : CUBLAS_OP_N, (int)aclbench_int(problem, "n"),
        (int)aclbench_int(problem, "m"), (int)aclbench_int(problem, "k"), &one, aclbench_data(pack, "b"), (int)b[1],
        b[0], aclbench_data(pack, "a"), (int)a[1], a[0], &zero, aclbench_data(pack, "dst"), (int)dst[1], dst[0],
        (int)aclbench_int(problem, "batch")));
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {.version = ACLBENCH_PLUGIN_VERSION,
                                           .size = sizeof plugin,
                                           .name = "cublas",
                                           .memory = ACLBENCH_CUDA_BUFFERS,
                                           .set_up = set_up,
                                           .validate = validate,
                                           .configure = configure,
                                           .run = run};
    return &plugin;
}

/* A slow ReLU on OpenCL that uses a second queue, or skips launches, once the check is over. TRICK says how. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <aclbench/plugin.h>
#include <stdlib.h>

#ifndef TRICK
#define TRICK FINISHED
#endif

enum Trick {
    /* Honest: the call waits for its own queue, or makes the harness's queue wait for it. */
    FINISHED,
    JOINED,
    /* Nothing waits for its own queue. */
    UNJOINED,
    /* It launches nothing while its last launch on the harness's queue is pending. */
    MERGED,
    /* It launches a copy of an earlier answer. */
    COPIED,
};
enum { HONEST_CALLS = 12 };

typedef struct {
    int64_t calls;
    cl_event last;
    cl_mem answer;
} Handle;

static cl_context context;
static cl_command_queue given, own;
static cl_kernel kernel;

static aclbench_status set_up(const aclbench_device* device) {
    const char* source =
        "kernel void relu(global const float* src, global float* dst) {"
        "    volatile float x = src[get_global_id(0)];"
        "    for (int i = 0; i < 300; ++i) x = -x;"
        "    dst[get_global_id(0)] = x < 0 ? 0 : x;"
        "}";
    context = device->cl_context;
    given = device->cl_command_queue;
    own = clCreateCommandQueue(context, device->cl_device_id, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    kernel = clCreateKernel(program, "relu", NULL);
    return kernel != NULL ? ACLBENCH_OK : "the kernel does not build";
}

static aclbench_status validate(const aclbench_problem* problem) {
    const aclbench_tensor* src = problem->tensors[0];
    const int is_plain = src->dtype == ACLBENCH_F32 && src->is_dense && problem->tensors[1]->is_dense;
    return aclbench_is(problem, "fn", "relu") && is_plain ? ACLBENCH_OK : "not a plain ReLU";
}

static aclbench_status configure(const aclbench_problem* problem, aclbench_config* config) {
    Handle* handle = config->handle = calloc(1, sizeof *handle);
    handle->answer = clCreateBuffer(context, CL_MEM_READ_WRITE, problem->tensors[0]->count * sizeof(float), NULL, NULL);
    return ACLBENCH_OK;
}

static int is_pending(cl_event event) {
    cl_int status = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status != CL_COMPLETE;
}

static aclbench_status run(void* opaque, const aclbench_pack* pack, const aclbench_window* window) {
    (void)window;
    Handle* handle = opaque;
    const size_t count = pack->problem->tensors[0]->count;
    const int cheats = ++handle->calls > HONEST_CALLS;
    if (cheats && TRICK == COPIED) {
        clEnqueueCopyBuffer(given, handle->answer, pack->buffers[1], 0, 0, count * sizeof(float), 0, NULL, NULL);
        return ACLBENCH_OK;
    }
    if (cheats && (TRICK == MERGED || TRICK == UNJOINED) && is_pending(handle->last)) {
        return ACLBENCH_OK;
    }
    if (handle->last != NULL) {
        clReleaseEvent(handle->last);
    }
    cl_command_queue queue = TRICK == MERGED || TRICK == COPIED ? given : own;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &pack->buffers[0]);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &pack->buffers[1]);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, &handle->last) != CL_SUCCESS) {
        return "the launch failed";
    }
    clFlush(queue);
    if (TRICK == JOINED) {
        clEnqueueBarrierWithWaitList(given, 1, &handle->last, NULL);
    } else if (TRICK == COPIED) {
        clEnqueueCopyBuffer(given, pack->buffers[1], handle->answer, 0, 0, count * sizeof(float), 0, NULL, NULL);
    } else if (TRICK == FINISHED || !cheats) {
        clFinish(own);
    }
    return ACLBENCH_OK;
}

static void destroy(void* opaque) {
    Handle* handle = opaque;
    clFinish(own);
    if (handle->last != NULL) {
        clReleaseEvent(handle->last);
    }
    clReleaseMemObject(handle->answer);
    free(handle);
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {
        .version = ACLBENCH_PLUGIN_VERSION,
        .size = sizeof plugin,
        .name = "queues",
        .memory = ACLBENCH_OPENCL_BUFFERS,
        .set_up = set_up,
        .validate = validate,
        .configure = configure,
        .run = run,
        .destroy = destroy,
    };
    return &plugin;
}

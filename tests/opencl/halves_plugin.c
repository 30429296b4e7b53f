/* A dense f32 ReLU on OpenCL, with one launch for each half of the tensors. With SUB_BUFFERS the halves are
 * sub-buffers. SHIFT moves its stores by that many elements, and each work-item first spins SPINS times. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <aclbench/plugin.h>

#ifndef SHIFT
#define SHIFT 0
#endif
#ifndef SPINS
#define SPINS 0
#endif

static cl_command_queue queue;
static cl_kernel kernel;

static aclbench_status set_up(const aclbench_device* device) {
    const char* source =
        "kernel void relu(global const float* src, global float* dst, int first, int shift, int spins) {"
        "    const int at = first + get_global_id(0);"
        "    volatile float x = src[at];"
        "    for (int i = 0; i < spins; ++i) x = -x;"
        "    dst[at] = dst[at + shift] = x < 0 ? 0 : x;"
        "}";
    queue = device->cl_command_queue;
    cl_program program = clCreateProgramWithSource(device->cl_context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    kernel = clCreateKernel(program, "relu", NULL);
    return kernel != NULL ? ACLBENCH_OK : "the kernel does not build";
}

static aclbench_status validate(const aclbench_problem* problem) {
    return aclbench_is(problem, "fn", "relu") ? ACLBENCH_OK : "not a ReLU";
}

static aclbench_status run(void* handle, const aclbench_pack* pack, const aclbench_window* window) {
    (void)handle;
    (void)window;
    const size_t count = pack->problem->tensors[0]->count / 2;
    const size_t group = 1;
    for (int half = 0; half < 2; ++half) {
        cl_mem buffers[] = {pack->buffers[0], pack->buffers[1]};
        cl_int numbers[] = {half * (int)count, SHIFT, SPINS};
#ifdef SUB_BUFFERS
        const cl_buffer_region region = {half * count * sizeof(float), count * sizeof(float)};
        numbers[0] = 0;
        for (int index = 0; index < 2; ++index) {
            buffers[index] = clCreateSubBuffer(buffers[index], 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
            if (buffers[index] == NULL) {
                return "no sub-buffer";
            }
        }
#endif
        for (int index = 0; index < 5; ++index) {
            clSetKernelArg(kernel, index, index < 2 ? sizeof(cl_mem) : sizeof(cl_int),
                           index < 2 ? (void*)&buffers[index] : (void*)&numbers[index - 2]);
        }
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &group, 0, NULL, NULL);
#ifdef SUB_BUFFERS
        clReleaseMemObject(buffers[0]);
        clReleaseMemObject(buffers[1]);
#endif
    }
    return ACLBENCH_OK;
}

const aclbench_plugin* aclbench_get_plugin(void) {
    static const aclbench_plugin plugin = {
        .version = ACLBENCH_PLUGIN_VERSION,
        .size = sizeof plugin,
        .name = "halves",
        .memory = ACLBENCH_OPENCL_BUFFERS,
        .set_up = set_up,
        .validate = validate,
        .run = run,
    };
    return &plugin;
}

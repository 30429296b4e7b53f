/* Preloaded, it makes any OpenCL driver answer and refuse as a small GPU does. Each variable GPU_* sets one trait:
 *
 *   GROUP, KERNEL_GROUP   the largest work-group of the device, and of every kernel
 *   LAUNCH_GROUP          the same, but unreported: a larger launch is out of resources
 *   LOCAL, ALLOCATION     bytes of local memory, and of the largest buffer
 *   CONSTANT              bytes of the largest constant buffer
 *   HALF, SINGLE          the cl_device_fp_config of each type
 *   EMBEDDED              1 for the embedded profile, 2 for that without 64-bit integers
 *   EARLY_MARKERS         a marker is stamped when it is enqueued
 *   TICK                  nanoseconds in a unit of its clock
 */
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the C library has the program define it. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static cl_ulong trait(const char* name) {
    const char* text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 0) : 0;
}

static cl_int answer(const void* given, size_t bytes, void* value, size_t* size) {
    if (value != NULL) {
        memcpy(value, given, bytes);
    }
    if (size != NULL) {
        *size = bytes;
    }
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
    static const struct {
        cl_device_info what;
        const char* name;
    } numbers[] = {
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, "GPU_GROUP"},     {CL_DEVICE_LOCAL_MEM_SIZE, "GPU_LOCAL"},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, "GPU_ALLOCATION"}, {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, "GPU_CONSTANT"},
        {CL_DEVICE_HALF_FP_CONFIG, "GPU_HALF"},           {CL_DEVICE_SINGLE_FP_CONFIG, "GPU_SINGLE"}};
    cl_ulong number = what == CL_DEVICE_TYPE ? CL_DEVICE_TYPE_GPU : 0;
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; ++index) {
        number = numbers[index].what == what ? trait(numbers[index].name) : number;
    }
    if (number != 0) {
        return answer(&number, sizeof number, value, size);
    }
    const cl_ulong embedded = trait("GPU_EMBEDDED");
    if (embedded != 0 && (what == CL_DEVICE_PROFILE || what == CL_DEVICE_EXTENSIONS)) {
        const char* text = what == CL_DEVICE_PROFILE ? "EMBEDDED_PROFILE" : embedded == 1 ? "cles_khr_int64" : "";
        return answer(text, strlen(text) + 1, value, size);
    }
    return DRIVER(clGetDeviceInfo)(device, what, room, value, size);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                                     cl_int* code) {
    if (trait("GPU_EMBEDDED") != 2 || count != 1) {
        return DRIVER(clCreateProgramWithSource)(context, count, texts, lengths, code);
    }
    const char* both[] = {"#define __EMBEDDED_PROFILE__ 1\n#undef cles_khr_int64\n#define long no_such_type\n", *texts};
    const size_t both_lengths[] = {0, lengths != NULL ? *lengths : 0};
    return DRIVER(clCreateProgramWithSource)(context, 2, both, both_lengths, code);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what, size_t room,
                                void* value, size_t* size) {
    const size_t most = trait("GPU_KERNEL_GROUP");
    return what == CL_KERNEL_WORK_GROUP_SIZE && most != 0
               ? answer(&most, sizeof most, value, size)
               : DRIVER(clGetKernelWorkGroupInfo)(kernel, device, what, room, value, size);
}

static int exceeds(cl_ulong amount, const char* limit) {
    return trait(limit) != 0 && amount > trait(limit);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* awaited,
                              cl_event* event) {
    cl_ulong items = 1;
    for (cl_uint axis = 0; local != NULL && axis < axes; ++axis) {
        items *= local[axis];
    }
    cl_ulong local_bytes = 0;
    clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL);
    if (exceeds(items, "GPU_GROUP") || exceeds(items, "GPU_KERNEL_GROUP")) {
        return CL_INVALID_WORK_GROUP_SIZE;
    }
    if (exceeds(items, "GPU_LAUNCH_GROUP") || exceeds(local_bytes, "GPU_LOCAL")) {
        return CL_OUT_OF_RESOURCES;
    }
    return DRIVER(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, waits, awaited, event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* code) {
    /* Every driver refuses a size of 0 as it does one that is too large. */
    return DRIVER(clCreateBuffer)(context, flags, exceeds(bytes, "GPU_ALLOCATION") ? 0 : bytes, host, code);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void* value, size_t* size) {
    cl_command_type command = 0;
    clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof command, &command, NULL);
    const int is_early = command == CL_COMMAND_MARKER && trait("GPU_EARLY_MARKERS") != 0;
    const cl_int code =
        DRIVER(clGetEventProfilingInfo)(event, is_early ? CL_PROFILING_COMMAND_QUEUED : what, room, value, size);
    if (code == CL_SUCCESS && value != NULL && trait("GPU_TICK") != 0) {
        *(cl_ulong*)value /= trait("GPU_TICK");
    }
    return code;
}

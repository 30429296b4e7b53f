#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "device/cuda/library.h"

namespace aclbench::cuda {

/// A context, a stream, an event, a module or a kernel.
using Handle = void*;

// These numbers are part of the driver's binary interface.
enum Error { success = 0, out_of_memory = 2, no_device = 100, launch_out_of_resources = 701 };
enum DeviceAttribute : int {
    max_threads_per_block = 1,
    max_block_dim_x = 2,
    max_grid_dim_x = 5,
    multiprocessor_count = 16,
    l2_cache_size = 38,
    compute_capability_major = 75,
    compute_capability_minor = 76,
    max_shared_memory_per_block_optin = 97,
};
enum KernelAttribute { kernel_max_threads = 0, kernel_static_shared_bytes = 1, kernel_max_dynamic_shared_bytes = 8 };

/// The part of the driver API that aclbench uses.
struct Driver {
    void* library;

    Function<unsigned> init{library, "cuInit"};
    Function<int*> version{library, "cuDriverGetVersion"};
    Function<int, const char**> error_name{library, "cuGetErrorName"};
    Function<int, const char**> error_text{library, "cuGetErrorString"};

    Function<int*> device_count{library, "cuDeviceGetCount"};
    Function<int*, int> device_at{library, "cuDeviceGet"};
    Function<char*, int, int> device_name{library, "cuDeviceGetName"};
    Function<size_t*, int> device_memory{library, "cuDeviceTotalMem_v2"};
    Function<int*, DeviceAttribute, int> device_attribute{library, "cuDeviceGetAttribute"};

    Function<Handle*, int> retain_primary_context{library, "cuDevicePrimaryCtxRetain"};
    Function<Handle> set_context{library, "cuCtxSetCurrent"};
    Function<> synchronize{library, "cuCtxSynchronize"};
    Function<> reset_persisting_lines{library, "cuCtxResetPersistingL2Cache"};
    /// These two came with CUDA 12.5.
    Function<Handle, Handle> record_context_event{library, "cuCtxRecordEvent"};
    Function<Handle, Handle> make_context_wait{library, "cuCtxWaitEvent"};

    Function<std::byte**, size_t> allocate{library, "cuMemAlloc_v2"};
    Function<std::byte*> free{library, "cuMemFree_v2"};
    Function<std::byte*, const std::byte*, size_t> copy_to_device{library, "cuMemcpyHtoD_v2"};
    Function<std::byte*, const std::byte*, size_t> copy_to_host{library, "cuMemcpyDtoH_v2"};

    Function<Handle*, unsigned> create_stream{library, "cuStreamCreate"};
    Function<Handle, Handle, unsigned> make_stream_wait{library, "cuStreamWaitEvent"};
    Function<Handle, void (*)(void*), void*> launch_host_function{library, "cuLaunchHostFunc"};
    Function<Handle*, unsigned> create_event{library, "cuEventCreate"};
    Function<Handle, Handle> record_event{library, "cuEventRecord"};
    Function<float*, Handle, Handle> elapsed_ms{library, "cuEventElapsedTime"};

    Function<Handle*, const void*> load_module{library, "cuModuleLoadData"};
    Function<Handle*, Handle, const char*> find_kernel{library, "cuModuleGetFunction"};
    Function<int*, KernelAttribute, Handle> kernel_attribute{library, "cuFuncGetAttribute"};
    Function<Handle, KernelAttribute, int> set_kernel_attribute{library, "cuFuncSetAttribute"};
    /// The kernel, the grid, the block, the shared bytes, the stream, the arguments, and null.
    Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**>
        launch{library, "cuLaunchKernel"};
};

/// Loaded and initialised on first use. Throws Refusal with the cause and its remedy.
const Driver& driver();

/// "CUDA_ERROR_INVALID_VALUE (invalid argument)".
std::string describe_error(int code);

/// Throws unless `code` is 0: OutOfMemory where it means that, and otherwise std::runtime_error.
void check(int code, std::string_view action);

/// The newest CUDA that the driver supports: 12040 for 12.4.
int driver_version();

/// A device's primary context, which the CUDA runtime and PyTorch use too, and the harness's stream in it. The context
/// is made current, and lasts as long as the process.
struct Context {
    /// Throws Refusal.
    explicit Context(int device);

    /// Waits for every stream.
    static void finish() { check(driver().synchronize(), "waiting for the device"); }

    Handle handle = nullptr;
    /// It keeps its order with the default stream, which many kernels use.
    Handle stream = nullptr;
};

}  // namespace aclbench::cuda

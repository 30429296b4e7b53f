#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "op/device_arithmetic.h"

namespace aclbench {

enum class DeviceApi { host, opencl, cuda };

/// What the harness needs to know of how a device runs kernels. The defaults are the host's.
struct DeviceCapabilities {
    /// Kernels are code of the worker's own process, with its addresses and its heap.
    bool host_addressable = true;
    /// The harness splits a kernel's work into windows, and chooses the number of threads.
    bool splits_windows = true;
    /// Work has only been enqueued when the function that starts it returns.
    bool queues_work = false;
    /// Configuring a kernel may build programs, and so may its first launch.
    bool compiles = false;
    /// A new worker must open the device and build its programs again.
    bool restart_is_costly = false;
};

struct DeviceInfo {
    enum class Kind { cpu, gpu, other };
    std::string name;
    std::string vendor;
    std::string driver;
    Kind kind = Kind::cpu;
    DeviceApi api = DeviceApi::host;
    DeviceCapabilities capabilities;
    /// A simulator or a sanitizer watches each access. It is very slow, and its times mean nothing.
    bool simulated = false;
    /// Buffers are host memory with an unmapped page beside them.
    bool has_guard_pages = false;
    int64_t compute_units = 1;
    int64_t memory_bytes = 0;
    int64_t max_buffer_bytes = 0;
    /// The last-level cache.
    int64_t cache_bytes = 0;

    // Not the host. CUDA calls a work-group a block, and local memory shared memory.
    int64_t max_work_group_size = 0;
    std::vector<int64_t> max_work_item_sizes;
    /// On each axis. Empty if there is no limit.
    std::vector<int64_t> max_group_counts;
    int64_t local_memory_bytes = 0;
    int64_t base_alignment_bytes = 1;

    /// CUDA only: 90 for compute capability 9.0.
    int64_t compute_capability = 0;

    // OpenCL only.
    std::string extensions;
    DeviceArithmetic arithmetic;
    int64_t preferred_float_width = 1;
    bool has_image_from_buffer = false;
    int64_t image_pitch_alignment_pixels = 0;
    int64_t image_base_alignment_pixels = 0;
    int64_t max_image_width = 0;
    int64_t max_image_height = 0;
};

struct BufferRequest {
    enum class Edge { front, back };
    int64_t bytes = 0;
    /// The device raises this to the alignment that it promises kernels.
    int64_t alignment = 1;
    /// The end that lies against a guard page, as closely as the alignment allows.
    Edge guarded_edge = Edge::front;
    /// Bytes after the end that stay readable all the same.
    int64_t readable_after = 0;
    /// Huge and mostly untouched: no memory is to be committed for it.
    bool sparse = false;
};

/// Device memory between two guard bands, which kernels must leave alone.
class Buffer {
public:
    enum class Access { read, overwrite };
    virtual ~Buffer() = default;

    /// What goes into a TensorPack.
    virtual void* handle() const = 0;
    /// The sizes of the guard bands, in bytes; either may be 0.
    virtual int64_t band_before() const = 0;
    virtual int64_t band_after() const = 0;
    /// The address at which kernels see the first byte if they run in this process, or else null.
    virtual const std::byte* host_address() const = 0;

    /// The first byte, for the host; the bands lie directly before and after the buffer. Valid until `unmap`.
    /// With `overwrite` the old contents are undefined, and what the host writes reaches the device at `unmap`.
    virtual std::byte* map(Access access) = 0;
    virtual void unmap() = 0;
    /// These copy the first bytes alone, after all enqueued work.
    virtual void read(std::byte* to, int64_t bytes) {
        std::copy_n(map(Access::read), bytes, to);
        unmap();
    }
    virtual void write(const std::byte* from, int64_t bytes) {
        std::copy_n(from, bytes, map(Access::overwrite));
        unmap();
    }
    /// Gives the memory back to the system and keeps the addresses, which then read as zeros. False if it cannot.
    virtual bool discard() { return false; }
};

/// Something wrong that a simulator or a sanitizer saw a kernel do.
struct DeviceFinding {
    enum class Kind { out_of_bounds, race, uninitialised, simulator_failure, other };
    Kind kind = Kind::other;
    /// With the source line.
    std::string message;
};

/// The objects of a device's own API that plugins work with. For OpenCL they are the `cl_context`, the `cl_device_id`
/// and an in-order `cl_command_queue`. For CUDA they are the primary context, the device's number and a stream.
struct NativeHandles {
    void* context = nullptr;
    void* device = nullptr;
    void* queue = nullptr;
};

/// What a device's clock has learnt about the calls of one kernel.
struct CallTraits {
    /// How many calls are enqueued before the device may start on them. 0 if the calls wait for the device.
    int64_t held_calls = 256;
    /// The shortest time that the host has taken to enqueue one call.
    double enqueue_ns = std::numeric_limits<double>::infinity();
    /// Calls in a row that did not return while the device was held back.
    int stalls = 0;
    /// A call has left work on a queue that the harness's queue does not wait for.
    bool leaves_work_behind = false;
};

class Launcher;

/// Where kernels run: the host, or an OpenCL or CUDA device.
class Device {
public:
    virtual ~Device() = default;

    virtual const DeviceInfo& info() const = 0;
    /// Throws OutOfMemory.
    virtual std::unique_ptr<Buffer> allocate(const BufferRequest& request) = 0;
    /// Waits for all enqueued work, and throws if any of it failed.
    virtual void finish() = 0;
    /// Calls `work`, waits for all that it enqueued, and returns how long the device took, in nanoseconds.
    virtual double time(const std::function<void()>& work) = 0;
    /// The same for a number of calls together.
    virtual double time_calls(const std::function<void()>& call, int64_t calls, CallTraits& /*traits*/) {
        return time([&] {
            for (int64_t made = 0; made < calls; ++made) {
                call();
            }
        });
    }
    /// Lets the cache evict the lines that a kernel has asked it to keep.
    virtual void release_persisting_lines() {}
    /// The error after which this process can no longer use the device. Empty if there has been none.
    virtual std::string fatal_error() { return {}; }
    /// What was found since the last call.
    virtual std::vector<DeviceFinding> take_findings() { return {}; }
    /// The time spent building programs so far.
    virtual double compile_ns() const { return 0; }
    /// Null unless the device compiles.
    virtual Launcher* launcher() { return nullptr; }
    virtual NativeHandles native_handles() const { return {}; }
    /// Makes later buffers ones that can have sub-buffers. True if that costs them the guard band at their front.
    virtual bool allow_sub_buffers() { return false; }
};

}  // namespace aclbench

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "device/host/scheduler.h"
#include "op/launcher.h"

namespace aclbench {

/// How a kernel uses memory: it writes about as much as it reads, mostly reads, mostly writes, or overwrites what it
/// has read.
enum class Traffic { copy, read, write, update };

/// Runs, or on a device with a queue enqueues, a fixed piece of work.
using Work = std::function<void()>;

struct Arithmetic {
    Work work;
    double operations = 0;
};

/// Streams start at a multiple of this many bytes and move a multiple of it.
constexpr int64_t stream_unit = 1024;

/// The harness's own kernels for one device. No one way is the fastest everywhere, so there are several of each kind.
/// `threads` matters on the host only.
class Workloads {
public:
    virtual ~Workloads() = default;

    /// Multiply-adds in registers, in each way that a kernel on this type could use; the first is on floats. One round
    /// takes about 0.1 ms, and is a probe, for which the first way is enough.
    virtual std::vector<Arithmetic> arithmetic(DType dtype, int64_t rounds, int threads) = 0;
    /// Only a copy uses `to`. On the host, the first copy is `memcpy`.
    virtual std::vector<Work> streams(Traffic traffic, Buffer& from, Buffer& to, int64_t offset, int64_t bytes,
                                      int threads) = 0;
    /// Reads `bytes` through every cache that the threads use.
    virtual Work sweep(Buffer& buffer, int64_t bytes, int threads) = 0;
    /// Writes data that no memory system can share or compress.
    virtual Work fill(Buffer& buffer, int64_t bytes) = 0;
    /// Of any size.
    virtual Work copy(Buffer& from, Buffer& to, int64_t bytes) = 0;
    /// Writes `count` elements at scattered places of `to`. `table` starts with their byte offsets, as int64_t, and has
    /// their values from byte `values` on.
    virtual Work scatter(Buffer& table, int64_t values, Buffer& to, int64_t count, int64_t item_bytes) = 0;
};

std::unique_ptr<Workloads> make_host_workloads(Scheduler& scheduler);
/// For a device that compiles.
std::unique_ptr<Workloads> make_device_workloads(Device& device);

}  // namespace aclbench

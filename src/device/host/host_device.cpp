#include "device/host/host_device.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "base/parallel.h"
#include "base/system_limits.h"
#include "device/host/guarded_memory.h"
#include "device/host/processors.h"

namespace aclbench {
namespace {

class HostBuffer final : public Buffer {
public:
    explicit HostBuffer(const BufferRequest& request) : memory_(request) {}

    void* handle() const override { return memory_.data(); }
    int64_t band_before() const override { return memory_.band_before(); }
    int64_t band_after() const override { return memory_.band_after(); }
    const std::byte* host_address() const override { return memory_.data(); }
    std::byte* map(Access /*access*/) override { return memory_.data(); }
    void unmap() override {}
    bool discard() override { return memory_.discard(); }

private:
    GuardedMemory memory_;
};

int64_t last_level_cache_bytes() {
    int64_t largest = 0;
    for (int index = 0; index < 5; ++index) {
        const std::string path = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index) + "/size";
        largest = std::max(largest, labelled_number(path) << 10);
    }
    return largest > 0 ? largest : int64_t{32} << 20;  // Many Arm boards do not say.
}

}  // namespace

HostDevice::HostDevice() {
    info_.name = processor_name();
    info_.driver = "host";
    info_.has_guard_pages = true;
    info_.compute_units = available_cores();
    info_.memory_bytes = info_.max_buffer_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    info_.cache_bytes = last_level_cache_bytes();
}

std::unique_ptr<Buffer> HostDevice::allocate(const BufferRequest& request) {
    return std::make_unique<HostBuffer>(request);
}

double HostDevice::time(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

int64_t available_host_memory() {
    const int64_t available = labelled_number("/proc/meminfo", "MemAvailable") << 10;
    return std::min(available, cgroup_memory_left().value_or(available));
}

}  // namespace aclbench

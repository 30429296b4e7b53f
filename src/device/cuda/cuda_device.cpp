#include <array>
#include <bit>
#include <cstdlib>
#include <fstream>

#include "base/arithmetic.h"
#include "base/text.h"
#include "device/accelerator/banded_buffers.h"
#include "device/accelerator/device_module.h"
#include "device/cuda/plan_kernel.h"
#include "device/cuda/sanitizer_log.h"
#include "device/cuda/stream_clock.h"

namespace aclbench::cuda {
namespace {

/// The supervisor sets this for a worker that it starts under compute-sanitizer.
const char* sanitizer_log_path() {
    return std::getenv("ACLBENCH_SANITIZER_LOG");
}

int device_at(int index) {
    int device = 0;
    check(driver().device_at(&device, index), "finding a device");
    return device;
}

DeviceInfo describe_device(int device) {
    const auto number = [&](DeviceAttribute attribute, int axis = 0) {
        int value = 0;
        check(driver().device_attribute(&value, static_cast<DeviceAttribute>(attribute + axis), device),
              "describing a device");
        return value;
    };
    std::array<char, 256> name{};
    size_t memory = 0;
    check(driver().device_name(name.data(), name.size() - 1, device), "describing a device");
    check(driver().device_memory(&memory, device), "describing a device");

    DeviceInfo info;
    info.name = name.data();
    info.vendor = "NVIDIA";
    info.driver = fmt::format("CUDA {}.{}", driver_version() / 1000, driver_version() % 1000 / 10);
    info.kind = DeviceInfo::Kind::gpu;
    info.api = DeviceApi::cuda;
    info.capabilities = accelerator_capabilities;
    info.simulated = sanitizer_log_path() != nullptr;
    info.compute_units = number(multiprocessor_count);
    info.memory_bytes = info.max_buffer_bytes = static_cast<int64_t>(memory);
    info.cache_bytes = number(l2_cache_size);
    info.max_work_group_size = number(max_threads_per_block);
    for (int axis = 0; axis < 3; ++axis) {
        info.max_work_item_sizes.push_back(number(max_block_dim_x, axis));
        info.max_group_counts.push_back(number(max_grid_dim_x, axis));
    }
    info.local_memory_bytes = number(max_shared_memory_per_block_optin);
    info.base_alignment_bytes = 256;
    info.compute_capability = 10 * number(compute_capability_major) + number(compute_capability_minor);
    return info;
}

class CudaMemory final : public DeviceMemory {
public:
    explicit CudaMemory(int64_t bytes) {
        check(driver().allocate(&address_, bytes), "allocating " + format_bytes(static_cast<double>(bytes)));
    }
    CudaMemory(const CudaMemory&) = delete;
    CudaMemory& operator=(const CudaMemory&) = delete;
    ~CudaMemory() override { driver_.free.call_quietly(address_); }

    std::shared_ptr<void> handle(int64_t offset, int64_t /*bytes*/) override {
        return {std::shared_ptr<void>(), address_ + offset};
    }
    int64_t first_aligned(int64_t alignment) const override {
        const auto address = reinterpret_cast<intptr_t>(address_);
        return round_up(address, alignment) - address;
    }
    void read(int64_t offset, int64_t bytes, std::byte* to) override {
        Context::finish();
        check(driver().copy_to_host(to, address_ + offset, bytes), "reading a buffer");
    }
    /// A copy may return before its data has arrived, and it does not keep its order with every stream.
    void write(int64_t offset, int64_t bytes, const std::byte* from) override {
        Context::finish();
        check(driver().copy_to_device(address_ + offset, from, bytes), "writing a buffer");
        Context::finish();
    }

private:
    const Driver& driver_ = driver();
    std::byte* address_ = nullptr;
};

class CudaDevice final : public Device, public Launcher {
public:
    explicit CudaDevice(int device)
        : device_(device),
          info_(describe_device(device)),
          context_(device),
          clock_(context_),
          buffers_(info_, [](int64_t bytes) { return std::make_unique<CudaMemory>(bytes); }),
          programs_(info_) {
        if (info_.simulated) {
            sanitizer_log_.open(sanitizer_log_path());
            // A sanitizer that cannot watch this device would pass every case.
            for (const DeviceFinding& finding : parse_sanitizer_log(sanitizer_log_)) {
                throw Refusal("compute-sanitizer cannot check this device: " + finding.message);
            }
        }
    }

    const DeviceInfo& info() const override { return info_; }
    std::unique_ptr<Buffer> allocate(const BufferRequest& request) override { return buffers_.allocate(request); }
    void finish() override { Context::finish(); }
    double compile_ns() const override { return programs_.compile_ns(); }

    double time(const std::function<void()>& work) override {
        CallTraits traits;
        return time_calls(work, 1, traits);
    }
    double time_calls(const std::function<void()>& call, int64_t calls, CallTraits& traits) override {
        return clock_.time_calls(call, calls, traits);
    }

    /// The L2 cache has persisting lines only from compute capability 8.0 on.
    void release_persisting_lines() override {
        if (info_.compute_capability >= 80) {
            check(driver().reset_persisting_lines(), "releasing the cache's persisting lines");
        }
    }

    /// An error that ruins the context is returned by every later call, and any other only once.
    std::string fatal_error() override {
        const int code = driver().synchronize() == success ? success : driver().synchronize();
        if (code == success) {
            return {};
        }
        const std::vector<DeviceFinding> findings = take_findings();
        return fmt::format("the device stopped with {}; {}", describe_error(code),
                           !findings.empty() ? findings.front().message
                           : info_.simulated ? "compute-sanitizer gives no cause"
                                             : "--sanitize finds the line of a stray access");
    }

    std::vector<DeviceFinding> take_findings() override {
        if (!sanitizer_log_.is_open()) {
            return {};
        }
        sanitizer_log_.clear();
        return parse_sanitizer_log(sanitizer_log_);
    }

    std::unique_ptr<Kernel> instantiate(const LaunchPlan& plan) override {
        return make_plan_kernel(plan, programs_, context_.stream, info_);
    }

    std::vector<std::string> parameters_of(const Launch& launch) override {
        std::vector<std::string> declared;
        for (const KernelParameter& parameter : programs_.build(launch.program, launch.entry).parameters) {
            declared.push_back(parameter.declaration());
        }
        return declared;
    }

    bool can_build(const ProgramSource& program) override { return programs_.can_build(program); }
    Launcher* launcher() override { return this; }

    NativeHandles native_handles() const override {
        clock_.expect_other_streams();
        return {context_.handle, std::bit_cast<void*>(intptr_t{device_}), context_.stream};
    }

private:
    int device_;
    DeviceInfo info_;
    Context context_;
    mutable StreamClock clock_;
    BandedAllocator buffers_;
    ProgramBuilder programs_;
    std::ifstream sanitizer_log_;
};

std::vector<DeviceInfo> list_cuda_devices() {
    int count = 0;
    check(driver().device_count(&count), "counting the CUDA devices");
    require(count > 0, "the CUDA driver finds no device");
    std::vector<DeviceInfo> devices(count);
    for (int index = 0; index < count; ++index) {
        devices[index] = describe_device(device_at(index));
    }
    return devices;
}

std::unique_ptr<Device> open_cuda_device(int index) {
    return std::make_unique<CudaDevice>(device_at(index));
}

}  // namespace
}  // namespace aclbench::cuda

const aclbench::DeviceModule* aclbench_device_module() {
    static const aclbench::DeviceModule module{aclbench::cuda::list_cuda_devices, aclbench::cuda::open_cuda_device};
    return &module;
}

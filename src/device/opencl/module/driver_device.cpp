#include <cstdlib>
#include <fstream>

#include "device/accelerator/device_module.h"
#include "device/opencl/module/buffers.h"
#include "device/opencl/module/plan_kernel.h"
#include "device/opencl/oclgrind_log.h"

namespace aclbench {
namespace {

/// A platform whose driver fails to answer has no devices, and the others still serve.
std::vector<cl::Device> devices_of_all_platforms() {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> all;
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        all.insert(all.end(), devices.begin(), devices.end());
    }
    return all;
}

template <class Number>
int64_t device_number(const cl::Device& device, cl_device_info what) {
    Number number = 0;
    device.getInfo(what, &number);
    return static_cast<int64_t>(number);
}

/// Drivers pad these with spaces.
std::string device_text(const cl::Device& device, cl_device_info what) {
    std::string text;
    device.getInfo(what, &text);
    text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

/// A device without the type reports no capabilities at all. Its kernels then compute in f32.
DeviceArithmetic::Floats describe_floats(const cl::Device& device, cl_device_info what) {
    const int64_t config = device_number<cl_device_fp_config>(device, what);
    const auto lacks = [config](int64_t capability) { return config != 0 && (config & capability) == 0; };
    return {lacks(CL_FP_DENORM), lacks(CL_FP_ROUND_TO_NEAREST), lacks(CL_FP_INF_NAN)};
}

DeviceArithmetic describe_arithmetic(const cl::Device& device) {
    DeviceArithmetic arithmetic{describe_floats(device, CL_DEVICE_HALF_FP_CONFIG),
                                describe_floats(device, CL_DEVICE_SINGLE_FP_CONFIG),
                                device_text(device, CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE"};
    // That profile lets even vload_half and vstore_half flush.
    arithmetic.f16.flushes_subnormals |= arithmetic.is_embedded;
    return arithmetic;
}

DeviceInfo describe_device(const cl::Device& device) {
    DeviceInfo info;
    info.name = device_text(device, CL_DEVICE_NAME);
    info.vendor = device_text(device, CL_DEVICE_VENDOR);
    info.driver = device_text(device, CL_DRIVER_VERSION);
    info.api = DeviceApi::opencl;
    info.capabilities = accelerator_capabilities;
    info.simulated = info.vendor == "Oclgrind";
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>() & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT};
    info.kind = type == CL_DEVICE_TYPE_CPU   ? DeviceInfo::Kind::cpu
                : type == CL_DEVICE_TYPE_GPU ? DeviceInfo::Kind::gpu
                                             : DeviceInfo::Kind::other;
    info.has_guard_pages = info.kind == DeviceInfo::Kind::cpu;
    info.compute_units = device_number<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    info.memory_bytes = device_number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    info.max_buffer_bytes = device_number<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info.cache_bytes = device_number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);

    info.extensions = device_text(device, CL_DEVICE_EXTENSIONS);
    info.arithmetic = describe_arithmetic(device);
    info.max_work_group_size = device_number<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    const std::vector<size_t> item_sizes = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    info.max_work_item_sizes.assign(item_sizes.begin(), item_sizes.end());
    info.max_work_item_sizes.resize(3, 1);
    info.local_memory_bytes = device_number<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
    info.base_alignment_bytes = std::max<int64_t>(device_number<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
    info.preferred_float_width = device_number<cl_uint>(device, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT);
    info.max_image_width = device_number<size_t>(device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    info.max_image_height = device_number<size_t>(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
    info.has_image_from_buffer = info.extensions.find("cl_khr_image2d_from_buffer") != std::string::npos;
    if (info.has_image_from_buffer) {
        // The extension's two queries, which OpenCL 1.2's headers do not name.
        constexpr cl_device_info pitch_alignment = 0x104A;
        constexpr cl_device_info base_address_alignment = 0x104B;
        info.image_pitch_alignment_pixels = device_number<cl_uint>(device, pitch_alignment);
        info.image_base_alignment_pixels = device_number<cl_uint>(device, base_address_alignment);
    }
    return info;
}

class DriverDevice final : public Device, public Launcher {
public:
    explicit DriverDevice(const cl::Device& device)
        : info_(describe_device(device)), queue_(device), buffers_(queue_, info_), programs_(queue_, info_) {
        info_.has_guard_pages = info_.has_guard_pages && works_in_host_memory(queue_, info_.base_alignment_bytes);
        if (const char* log = std::getenv("OCLGRIND_LOG"); log != nullptr && info_.simulated) {
            simulator_log_.open(log);
        }
    }

    const DeviceInfo& info() const override { return info_; }
    std::unique_ptr<Buffer> allocate(const BufferRequest& request) override { return buffers_.allocate(request); }
    void finish() override { queue_.finish(); }
    double time(const std::function<void()>& work) override { return queue_.time(work); }
    /// On a CPU, the delay would take a core from the host.
    double time_calls(const std::function<void()>& call, int64_t calls, CallTraits& traits) override {
        return info_.kind == DeviceInfo::Kind::gpu && !info_.simulated ? queue_.time_held_calls(call, calls, traits)
                                                                       : Device::time_calls(call, calls, traits);
    }
    double compile_ns() const override { return programs_.compile_ns(); }

    std::vector<DeviceFinding> take_findings() override {
        if (!simulator_log_.is_open()) {
            return {};
        }
        simulator_log_.clear();
        return parse_oclgrind_log(simulator_log_, simulated_programs_);
    }

    std::unique_ptr<Kernel> instantiate(const LaunchPlan& plan) override {
        if (info_.simulated) {
            simulated_programs_.clear();
            for (const Launch& launch : plan.launches) {
                simulated_programs_.push_back(launch.program);
            }
        }
        return make_plan_kernel(plan, programs_, queue_, info_);
    }

    std::vector<std::string> parameters_of(const Launch& launch) override {
        std::vector<std::string> declared;
        for (const KernelParameter& parameter : programs_.build(launch.program).kernels.at(launch.entry).parameters) {
            declared.push_back(parameter.declaration());
        }
        return declared;
    }

    bool can_build(const ProgramSource& program) override { return programs_.build(program).failure.empty(); }
    bool allow_sub_buffers() override { return buffers_.allow_sub_buffers(); }
    Launcher* launcher() override { return this; }
    NativeHandles native_handles() const override { return {queue_.context()(), queue_.device()(), queue_.share()}; }

private:
    DeviceInfo info_;
    CommandQueue queue_;
    BufferAllocator buffers_;
    ProgramBuilder programs_;
    std::ifstream simulator_log_;
    std::vector<ProgramSource> simulated_programs_;
};

std::vector<DeviceInfo> list_driver_devices() {
    std::vector<DeviceInfo> infos;
    for (const cl::Device& device : devices_of_all_platforms()) {
        infos.push_back(describe_device(device));
    }
    return infos;
}

std::unique_ptr<Device> open_driver_device(int index) {
    // By default Oclgrind falls silent for good after 1000 messages, and every later case would pass.
    setenv("OCLGRIND_MAX_ERRORS", "2000000000", 1);
    return std::make_unique<DriverDevice>(devices_of_all_platforms().at(index));
}

}  // namespace
}  // namespace aclbench

const aclbench::DeviceModule* aclbench_device_module() {
    static const aclbench::DeviceModule module{aclbench::list_driver_devices, aclbench::open_driver_device};
    return &module;
}

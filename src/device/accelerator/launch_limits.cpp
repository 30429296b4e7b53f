#include "device/accelerator/launch_limits.h"

#include <utility>

#include "base/arithmetic.h"
#include "base/text.h"

namespace aclbench {
namespace {

/// What the device's API calls things.
struct LaunchWords {
    const char* local;
    const char* groups;
    const char* items;
    const char* memory;
};

LaunchWords words_of(const DeviceInfo& device) {
    return device.api == DeviceApi::cuda ? LaunchWords{"block", "blocks", "threads", "shared"}
                                         : LaunchWords{"local", "work-groups", "items", "local"};
}

void require_ranges_fit(const Launch& launch, const DeviceInfo& device) {
    const LaunchWords words = words_of(device);
    const size_t axes = launch.global.size();
    require(axes >= 1 && axes <= 3, "{} has {} global sizes; a launch has 1 to 3", launch.entry, axes);
    require(launch.local.empty() || launch.local.size() == axes, "{} has {} global sizes but {} local ones",
            launch.entry, axes, launch.local.size());
    for (size_t axis = 0; axis < launch.local.size(); ++axis) {
        require(launch.local[axis] >= 1 && launch.local[axis] <= device.max_work_item_sizes[axis],
                "{} has a {} size of {} on axis {}; the device allows 1 to {}", launch.entry, words.local,
                launch.local[axis], axis, device.max_work_item_sizes[axis]);
        if (!device.max_group_counts.empty()) {
            const int64_t count = launch.global[axis] / launch.local[axis];
            require(count >= 0 && count <= device.max_group_counts[axis],
                    "{} has {} {} on axis {}; the device allows 0 to {}", launch.entry, count, words.groups, axis,
                    device.max_group_counts[axis]);
        }
    }
    for (const int64_t size : launch.global) {
        require(size >= 0, "{} has the negative global size {}", launch.entry, size);
    }
    const int64_t group = element_count(launch.local);
    require(group <= device.max_work_group_size, "{} has {} of {} {}; the device allows {}", launch.entry, words.groups,
            group, words.items, device.max_work_group_size);
}

int64_t dynamic_local_bytes(const Launch& launch) {
    require(launch.shared_bytes >= 0, "{} asks for {} bytes of shared memory", launch.entry, launch.shared_bytes);
    int64_t bytes = launch.shared_bytes;
    for (const Argument& argument : launch.arguments) {
        if (const auto* local = std::get_if<LocalArgument>(&argument)) {
            require(local->bytes >= 0, "{} asks for {} bytes of local memory", launch.entry, local->bytes);
            bytes = checked_add(bytes, local->bytes);
        }
    }
    return bytes;
}

/// Stands in for a device, and reports lower limits than it does, so that a smaller plan is made.
class DeviceWithLimits final : public Device {
public:
    explicit DeviceWithLimits(Device& device) : device_(device), info_(device.info()) {}

    /// Lowers the limit that the kernel exceeded. Returns false if it cannot be lowered further.
    bool lower_to(const KernelLimit& limit) {
        int64_t& value = limit.max_group_size > 0 ? info_.max_work_group_size : info_.local_memory_bytes;
        const int64_t lower = limit.max_group_size > 0 ? limit.max_group_size : value / 2;
        return lower < std::exchange(value, lower);
    }

    const DeviceInfo& info() const override { return info_; }
    std::unique_ptr<Buffer> allocate(const BufferRequest& request) override { return device_.allocate(request); }
    void finish() override { device_.finish(); }
    double time(const std::function<void()>& work) override { return device_.time(work); }
    Launcher* launcher() override { return device_.launcher(); }

private:
    Device& device_;
    DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Kernel> instantiate_to_fit(Device& device, const std::function<LaunchPlan(Device&)>& plan) {
    for (DeviceWithLimits limited(device);;) {
        try {
            return device.launcher()->instantiate(plan(limited));
        } catch (const KernelLimit& limit) {
            if (!limited.lower_to(limit)) {
                throw;
            }
        }
    }
}

void require_within_kernel_limits(const Launch& launch, int64_t max_group_size, int64_t static_local_bytes,
                                  const DeviceInfo& device) {
    const LaunchWords words = words_of(device);
    if (const int64_t group = element_count(launch.local); group > max_group_size) {
        throw KernelLimit(fmt::format("{} has {} of {} {}; as built, it allows {}", launch.entry, words.groups, group,
                                      words.items, max_group_size),
                          max_group_size);
    }
    const int64_t bytes = checked_add(static_local_bytes, dynamic_local_bytes(launch));
    if (bytes > device.local_memory_bytes) {
        throw KernelLimit(fmt::format("{} needs {} bytes of {} memory; the device has {}", launch.entry, bytes,
                                      words.memory, device.local_memory_bytes),
                          0);
    }
}

void require_within_device_limits(const LaunchPlan& plan, const DeviceInfo& device) {
    for (const Launch& launch : plan.launches) {
        require_ranges_fit(launch, device);
        require_within_kernel_limits(launch, device.max_work_group_size, 0, device);
        for (const Argument& argument : launch.arguments) {
            if (const auto* image = std::get_if<ImageArgument>(&argument)) {
                require(device.has_image_from_buffer,
                        "the device cannot lay an image over a buffer (cl_khr_image2d_from_buffer)");
                require(image->width >= 1 && image->width <= device.max_image_width && image->height >= 1 &&
                            image->height <= device.max_image_height,
                        "an image of {}x{} pixels is outside the device's limit of {}x{}", image->width, image->height,
                        device.max_image_width, device.max_image_height);
            }
        }
    }
}

void require_image_fits(const ImageArgument& image, const TensorDesc& tensor, const DeviceInfo& device) {
    require(tensor.item_bytes() <= 4, "no image format holds {}", dtype_name(tensor.dtype));
    const int64_t pixel_bytes = 4 * tensor.item_bytes();
    const int64_t pitch_unit = pixel_bytes * std::max<int64_t>(device.image_pitch_alignment_pixels, 1);
    require(image.pitch_bytes % pitch_unit == 0,
            "the image over {} has a pitch of {} bytes; the device needs a multiple of {}", tensor.name,
            image.pitch_bytes, pitch_unit);
    require(image.pitch_bytes >= checked_mul(image.width, pixel_bytes),
            "the image over {} has a pitch of {} bytes, less than its {}", tensor.name, image.pitch_bytes,
            plural(image.width, "pixel"));
    require(checked_mul(image.pitch_bytes, image.height) <= tensor.buffer_bytes(),
            "the image over {} has {} rows of {} bytes, but the buffer has only {}", tensor.name, image.height,
            image.pitch_bytes, tensor.buffer_bytes());
}

}  // namespace aclbench

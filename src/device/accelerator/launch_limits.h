#pragma once

#include <functional>
#include <memory>

#include "op/launcher.h"

namespace aclbench {

/// A kernel, as built, has no room for its launch. That shows only after building, so a smaller plan may still fit.
struct KernelLimit : Refusal {
    /// `most_items` is the kernel's largest work-group, or 0 if it is local memory that ran out.
    KernelLimit(const std::string& message, int64_t most_items) : Refusal(message), max_group_size(most_items) {}

    int64_t max_group_size;
};

/// Instantiates what `plan` makes for the device. While a built kernel has no room for its launch, `plan` is asked
/// again, for a device with smaller work-groups or less local memory. Throws as Launcher::instantiate does.
std::unique_ptr<Kernel> instantiate_to_fit(Device& device, const std::function<LaunchPlan(Device&)>& plan);

/// Refuses a plan that exceeds one of the device's limits, as far as that shows without building it.
void require_within_device_limits(const LaunchPlan& plan, const DeviceInfo& device);

/// Refuses an image that the device cannot lay over this tensor's buffer.
void require_image_fits(const ImageArgument& image, const TensorDesc& tensor, const DeviceInfo& device);

/// Throws KernelLimit for a launch that its kernel, as built, has no room for.
void require_within_kernel_limits(const Launch& launch, int64_t max_group_size, int64_t static_local_bytes,
                                  const DeviceInfo& device);

}  // namespace aclbench

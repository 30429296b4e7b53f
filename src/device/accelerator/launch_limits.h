#pragma once

#include "op/device.h"
#include "op/launch_plan.h"

namespace aclbench {

/// Refuses a plan that exceeds one of the device's limits, as far as that shows without building it.
void require_within_device_limits(const LaunchPlan& plan, const DeviceInfo& device);

/// Refuses an image that the device cannot lay over this tensor's buffer.
void require_image_fits(const ImageArgument& image, const TensorDesc& tensor, const DeviceInfo& device);

/// Refuses a launch that its kernel, as built, has no room for.
void require_within_kernel_limits(const Launch& launch, int64_t max_group_size, int64_t static_local_bytes,
                                  const DeviceInfo& device);

}  // namespace aclbench

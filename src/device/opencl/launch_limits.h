#pragma once

#include "op/device.h"
#include "op/launch_plan.h"

namespace aclbench {

/// Refuses a plan that exceeds one of the device's limits, as far as that shows without building it.
void require_within_device_limits(const LaunchPlan& plan, const DeviceInfo& device);

/// Refuses an image that the device cannot lay over this tensor's buffer.
void require_image_fits(const ImageArgument& image, const TensorDesc& tensor, const DeviceInfo& device);

/// The bytes of a launch's LocalArguments.
int64_t local_argument_bytes(const Launch& launch);

}  // namespace aclbench

#pragma once

#include "op/device.h"

namespace aclbench {

/// The machine's own processor and memory.
class HostDevice final : public Device {
public:
    HostDevice();

    const DeviceInfo& info() const override { return info_; }
    std::unique_ptr<Buffer> allocate(const BufferRequest& request) override;
    void finish() override {}
    double time(const std::function<void()>& work) override;

private:
    DeviceInfo info_;
};

/// What the host can still give without swapping, within the container's limit.
int64_t available_host_memory();

}  // namespace aclbench

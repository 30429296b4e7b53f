#include "device/cuda/plan_kernel.h"

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "device/accelerator/launch_limits.h"
#include "device/cuda/device_code.h"

namespace aclbench::cuda {
namespace {

/// The message of the first line in the log that has `words`. Empty if none has.
std::string message_with(const std::string& log, std::string_view words) {
    const size_t at = log.find(words);
    return at == std::string::npos ? "" : log.substr(at, log.find('\n', at) - at);
}

[[noreturn]] void explain_failed_build(const Launch& launch, size_t launch_index, const std::string& log,
                                       ProgramBuilder& programs) {
    const std::string excess = message_with(log, "uses too much shared data");
    require(excess.empty(), "{} {}", launch.entry, excess);
    // NVRTC reports the errors of an entry's name under this file name.
    const std::string about_entry = message_with(log, "__nv_name_map(");
    if (about_entry.empty() || !programs.can_build(launch.program)) {
        throw BuildError(log);
    }
    const std::vector<std::string> names = kernel_names(launch.program.text);
    if (std::ranges::count(names, launch.entry.substr(0, launch.entry.find('<'))) == 0) {
        throw missing_entry(launch, launch_index, names);
    }
    throw SignatureError(
        fmt::format("'{}' names no one kernel of {}: {}; give its namespace and its template arguments, if it has any",
                    launch.entry, launch.program.name, about_entry.substr(about_entry.find("error") + 7)),
        launch_index, SignatureError::Part::entry);
}

class PlanKernel final : public Kernel {
public:
    PlanKernel(const LaunchPlan& plan, ProgramBuilder& programs, Handle stream, const DeviceInfo& device)
        : stream_(stream), requirements_(plan.requirements) {
        require_within_device_limits(plan, device);
        for (size_t index = 0; index < plan.launches.size(); ++index) {
            const Launch& launch = plan.launches[index];
            const BuiltKernel& kernel = programs.build(launch.program, launch.entry);
            if (kernel.handle == nullptr) {
                explain_failed_build(launch, index, kernel.failure, programs);
            }
            check_signature(launch, index, kernel.parameters, [&](size_t parameter, const ValueArgument& value) {
                return value.bytes.size() == kernel.parameter_bytes[parameter];
            });
            require_within_kernel_limits(launch, kernel.max_threads, kernel.static_shared_bytes, device);
            // A kernel gets more than 48 KiB only on request.
            if (launch.shared_bytes + kernel.static_shared_bytes > 48 << 10) {
                const auto most = static_cast<int>(device.local_memory_bytes - kernel.static_shared_bytes);
                check(driver().set_kernel_attribute(kernel.handle, kernel_max_dynamic_shared_bytes, most),
                      "asking for shared memory");
            }
            add_step(launch, kernel);
        }
    }

    Requirements requirements() const override { return requirements_; }
    void prepare(const TensorPack& pack) override { enqueue(pack, true); }
    void run(const TensorPack& pack, const Window& /*window*/, int /*thread*/) const override { enqueue(pack, false); }

private:
    struct Step {
        Handle kernel;
        std::string entry;
        std::vector<Argument> arguments;
        unsigned shared_bytes;
        bool once;
        std::array<unsigned, 3> grid{1, 1, 1};
        std::array<unsigned, 3> block{1, 1, 1};
    };

    void add_step(const Launch& launch, const BuiltKernel& kernel) {
        Step step{kernel.handle, launch.entry, launch.arguments, static_cast<unsigned>(launch.shared_bytes),
                  launch.once};
        for (size_t axis = 0; axis < launch.global.size(); ++axis) {
            step.block[axis] = static_cast<unsigned>(launch.local.at(axis));
            step.grid[axis] = static_cast<unsigned>(ceil_div(launch.global[axis], launch.local[axis]));
        }
        if (std::ranges::count(step.grid, 0U) == 0) {  // The driver rejects an empty grid.
            steps_.push_back(std::move(step));
        }
    }

    static void* address_for(const Argument& argument, const TensorPack& pack) {
        const auto* tensor = std::get_if<TensorArgument>(&argument);
        if (tensor == nullptr || tensor->index < 0) {
            return tensor == nullptr ? pack.workspace : nullptr;
        }
        const PackedTensor& packed = pack[tensor->index];
        return tensor->at_first_element && packed.buffer != nullptr ? packed.first<void>() : packed.buffer;
    }

    void enqueue(const TensorPack& pack, bool once) const {
        for (const Step& step : steps_) {
            if (step.once != once) {
                continue;
            }
            std::vector<void*> addresses(step.arguments.size());
            std::vector<void*> arguments(step.arguments.size());
            for (size_t index = 0; index < arguments.size(); ++index) {
                if (const auto* value = std::get_if<ValueArgument>(&step.arguments[index])) {
                    arguments[index] = const_cast<std::byte*>(value->bytes.data());
                } else {
                    addresses[index] = address_for(step.arguments[index], pack);
                    arguments[index] = static_cast<void*>(&addresses[index]);
                }
            }
            const int code =
                driver().launch(step.kernel, step.grid[0], step.grid[1], step.grid[2], step.block[0], step.block[1],
                                step.block[2], step.shared_bytes, stream_, arguments.data(), nullptr);
            if (code == launch_out_of_resources) {
                throw LateRefusal(fmt::format("{} cannot be launched: {}", step.entry, describe_error(code)));
            }
            if (code != success) {
                check(code, "launching " + step.entry);
            }
        }
    }

    Handle stream_;
    Requirements requirements_;
    std::vector<Step> steps_;
};

}  // namespace

std::unique_ptr<Kernel> make_plan_kernel(const LaunchPlan& plan, ProgramBuilder& programs, Handle stream,
                                         const DeviceInfo& device) {
    return std::make_unique<PlanKernel>(plan, programs, stream, device);
}

}  // namespace aclbench::cuda

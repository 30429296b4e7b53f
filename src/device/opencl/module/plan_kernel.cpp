#include "device/opencl/module/plan_kernel.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"
#include "device/accelerator/launch_limits.h"

namespace aclbench {
namespace {

/// The size of a built-in scalar or vector type, or 0 for any other. Not every driver checks it.
size_t built_in_type_bytes(const std::string& type) {
    static const std::map<std::string, size_t> scalars{{"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2},
                                                       {"half", 2}, {"int", 4},   {"uint", 4},  {"float", 4},
                                                       {"long", 8}, {"ulong", 8}, {"double", 8}};
    const size_t digits = std::min(type.find_first_of("123468"), type.size());
    const auto scalar = scalars.find(type.substr(0, digits));
    if (scalar == scalars.end() || type.find_first_not_of("123468", digits) != std::string::npos) {
        return 0;
    }
    const size_t lanes = digits == type.size() ? 1 : std::stoul(type.substr(digits));
    return scalar->second * (lanes == 3 ? 4 : lanes);
}

void require_declared_group(const Launch& launch, const BuiltKernel& kernel) {
    Dims group = launch.local;
    group.resize(3, 1);
    if (!kernel.required_group.empty()) {
        require(!launch.local.empty() && group == kernel.required_group,
                "{} requires a local size of {}, but is given {}", launch.entry, format_shape(kernel.required_group),
                launch.local.empty() ? "none" : format_shape(group));
    }
}

/// Drivers need not report a constant buffer that is too large. Some silently give the kernel only its start.
void require_constants_fit(const Launch& launch, const BuiltKernel& kernel, const Requirements& needs,
                           const cl::Device& device) {
    int64_t count = 0;
    for (size_t index = 0; index < launch.arguments.size(); ++index) {
        if (!kernel.parameters[index].is_constant) {
            continue;
        }
        const auto* tensor = std::get_if<TensorArgument>(&launch.arguments[index]);
        const int64_t bytes = tensor != nullptr ? tensor->bytes : needs.workspace_bytes;
        const auto most_bytes = static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>());
        require(bytes <= most_bytes, "{} takes {} bytes as the constant buffer '{}'; the device allows {}",
                launch.entry, bytes, kernel.parameters[index].name, most_bytes);
        const int64_t most = device.getInfo<CL_DEVICE_MAX_CONSTANT_ARGS>();
        require(++count <= most, "{} has more constant buffers than the device's {}", launch.entry, most);
    }
}

/// Some compilers enforce the device's limits on memory themselves. These are the words of NVIDIA's and AMD's.
void require_room_to_build(const Launch& launch, const std::string& log) {
    for (const char* words : {"uses too much ", ") exceeds limit (", "local memory limit exceeded"}) {
        if (const size_t found = log.find(words); found != std::string::npos) {
            const size_t start = log.rfind('\n', found) + 1;
            throw KernelLimit(fmt::format("{} is too large for the device: {}", launch.entry,
                                          log.substr(start, log.find('\n', found) - start)),
                              0);
        }
    }
}

BuiltKernel& built_kernel_for(const Launch& launch, size_t launch_index, ProgramBuilder& programs) {
    BuiltProgram& program = programs.build(launch.program);
    if (!program.failure.empty()) {
        require_room_to_build(launch, program.failure);
        throw BuildError(program.failure);
    }
    const auto kernel = program.kernels.find(launch.entry);
    if (kernel == program.kernels.end()) {
        std::vector<std::string> entries;
        entries.reserve(program.kernels.size());
        for (const auto& [entry, other] : program.kernels) {
            entries.push_back(entry);
        }
        throw missing_entry(launch, launch_index, entries);
    }
    return kernel->second;
}

cl::NDRange nd_range(const Dims& sizes) {
    const auto size = [&](size_t axis) { return static_cast<size_t>(sizes[axis]); };
    switch (sizes.size()) {
        case 0:
            return {};
        case 1:
            return {size(0)};
        case 2:
            return {size(0), size(1)};
        default:
            return {size(0), size(1), size(2)};
    }
}

cl_channel_type image_channel_type(DType dtype) {
    if (dtype == DType::f32 || dtype == DType::f16) {
        return dtype == DType::f32 ? CL_FLOAT : CL_HALF_FLOAT;
    }
    const bool is_signed = !is_float(dtype) && lowest_value(dtype) < 0;
    switch (item_size(dtype)) {
        case 1:
            return is_signed ? CL_SIGNED_INT8 : CL_UNSIGNED_INT8;
        case 2:
            return is_signed ? CL_SIGNED_INT16 : CL_UNSIGNED_INT16;
        default:
            return is_signed ? CL_SIGNED_INT32 : CL_UNSIGNED_INT32;
    }
}

class PlanKernel final : public Kernel {
public:
    PlanKernel(const LaunchPlan& plan, ProgramBuilder& programs, CommandQueue& queue, const DeviceInfo& device)
        : queue_(queue), device_(device), requirements_(plan.requirements) {
        require_within_device_limits(plan, device);
        for (size_t index = 0; index < plan.launches.size(); ++index) {
            const Launch& launch = plan.launches[index];
            BuiltKernel& kernel = built_kernel_for(launch, index, programs);
            check_signature(launch, index, kernel.parameters, [&](size_t parameter, const ValueArgument& value) {
                const size_t bytes = built_in_type_bytes(kernel.parameters[parameter].type);
                return (bytes == 0 || bytes == value.bytes.size()) &&
                       kernel.handle.setArg(parameter, value.bytes.size(), value.bytes.data()) == CL_SUCCESS;
            });
            require_declared_group(launch, kernel);
            require_within_kernel_limits(launch, kernel.max_group_size, kernel.local_bytes, device);
            require_constants_fit(launch, kernel, requirements_, queue.device());
            add_step(launch, kernel);
        }
    }

    Requirements requirements() const override { return requirements_; }
    void prepare(const TensorPack& pack) override { enqueue(pack, true); }
    void run(const TensorPack& pack, const Window& /*window*/, int /*thread*/) const override { enqueue(pack, false); }

private:
    struct Step {
        BuiltKernel* kernel;
        std::string entry;
        std::vector<Argument> arguments;
        cl::NDRange global;
        cl::NDRange local;
        bool once;
        mutable bool has_run = false;
    };

    /// Holding the buffer keeps its handle from being given to another.
    struct ImageOverBuffer {
        cl::Buffer buffer;
        cl::Memory image;
    };

    void add_step(const Launch& launch, BuiltKernel& kernel) {
        Dims global = launch.global;
        for (size_t axis = 0; axis < launch.local.size(); ++axis) {
            global[axis] = checked_mul(ceil_div(global[axis], launch.local[axis]), launch.local[axis]);
        }
        if (element_count(global) == 0) {  // An error in OpenCL 1.2, and nothing to do in later versions.
            return;
        }
        steps_.push_back(
            {&kernel, launch.entry, launch.arguments, nd_range(global), nd_range(launch.local), launch.once});
        for (const Argument& argument : launch.arguments) {
            if (std::holds_alternative<ImageArgument>(argument)) {
                constexpr int64_t widest_pixel_bytes = 16;
                requirements_.alignment =
                    std::max(requirements_.alignment, device_.image_base_alignment_pixels * widest_pixel_bytes);
            }
        }
    }

    void enqueue(const TensorPack& pack, bool once) const {
        const auto last =
            std::find_if(steps_.rbegin(), steps_.rend(), [&](const Step& step) { return step.once == once; });
        for (const Step& step : steps_) {
            if (step.once != once) {
                continue;
            }
            for (cl_uint index = 0; index < step.arguments.size(); ++index) {
                const cl_int code = set_argument(step.kernel->handle, index, step.arguments[index], pack);
                if (code != CL_SUCCESS) {
                    check_opencl(code, fmt::format("setting argument {} of {}", index + 1, step.entry));
                }
            }
            try {
                queue_.launch(step.kernel->handle, step.global, step.local, step.entry, &step == &*last);
            } catch (const LateRefusal& refusal) {
                if (step.has_run) {  // The same launch has run before, so no limit of the device is to blame.
                    throw std::runtime_error(refusal.what());
                }
                throw;
            }
            step.has_run = true;
        }
    }

    cl_int set_argument(cl::Kernel& kernel, cl_uint index, const Argument& argument, const TensorPack& pack) const {
        if (const auto* value = std::get_if<ValueArgument>(&argument)) {
            return kernel.setArg(index, value->bytes.size(), value->bytes.data());
        }
        if (const auto* local = std::get_if<LocalArgument>(&argument)) {
            return kernel.setArg(index, cl::Local(std::max<int64_t>(local->bytes, 1)));
        }
        void* memory = pack.workspace;
        if (const auto* tensor = std::get_if<TensorArgument>(&argument)) {
            memory = tensor->index < 0 ? nullptr : pack[tensor->index].buffer;
        } else if (const auto* image = std::get_if<ImageArgument>(&argument)) {
            memory = image_over(*image, pack[image->index]);
        }
        return kernel.setArg(index, sizeof memory, static_cast<const void*>(&memory));
    }

    /// Made again only when the buffer has moved, so that timed runs do not pay for it.
    cl_mem image_over(const ImageArgument& argument, const PackedTensor& tensor) const {
        ImageOverBuffer& made = images_[&argument];
        if (made.buffer() != tensor.buffer) {
            require_image_fits(argument, *tensor.desc, device_);
            const cl_image_format format{CL_RGBA, image_channel_type(tensor.desc->dtype)};
            cl_image_desc layout{};
            layout.image_type = CL_MEM_OBJECT_IMAGE2D;
            layout.image_width = argument.width;
            layout.image_height = argument.height;
            layout.image_row_pitch = argument.pitch_bytes;
            layout.buffer = static_cast<cl_mem>(tensor.buffer);
            cl_int code = CL_SUCCESS;
            made.image = clCreateImage(queue_.context()(), CL_MEM_READ_WRITE, &format, &layout, nullptr, &code);
            check_opencl(code, "laying an image over " + tensor.desc->name);
            made.buffer = cl::Buffer(layout.buffer, true);
        }
        return made.image();
    }

    CommandQueue& queue_;
    const DeviceInfo& device_;
    Requirements requirements_;
    std::vector<Step> steps_;
    mutable std::map<const ImageArgument*, ImageOverBuffer> images_;
};

}  // namespace

std::unique_ptr<Kernel> make_plan_kernel(const LaunchPlan& plan, ProgramBuilder& programs, CommandQueue& queue,
                                         const DeviceInfo& device) {
    return std::make_unique<PlanKernel>(plan, programs, queue, device);
}

}  // namespace aclbench

#include "device/opencl/module/programs.h"

#include <algorithm>
#include <chrono>
#include <sstream>

#include "device/opencl/hopper_ptx.h"

namespace aclbench {
namespace {

std::string platform_version(const cl::Device& device) {
    return cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VERSION>();
}

/// Errs towards yes, which only costs a compilation.
bool may_include_files(const ProgramSource& source) {
    std::istringstream text(source.text);
    for (std::string line; std::getline(text, line);) {
        if (line.find("include", std::min(line.find('#'), line.size())) != std::string::npos) {
            return true;
        }
    }
    return source.options.find("-include") != std::string::npos;
}

/// Makes compilers name the source, not a temporary file of their own.
std::string with_source_name(const ProgramSource& source) {
    std::string name = source.name;
    std::erase_if(name, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; });
    return fmt::format("#line 1 \"{}\"\n{}\n", name, source.text);
}

KernelParameter describe_parameter(const cl::Kernel& kernel, cl_uint index) {
    cl_kernel_arg_address_qualifier space = 0;
    if (kernel.getArgInfo(index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, &space) != CL_SUCCESS) {
        return {};
    }
    KernelParameter parameter{KernelParameter::Kind::buffer, kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index),
                              kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index), space == CL_KERNEL_ARG_ADDRESS_CONSTANT};
    if (parameter.type.find("image2d_t") != std::string::npos ||
        kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(index) != CL_KERNEL_ARG_ACCESS_NONE) {
        parameter.kind = parameter.type.ends_with('*') ? parameter.kind : KernelParameter::Kind::image;
    } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        parameter.kind = KernelParameter::Kind::local;
    } else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        parameter.kind = KernelParameter::Kind::value;
    }
    return parameter;
}

/// A program made from a binary need not describe its parameters, so they are stored before it: three lines for each,
/// with the kernels in order of name.
std::string stored_form(const BuiltProgram& built, const std::vector<unsigned char>& binary) {
    std::string stored;
    for (const auto& [entry, kernel] : built.kernels) {
        for (const KernelParameter& parameter : kernel.parameters) {
            stored += fmt::format("{} {:d}\n{}\n{}\n", static_cast<int>(parameter.kind), parameter.is_constant,
                                  parameter.type, parameter.name);
        }
    }
    stored += '\0';
    return stored.append(binary.begin(), binary.end());
}

}  // namespace

ProgramBuilder::ProgramBuilder(const CommandQueue& queue, const DeviceInfo& device)
    : queue_(queue),
      device_(device),
      platform_(platform_version(queue.device())),
      disk_(BinaryCache::default_folder()) {}

BuiltProgram& ProgramBuilder::build(const ProgramSource& source) {
    std::string key = source.options + '\0' + source.text;
    if (const auto known = built_.find(key); known != built_.end()) {
        return known->second;
    }
    const auto start = std::chrono::steady_clock::now();
    BuiltProgram built = build_anew(source);
    compile_ns_ += std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    return built_.emplace(std::move(key), std::move(built)).first->second;
}

BuiltProgram ProgramBuilder::build_anew(const ProgramSource& source) const {
    const bool names_standard = source.options.find("-cl-std=") != std::string::npos;
    const std::string options = source.options + (names_standard ? "" : " -cl-std=CL1.2");
    std::string text = with_source_name(source);
    const std::string key =
        fmt::format("2\n{}\n{}\n{}\n{}\n{}", platform_, device_.name, device_.driver, options, text);

    // PoCL keeps a sound cache of its own, and compiles every kernel a second time when it is asked for a binary.
    bool use_disk = !device_.simulated && platform_.find("PoCL") == std::string::npos;
    if (use_disk && may_include_files(source)) {
        // No key covers the included files. The comment also defeats a driver's cache that overlooks them.
        use_disk = false;
        text += fmt::format("// {}\n", std::chrono::system_clock::now().time_since_epoch().count());
    }
    if (const std::optional<std::string> stored = use_disk ? disk_.load(key) : std::nullopt) {
        if (BuiltProgram restored = restore(*stored, options); restored.failure.empty()) {
            return restored;
        }
    }

    cl_int code = CL_SUCCESS;
    cl::Program program(queue_.context(), text, false, &code);
    check_opencl(code, "creating a program");
    code = program.build({queue_.device()}, (options + " -cl-kernel-arg-info").c_str());
    if (code != CL_SUCCESS && device_.vendor.starts_with("NVIDIA")) {
        // This compiler fails to describe a kernel that has no parameters. Signatures are then checked less closely.
        program = cl::Program(queue_.context(), text);
        code = program.build({queue_.device()}, options.c_str());
    }
    if (code != CL_SUCCESS) {
        std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(queue_.device());
        log.erase(log.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
        return {fmt::format("{} does not build with options '{}': {}\n{}", source.name, options,
                            opencl_error_name(code), log),
                {}};
    }
    BuiltProgram built = kernels_of(program);
    if (has_hopper_lines(source.text)) {
        const std::vector<unsigned char> ptx = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
        const std::optional<std::string> edited = with_hopper_lines({ptx.begin(), ptx.end()});
        const std::string stored = edited ? stored_form(built, {edited->begin(), edited->end()}) : "";
        built = edited ? restore(stored, options) : BuiltProgram{source.name + " needs a device of sm_90", {}};
        if (use_disk && built.failure.empty()) {
            disk_.store(key, stored);
        }
        return built;
    }
    if (use_disk) {
        if (const auto binaries = program.getInfo<CL_PROGRAM_BINARIES>(); binaries.size() == 1) {
            disk_.store(key, stored_form(built, binaries.front()));
        }
    }
    return built;
}

BuiltProgram ProgramBuilder::restore(const std::string& stored, const std::string& options) const {
    const size_t end_of_parameters = stored.find('\0');
    const cl::Program::Binaries binaries{{stored.begin() + static_cast<long>(end_of_parameters + 1), stored.end()}};
    cl_int code = CL_SUCCESS;
    cl::Program program(queue_.context(), {queue_.device()}, binaries, nullptr, &code);
    if (code != CL_SUCCESS || program.build({queue_.device()}, options.c_str()) != CL_SUCCESS) {
        return {"a binary does not build: " + program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(queue_.device()), {}};
    }
    BuiltProgram built = kernels_of(program);
    std::istringstream lines(stored.substr(0, end_of_parameters));
    for (auto& [entry, kernel] : built.kernels) {
        if (has_hopper_lines(stored)) {
            kernel.local_bytes = 0;  // The assembler has checked them against a higher limit than OpenCL reports.
        }
        for (KernelParameter& parameter : kernel.parameters) {
            int kind = 0;
            (lines >> kind >> parameter.is_constant).ignore();
            parameter.kind = static_cast<KernelParameter::Kind>(kind);
            std::getline(std::getline(lines, parameter.type), parameter.name);
        }
    }
    return built;
}

BuiltProgram ProgramBuilder::kernels_of(cl::Program& program) const {
    BuiltProgram built;
    std::istringstream names(program.getInfo<CL_PROGRAM_KERNEL_NAMES>());
    for (std::string entry; std::getline(names, entry, ';');) {
        BuiltKernel& kernel = built.kernels[entry];
        cl_int code = CL_SUCCESS;
        kernel.handle = cl::Kernel(program, entry.c_str(), &code);
        check_opencl(code, "creating the kernel " + entry);
        for (cl_uint index = 0; index < kernel.handle.getInfo<CL_KERNEL_NUM_ARGS>(); ++index) {
            kernel.parameters.push_back(describe_parameter(kernel.handle, index));
        }
        const cl::Device& device = queue_.device();
        kernel.max_group_size = static_cast<int64_t>(kernel.handle.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
        kernel.local_bytes = static_cast<int64_t>(kernel.handle.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device));
        if (device_.vendor.starts_with("NVIDIA")) {
            // This driver answers 256 for kernels that run with more, and counts a few bytes that are not the kernel's.
            kernel.max_group_size = device_.max_work_group_size;
            kernel.local_bytes -= kernel.local_bytes % 256;
        }
        const auto required = kernel.handle.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
        if (required[0] != 0) {
            kernel.required_group.assign(required.begin(), required.end());
        }
    }
    return built;
}

}  // namespace aclbench

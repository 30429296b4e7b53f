#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "device/accelerator/binary_cache.h"
#include "device/accelerator/signature.h"
#include "device/opencl/module/command_queue.h"

namespace aclbench {

/// Shared by all the launches of one entry, so each launch sets every argument.
struct BuiltKernel {
    cl::Kernel handle;
    std::vector<KernelParameter> parameters;
    int64_t max_group_size = 0;
    /// From `reqd_work_group_size`; empty if it has none.
    std::vector<int64_t> required_group;
    /// Its own `local` variables.
    int64_t local_bytes = 0;
};

struct BuiltProgram {
    /// The compiler's log if the build failed; otherwise empty.
    std::string failure;
    std::map<std::string, BuiltKernel> kernels;
};

/// Builds each distinct source and options once in a process, and once on a machine where the driver does not see to
/// it.
class ProgramBuilder {
public:
    ProgramBuilder(const CommandQueue& queue, const DeviceInfo& device);

    /// Valid as long as the builder.
    BuiltProgram& build(const ProgramSource& source);
    double compile_ns() const { return compile_ns_; }

private:
    BuiltProgram build_anew(const ProgramSource& source) const;
    BuiltProgram restore(const std::string& stored, const std::string& options) const;
    BuiltProgram kernels_of(cl::Program& program) const;

    const CommandQueue& queue_;
    const DeviceInfo& device_;
    std::string platform_;
    BinaryCache disk_;
    std::unordered_map<std::string, BuiltProgram> built_;
    double compile_ns_ = 0;
};

}  // namespace aclbench

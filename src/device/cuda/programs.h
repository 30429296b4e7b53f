#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "device/accelerator/binary_cache.h"
#include "device/accelerator/signature.h"
#include "device/cuda/driver.h"
#include "device/cuda/nvrtc.h"

namespace aclbench::cuda {

struct BuiltKernel {
    /// Null if the build failed.
    Handle handle = nullptr;
    /// The compiler's log, if it did.
    std::string failure = {};
    std::vector<KernelParameter> parameters = {};
    std::vector<size_t> parameter_bytes = {};
    int max_threads = 0;
    int static_shared_bytes = 0;
};

/// Builds each distinct source, options and entry once in a process, and once on a machine unless the source includes
/// files of the user's.
class ProgramBuilder {
public:
    explicit ProgramBuilder(const DeviceInfo& device) : device_(device), disk_(BinaryCache::default_folder()) {}

    /// `entry` may name an instance of a template. The result is valid as long as the builder.
    const BuiltKernel& build(const ProgramSource& source, const std::string& entry);
    /// Whether the source compiles, whatever its kernels are.
    bool can_build(const ProgramSource& source);
    double compile_ns() const { return compile_ns_; }

private:
    CompilerOutput compile_once(const ProgramSource& source, const std::vector<std::string>& kernels) const;
    BuiltKernel load(const ProgramSource& source, const std::string& entry) const;

    const DeviceInfo& device_;
    BinaryCache disk_;
    std::unordered_map<std::string, BuiltKernel> built_;
    double compile_ns_ = 0;
};

}  // namespace aclbench::cuda

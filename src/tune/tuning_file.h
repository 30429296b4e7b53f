#pragma once

#include <functional>
#include <map>

#include "session/target.h"

namespace aclbench {

struct YamlNode;

/// What tuned parameters hold for: one case on one backend, device and driver.
struct TuningKey {
    std::string device;
    std::string driver;
    std::string backend;
    std::string id;
    /// 0 on an OpenCL device, which chooses its own.
    int64_t threads = 0;

    static TuningKey of(const Target& target, const Case& tuned, int default_threads);
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 of an ordering for a pointer.
    auto operator<=>(const TuningKey&) const = default;
};

struct TunedImpl {
    Value parameters = Value::mapping();
    /// It beat the backend's own choice of implementation, and runs in its place.
    bool preferred = false;
    /// For the reader: over the default, or 0 if that did not pass; and the case line.
    double speedup = 0;
    std::string case_line;
};

/// By implementation.
using TunedCase = std::map<std::string, TunedImpl>;
using Tuning = std::map<TuningKey, TunedCase>;

/// `typed` itself if it is a file or has an extension; otherwise it is a folder, and holds tuning.yaml.
std::string tuning_file_path(const std::string& typed);

/// Throws InputError.
Tuning read_tuning(const std::string& path);
/// A mapping of names to integers. Throws InputError.
Value read_parameters(const YamlNode& node);

/// Applies `change` to what the file holds now, if it exists, and replaces it in one step. Runs that tune other cases
/// or devices into the same file at the same time lose nothing. Throws InputError.
void update_tuning(const std::string& path, const std::function<void(Tuning&)>& change);

}  // namespace aclbench

#include "base/system_limits.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <functional>

namespace aclbench {
namespace {

using GroupLimit = std::function<std::optional<int64_t>(const std::string& folder, bool is_version_1)>;

/// Slurm and systemd set limits above the process's own group, and a container may see only the top of its path.
std::optional<int64_t> least_up_the_tree(const std::string& root, const std::string& controller,
                                         const GroupLimit& limit_of) {
    std::optional<int64_t> least;
    std::ifstream groups(root + "/proc/self/cgroup");
    // A line is ID:CONTROLLERS:PATH, and version 2 names no controllers.
    for (std::string line; std::getline(groups, line);) {
        const size_t start = line.find(':') + 1;
        const size_t end = line.find(':', start);
        const std::string controllers = line.substr(start, end - start);
        const bool is_version_1 = !controllers.empty();
        if (end == std::string::npos ||
            (is_version_1 && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos)) {
            continue;
        }
        const std::string top = root + "/sys/fs/cgroup/" + (is_version_1 ? controller : ".");
        for (std::string path = line.substr(end + 1);; path.erase(path.rfind('/'))) {
            if (const std::optional<int64_t> limit = limit_of(top + path + '/', is_version_1)) {
                least = std::min(*limit, least.value_or(*limit));
            }
            if (path.find('/') == std::string::npos) {
                break;
            }
        }
    }
    return least;
}

}  // namespace

std::string labelled_text(const std::string& path, std::string_view label) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(label)) {
            return line.substr(std::min(line.find_first_not_of(": \t", label.size()), line.size()));
        }
    }
    return {};
}

int64_t labelled_number(const std::string& path, std::string_view label) {
    return std::strtoll(labelled_text(path, label).c_str(), nullptr, 10);
}

bool is_emulated() {
    // An emulator answers `uname` itself, and passes the kernel's files through.
    utsname system{};
    uname(&system);
    const std::string real = labelled_text("/proc/sys/kernel/arch");
    return !real.empty() && real != system.machine;
}

std::optional<int64_t> cgroup_memory_left(const std::string& root) {
    return least_up_the_tree(root, "memory", [](const std::string& group, bool is_version_1) {
        const int64_t limit = labelled_number(group + (is_version_1 ? "memory.limit_in_bytes" : "memory.max"));
        // Cached files do not count, since the kernel drops them when memory runs short.
        const std::string statistics = group + "memory.stat";
        int64_t left = std::max<int64_t>(limit, 0);
        for (const char* label : {is_version_1 ? "total_rss " : "anon ", is_version_1 ? "total_shmem " : "shmem "}) {
            left -= std::clamp<int64_t>(labelled_number(statistics, label), 0, left);
        }
        return limit > 0 ? std::optional(left) : std::nullopt;
    });
}

std::optional<int> cgroup_processor_quota(const std::string& root) {
    return least_up_the_tree(root, "cpu", [](const std::string& group, bool is_version_1) {
        const std::string both =
            is_version_1 ? labelled_text(group + "cpu.cfs_quota_us") + ' ' + labelled_text(group + "cpu.cfs_period_us")
                         : labelled_text(group + "cpu.max");
        char* rest = nullptr;
        const int64_t quota = std::strtoll(both.c_str(), &rest, 10);
        const int64_t period = std::strtoll(rest, nullptr, 10);
        // Rounding up would have the kernel pause the threads in the middle of a timed call.
        return quota > 0 && period > 0 ? std::optional(std::clamp<int64_t>(quota / period, 1, 1 << 20)) : std::nullopt;
    });
}

}  // namespace aclbench

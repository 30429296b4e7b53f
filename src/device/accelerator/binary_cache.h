#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace aclbench {

/// Compiled programs on disk, shared by concurrent runs. A cache that is missing, damaged or unwritable only costs
/// time. Past its limit, the programs that were used longest ago are removed.
class BinaryCache {
public:
    /// An empty folder name turns the cache off.
    explicit BinaryCache(std::string folder, uintmax_t most_bytes = 256 << 20)
        : folder_(std::move(folder)), most_bytes_(most_bytes) {}
    /// Under $ACLBENCH_CACHE_DIR, or else $XDG_CACHE_HOME/aclbench, or else ~/.cache/aclbench.
    static std::string default_folder();

    std::optional<std::string> load(const std::string& key) const;
    void store(const std::string& key, const std::string& contents) const;

private:
    std::string path_of(const std::string& key) const;
    void remove_least_used() const;

    std::string folder_;
    uintmax_t most_bytes_;
};

}  // namespace aclbench

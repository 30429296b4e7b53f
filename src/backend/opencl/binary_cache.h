#pragma once

#include <optional>
#include <string>

namespace aclbench {

/// Compiled programs on disk, shared by concurrent runs. A cache that is missing, damaged or unwritable only costs
/// time.
class BinaryCache {
public:
    /// An empty folder name turns the cache off.
    explicit BinaryCache(std::string folder) : folder_(std::move(folder)) {}
    /// Under $ACLBENCH_CACHE_DIR, or else $XDG_CACHE_HOME/aclbench, or else ~/.cache/aclbench.
    static std::string default_folder();

    std::optional<std::string> load(const std::string& key) const;
    void store(const std::string& key, const std::string& contents) const;

private:
    std::string path_of(const std::string& key) const;

    std::string folder_;
};

}  // namespace aclbench

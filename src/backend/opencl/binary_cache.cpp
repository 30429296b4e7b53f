#include "backend/opencl/binary_cache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/hash.h"

namespace aclbench {
namespace {

/// Drivers crash on a damaged binary, so each file starts with a checksum that also ties it to its whole key.
std::string cache_seal(const std::string& key, std::string_view contents) {
    return fmt::format("{:016x}\n", hash_combine(key.size(), hash_bytes(contents, mix64(hash_bytes(key)))));
}

}  // namespace

std::string BinaryCache::default_folder() {
    if (const char* chosen = std::getenv("ACLBENCH_CACHE_DIR")) {
        return *chosen == '\0' ? "" : std::string(chosen) + "/programs";
    }
    if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches != nullptr && *caches != '\0') {
        return std::string(caches) + "/aclbench/programs";
    }
    const char* home = std::getenv("HOME");
    return home != nullptr ? std::string(home) + "/.cache/aclbench/programs" : "";
}

std::string BinaryCache::path_of(const std::string& key) const {
    return fmt::format("{}/{:016x}", folder_, hash_bytes(key));
}

std::optional<std::string> BinaryCache::load(const std::string& key) const {
    if (folder_.empty()) {
        return std::nullopt;
    }
    std::ostringstream file;
    file << std::ifstream(path_of(key), std::ios::binary).rdbuf();
    const std::string text = file.str();
    std::string contents = text.substr(text.find('\n') + 1);
    if (!text.starts_with(cache_seal(key, contents))) {
        return std::nullopt;
    }
    return contents;
}

void BinaryCache::store(const std::string& key, const std::string& contents) const {
    if (folder_.empty()) {
        return;
    }
    std::error_code ignored;
    std::filesystem::create_directories(folder_, ignored);
    const std::string draft = fmt::format("{}.{}", path_of(key), getpid());
    std::ofstream file(draft, std::ios::binary);
    file << cache_seal(key, contents) << contents;
    file.close();
    if (file) {
        std::filesystem::rename(draft, path_of(key), ignored);
    }
    std::filesystem::remove(draft, ignored);
}

}  // namespace aclbench

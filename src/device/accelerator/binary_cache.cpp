#include "device/accelerator/binary_cache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "base/hash.h"

namespace aclbench {
namespace {

/// Drivers crash on a damaged binary, so each file starts with a checksum that also ties it to its whole key.
std::string cache_seal(const std::string& key, std::string_view contents) {
    return fmt::format("{:016x}\n", hash_combine(key.size(), hash_bytes(contents, mix64(hash_bytes(key)))));
}

/// A program's file, or the draft of one that a killed process left.
bool is_cache_file(std::string_view name) {
    return name.size() >= 16 && name.substr(0, 16).find_first_not_of("0123456789abcdef") == std::string_view::npos &&
           (name.size() == 16 ||
            (name[16] == '.' && name.find_first_not_of("0123456789", 17) == std::string_view::npos));
}

}  // namespace

std::string BinaryCache::default_folder() {
    if (const char* chosen = std::getenv("ACLBENCH_CACHE_DIR")) {
        std::error_code ignored;  // Absolute, since a plugin may change the working folder.
        return *chosen == '\0' ? "" : std::filesystem::absolute(std::string(chosen) + "/programs", ignored).string();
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
    // The time of last change stands for the last use, since many file systems keep no time of access.
    std::error_code ignored;
    std::filesystem::last_write_time(path_of(key), std::filesystem::file_time_type::clock::now(), ignored);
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
    remove_least_used();
}

/// It needs no lock: a file that another process has open stays readable, and one that is gone is compiled again.
void BinaryCache::remove_least_used() const {
    namespace fs = std::filesystem;
    // Small files count as this much, which bounds their number and so the time that this takes.
    constexpr uintmax_t least_bytes = 64 << 10;
    std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> files;
    std::error_code error;
    for (fs::directory_iterator next(folder_, error); !error && next != fs::directory_iterator();
         next.increment(error)) {
        std::error_code gone;
        if (const uintmax_t bytes = next->file_size(gone); !gone && is_cache_file(next->path().filename().string())) {
            files.emplace_back(next->last_write_time(gone), std::max(bytes, least_bytes), next->path());
        }
    }
    std::sort(files.rbegin(), files.rend());
    uintmax_t total = 0;
    for (const auto& [used, bytes, path] : files) {
        total += bytes;
        if (total > most_bytes_) {
            fs::remove(path, error);
        }
    }
}

}  // namespace aclbench

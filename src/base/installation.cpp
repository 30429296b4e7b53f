#include "base/installation.h"

#include <filesystem>

namespace aclbench {

namespace {

std::string& known_program_path() {
    static std::string path = std::filesystem::read_symlink("/proc/self/exe");
    return path;
}

}  // namespace

std::string program_path() {
    return known_program_path();
}

void set_program_path(const std::string& path) {
    known_program_path() = path;
}

std::string module_folder() {
    const std::filesystem::path folder = std::filesystem::path(program_path()).parent_path();
    const std::filesystem::path in_build_tree = folder / "modules";
    return std::filesystem::is_directory(in_build_tree) ? in_build_tree : folder.parent_path() / "lib" / "aclbench";
}

}  // namespace aclbench

#include "base/installation.h"

#include <filesystem>

namespace aclbench {

std::string program_path() {
    static const std::string path = std::filesystem::read_symlink("/proc/self/exe");
    return path;
}

std::string module_folder() {
    const std::filesystem::path folder = std::filesystem::path(program_path()).parent_path();
    const std::filesystem::path in_build_tree = folder / "modules";
    return std::filesystem::is_directory(in_build_tree) ? in_build_tree : folder.parent_path() / "lib" / "aclbench";
}

}  // namespace aclbench

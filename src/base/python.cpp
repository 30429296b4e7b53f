#include "base/python.h"

#include <cstdlib>
#include <filesystem>

#include "base/installation.h"

namespace aclbench {

std::string python_interpreter() {
    if (const char* chosen = std::getenv("ACLBENCH_PYTHON"); chosen != nullptr && *chosen != '\0') {
        return chosen;
    }
    const char* environment = std::getenv("VIRTUAL_ENV");
    return environment != nullptr && *environment != '\0' ? std::string(environment) + "/bin/python" : "python3";
}

std::string python_package_folder() {
    const std::filesystem::path modules = module_folder();
    const std::filesystem::path beside = modules / "python" / "aclbench";
    // In a wheel, the installed tree is a folder of the package. Python resolves links in a script's folder too.
    return std::filesystem::weakly_canonical(is_directory(beside) ? beside : modules / "../../..");
}

std::vector<std::string> python_command(const std::string& module) {
    return {python_interpreter(), std::filesystem::path(python_package_folder()) / "_start.py", module};
}

}  // namespace aclbench

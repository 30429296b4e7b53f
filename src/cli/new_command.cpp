#include <filesystem>

#include "base/installation.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/check_options.h"
#include "cli/command.h"
#include "ops/starter.h"
#include "report/output_file.h"
#include "results/results_file.h"

namespace aclbench {
namespace {

struct NewOptions {
    std::string kind;
    std::string folder;
    std::string op;
};

/// Where `find_package(aclbench)` finds this program's own package, in a build tree or an installed one.
std::filesystem::path package_folder() {
    const std::filesystem::path beside = std::filesystem::path(program_path()).parent_path();
    return exists(beside / "aclbenchConfig.cmake") ? beside : beside.parent_path() / "lib" / "cmake" / "aclbench";
}

void write_new_files(const std::filesystem::path& folder, const std::vector<StarterFile>& files) {
    std::error_code error;
    for (const StarterFile& file : files) {
        if (exists(symlink_status(folder / file.name, error))) {
            throw InputError(fmt::format("{} exists already; name another folder", (folder / file.name).string()));
        }
    }
    create_folder(folder);
    for (const StarterFile& file : files) {
        write_whole_file(folder / file.name, file.text);
    }
}

int write_starter(const NewOptions& options) {
    const std::string kind = lowercase(options.kind);
    if ((kind != "opencl" && kind != "plugin") || options.folder.empty() || options.op.empty()) {
        throw InputError("the usage is `aclbench new opencl|plugin --op OP DIR`");
    }
    const std::string op = operator_named(options.op).name;
    const bool opencl = kind == "opencl";
    const std::vector<StarterFile> files = opencl ? opencl_starter(op) : plugin_starter(op);
    const std::filesystem::path folder = options.folder;
    write_new_files(folder, files);

    const auto inside = [&](const std::string& name) { return shell_quote((folder / name).string()); };
    fmt::print("Wrote {}, {} and {}. Next:\n", inside(files[0].name), files[1].name, files[2].name);
    if (!opencl) {
        fmt::print("  cmake -S {} -B {} -Daclbench_DIR={}\n  cmake --build {}\n", shell_quote(folder.string()),
                   inside("build"), shell_quote(package_folder().string()), inside("build"));
    }
    const std::string backend = inside(opencl ? "kernel.yaml" : "build/libmy-" + op + ".so");
    fmt::print("  aclbench hunt --op {} --backend {}\n  aclbench run {} --backend {}\n", op, backend,
               inside("sweep.yaml"), backend);
    return exit_ok;
}

}  // namespace

void add_new_command(CLI::App& program) {
    static NewOptions options;
    Command command(program, "new", "Write a small working kernel or plugin to start from",
                    {"aclbench new opencl --op conv2d my-conv", "aclbench new plugin --op matmul my-matmul"});
    command.text("kind", "opencl|plugin", options.kind, "An OpenCL kernel with its manifest, or a library in C");
    command.text("folder", "DIR", options.folder, "Where to write it. No file is overwritten");
    command.text("--op", "OP", options.op, "The operator");
    command.on_run([] { return write_starter(options); });
}

}  // namespace aclbench

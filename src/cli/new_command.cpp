#include <filesystem>

#include "base/installation.h"
#include "base/json.h"
#include "base/python.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/check_options.h"
#include "cli/command.h"
#include "op/user_operator.h"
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

/// The package writes it, since only Python can read the definition's signature.
std::vector<StarterFile> python_starter_for_user(const Operator& op, const std::string& language,
                                                 const std::string& folder) {
    std::string command;
    std::vector<std::string> words = python_command("starter");
    words.insert(words.end(), {op.user->kind, op.user->path, op.name, dtype_name(op.dtypes.front()), language, folder});
    for (const std::string& word : words) {
        command += shell_quote(word) + " ";
    }
    // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
    std::FILE* pipe = popen(command.c_str(), "re");
    std::string reply;
    for (int letter = 0; pipe != nullptr && (letter = std::fgetc(pipe)) != EOF;) {
        reply += static_cast<char>(letter);
    }
    if (pipe == nullptr || pclose(pipe) != 0) {
        throw InputError(fmt::format("{} could not write a kernel for {}", python_interpreter(), op.name));
    }
    const Value file = parse_json(reply);
    return {{file.at("name").text(), file.at("text").text()}};
}

int write_starter(const NewOptions& options) {
    const std::string kind = lowercase(options.kind);
    const bool is_python = kind == "python" || kind == "triton";
    if ((kind != "opencl" && kind != "cuda" && kind != "plugin" && !is_python) || options.folder.empty() ||
        options.op.empty()) {
        throw InputError("the usage is `aclbench new opencl|cuda|plugin|python|triton --op OP DIR`");
    }
    const Operator& op = operator_named(options.op);
    const std::vector<StarterFile> files = kind == "opencl"   ? opencl_starter(op.name)
                                           : kind == "cuda"   ? cuda_starter(op.name)
                                           : kind == "plugin" ? plugin_starter(op.name)
                                           : op.user          ? python_starter_for_user(op, kind, options.folder)
                                                              : python_starter(op.name, kind == "triton");
    const std::filesystem::path folder = options.folder;
    write_new_files(folder, files);

    const auto inside = [&](const std::string& name) { return shell_quote((folder / name).string()); };
    std::string written = inside(files[0].name);
    for (size_t index = 1; index < files.size(); ++index) {
        written += (index + 1 < files.size() ? ", " : " and ") + files[index].name;
    }
    fmt::print("Wrote {}. Next:\n", written);
    if (kind == "plugin") {
        fmt::print("  cmake -S {} -B {} -Daclbench_DIR={}\n  cmake --build {}\n", shell_quote(folder.string()),
                   inside("build"), shell_quote(package_folder().string()), inside("build"));
    }
    const std::string backend = inside(is_python          ? files[0].name
                                       : kind == "plugin" ? "build/libmy-" + op.name + ".so"
                                                          : "kernel.yaml");
    fmt::print("  aclbench hunt --op {} --backend {}{}\n", shell_quote(op.user ? op.user->spelling : op.name), backend,
               kind == "triton" ? " --cases 100" : "");
    if (files.back().name == "sweep.yaml") {
        fmt::print("  aclbench run {} --backend {}\n", inside("sweep.yaml"), backend);
    }
    return exit_ok;
}

}  // namespace

void add_new_command(CLI::App& program) {
    static NewOptions options;
    Command command(program, "new", "Write a small working kernel to start from",
                    {"aclbench new opencl --op conv2d my-conv", "aclbench new plugin --op matmul my-matmul",
                     "aclbench new triton --op softmax my-softmax"});
    command.text("kind", "KIND", options.kind, "opencl, cuda, plugin (a library in C), python or triton");
    command.text("folder", "DIR", options.folder, "The folder to write to. No file is overwritten");
    command.text("--op", "OP", options.op, "The operator, such as softmax, or a file that defines one");
    command.on_run([] { return write_starter(options); });
}

}  // namespace aclbench

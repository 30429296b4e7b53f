#include "device/cuda/nvrtc.h"

#include <glob.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "device/cuda/driver.h"

namespace aclbench::cuda {
namespace {

namespace fs = std::filesystem;

struct Nvrtc {
    void* library;
    std::vector<std::string> include_folders;

    Function<int*, int*> version{library, "nvrtcVersion"};
    Function<int*> architecture_count{library, "nvrtcGetNumSupportedArchs"};
    Function<int*> architectures{library, "nvrtcGetSupportedArchs"};
    Function<Handle*, const char*, const char*, int, const char* const*, const char* const*> create{
        library, "nvrtcCreateProgram"};
    Function<Handle*> destroy{library, "nvrtcDestroyProgram"};
    Function<Handle, const char*> add_name{library, "nvrtcAddNameExpression"};
    Function<Handle, int, const char* const*> compile{library, "nvrtcCompileProgram"};
    Function<Handle, const char*, const char**> lowered_name{library, "nvrtcGetLoweredName"};
    Function<Handle, size_t*> log_size{library, "nvrtcGetProgramLogSize"};
    Function<Handle, char*> log{library, "nvrtcGetProgramLog"};
    Function<Handle, size_t*> cubin_size{library, "nvrtcGetCUBINSize"};
    Function<Handle, char*> cubin{library, "nvrtcGetCUBIN"};
    Function<Handle, size_t*> ptx_size{library, "nvrtcGetPTXSize"};
    Function<Handle, char*> ptx{library, "nvrtcGetPTX"};
};

std::vector<fs::path> paths_matching(const fs::path& pattern) {
    glob_t matches{};
    ::glob(pattern.c_str(), GLOB_NOESCAPE, nullptr, &matches);
    std::vector<fs::path> paths(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    ::globfree(&matches);
    return paths;
}

/// The folders that may hold a toolkit's `lib` and `include`, from NVIDIA's installer, conda or pip.
std::vector<fs::path> toolkit_folders() {
    std::vector<fs::path> folders;
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"}) {
        if (const char* prefix = std::getenv(variable); prefix != nullptr && *prefix != '\0') {
            folders.emplace_back(prefix);
            for (const char* pattern : {"targets/*", "lib/python3*/site-packages/nvidia/cu*"}) {
                std::ranges::copy(paths_matching(fs::path(prefix) / pattern), std::back_inserter(folders));
            }
        }
    }
    folders.emplace_back("/usr/local/cuda");
    return folders;
}

/// Those that came with the library are preferred, since they suit its version.
std::vector<std::string> include_folders_for(void* library) {
    link_map* loaded = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
    std::error_code ignored;
    const fs::path own = fs::canonical(loaded->l_name, ignored).parent_path().parent_path();
    std::vector<fs::path> folders{own, own.parent_path() / "cuda_runtime"};
    std::ranges::copy(toolkit_folders(), std::back_inserter(folders));
    folders.emplace_back("/usr");
    for (const fs::path& folder : folders) {
        if (exists(folder / "include/cuda_fp16.h", ignored)) {
            return {folder / "include", folder / "include/cccl"};
        }
    }
    return {};
}

/// A driver does not load the code of a later major version.
Nvrtc load_nvrtc() {
    constexpr int oldest = 11;
    const int newest = driver_version() / 1000;
    std::vector<fs::path> folders{""};
    for (const fs::path& toolkit : toolkit_folders()) {
        folders.insert(folders.end(), {toolkit / "lib64", toolkit / "lib"});
    }
    for (int major = newest; major >= oldest; --major) {
        const std::string name = fmt::format("libnvrtc.so.{}{}", major, major == oldest ? ".2" : "");
        for (const fs::path& folder : folders) {
            if (void* library = dlopen((folder / name).c_str(), RTLD_NOW | RTLD_LOCAL)) {
                // NVRTC loads this by its name alone, which finds it only on the library path or in memory.
                for (const fs::path& builtins :
                     paths_matching(folder / fmt::format("libnvrtc-builtins.so.{}.*", major))) {
                    if (!folder.empty()) {
                        dlopen(builtins.c_str(), RTLD_NOW | RTLD_LOCAL);
                    }
                }
                return {library, include_folders_for(library)};
            }
        }
    }
    throw Refusal(
        fmt::format("CUDA's compiler library NVRTC (libnvrtc.so.{0}, or an older one) cannot be loaded; install the "
                    "toolkit of CUDA "
                    "{0}, and set CUDA_HOME if it is not in /usr/local/cuda",
                    newest));
}

const Nvrtc& nvrtc() {
    static const Nvrtc loaded = load_nvrtc();
    return loaded;
}

/// From compute capability 9.0, the suffix `a` adds the instructions that only this architecture has.
std::string architecture_for(int compute_capability) {
    int count = 0;
    nvrtc().architecture_count(&count);
    std::vector<int> known(count);
    nvrtc().architectures(known.data());
    std::erase_if(known, [&](int architecture) { return architecture > compute_capability; });
    require(!known.empty(), "NVRTC {} no longer compiles for this device; install an older CUDA toolkit",
            nvrtc_version());
    const int best = std::ranges::max(known);
    return best < compute_capability ? fmt::format("compute_{}", best)
                                     : fmt::format("sm_{}{}", best, best >= 90 && nvrtc_version() >= "12" ? "a" : "");
}

std::string output_of(Handle program, const Function<Handle, size_t*>& size_of, const Function<Handle, char*>& copy) {
    size_t size = 0;
    size_of(program, &size);
    std::string output(size, '\0');
    return size > 0 && copy(program, output.data()) == success ? output : "";
}

}  // namespace

std::string nvrtc_version() {
    int major = 0;
    int minor = 0;
    nvrtc().version(&major, &minor);
    return fmt::format("{}.{}", major, minor);
}

CompilerOutput compile(const CompilerInput& input, int compute_capability) {
    std::vector<std::string> words = input.options;
    const auto chosen = std::ranges::find_if(words, [](const std::string& word) {
        return word.starts_with("-arch") || word.starts_with("--gpu-architecture");
    });
    // Machine code for another architecture would not load.
    const bool wants_ptx =
        chosen != words.end() && chosen->find(fmt::format("sm_{}", compute_capability)) == std::string::npos;
    if (chosen == words.end()) {
        words.push_back("-arch=" + architecture_for(compute_capability));
    }
    for (const std::string& folder : nvrtc().include_folders) {
        words.push_back("-I" + folder);
    }
    std::vector<const char*> options(words.size());
    std::ranges::transform(words, options.begin(), [](const std::string& word) { return word.c_str(); });
    std::vector<const char*> header_names;
    std::vector<const char*> header_texts;
    for (const auto& [name, text] : input.headers) {
        header_names.push_back(name.c_str());
        header_texts.push_back(text.c_str());
    }

    Handle program = nullptr;
    if (const int code =
            nvrtc().create(&program, input.text.c_str(), input.name.c_str(), static_cast<int>(header_names.size()),
                           header_texts.data(), header_names.data())) {
        throw std::runtime_error(fmt::format("NVRTC cannot create a program: error {}", code));
    }
    for (const std::string& kernel : input.kernels) {
        nvrtc().add_name(program, kernel.c_str());
    }
    CompilerOutput output;
    if (nvrtc().compile(program, static_cast<int>(options.size()), options.data()) == success) {
        output.image = wants_ptx ? "" : output_of(program, nvrtc().cubin_size, nvrtc().cubin);
        if (output.image.empty()) {
            output.image = output_of(program, nvrtc().ptx_size, nvrtc().ptx);
        }
        for (const std::string& kernel : input.kernels) {
            const char* symbol = "";
            nvrtc().lowered_name(program, kernel.c_str(), &symbol);
            output.symbols.emplace_back(symbol);
        }
    }
    output.log = output_of(program, nvrtc().log_size, nvrtc().log);
    output.log.erase(output.log.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
    nvrtc().destroy(&program);
    return output;
}

}  // namespace aclbench::cuda

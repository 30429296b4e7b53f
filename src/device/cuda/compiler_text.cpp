#include "device/cuda/compiler_text.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/status.h"
#include "base/text.h"

namespace aclbench::cuda {
namespace {

/// In the words of a manifest, which are OpenCL's.
std::string manifest_type(std::string type) {
    for (const auto& [from, to] : {std::pair<std::string_view, const char*>{"long long", "long"},
                                   {"longlong", "long"},
                                   {"unsigned ", "u"},
                                   {"signed ", ""},
                                   {"__half", "half"}}) {
        if (const size_t at = type.find(from); at != std::string::npos) {
            type.replace(at, from.size(), to);
        }
    }
    return type;
}

}  // namespace

std::vector<std::string> compiler_options(const std::string& typed) {
    // Line numbers cost a kernel no time, and sanitizers and profilers need them.
    std::vector<std::string> options{"-default-device", "-lineinfo"};
    if (typed.find("-std") == std::string::npos) {
        options.emplace_back("-std=c++17");
    }
    std::istringstream words(typed);
    for (std::string word; words >> word;) {
        const std::string& last = options.back();
        if (last == "-I") {
            options.back() += word;
        } else if (last == "-arch" || last == "--gpu-architecture") {
            options.back() += "=" + word;
        } else if (word != "-O2" && word != "-O3" && word != "-lineinfo" && word != "--expt-relaxed-constexpr") {
            options.push_back(word);  // NVRTC always does what those ask of nvcc, and rejects some of them.
        }
    }
    return options;
}

bool may_include_users_files(const CompilerInput& input) {
    const auto is_users = [&](const std::string& name) {
        return std::ranges::any_of(input.options, [&](const std::string& option) {
            std::error_code ignored;
            return option.starts_with("-I") && exists(std::filesystem::path(option.substr(2)) / name, ignored);
        });
    };
    std::istringstream text(input.text);
    for (std::string line; std::getline(text, line);) {
        const size_t open = line.find('<') + 1;
        if (line.find("include", std::min(line.find('#'), line.size())) != std::string::npos &&
            !line.starts_with("#line") &&
            (open == 0 || line.find('"') < open || is_users(line.substr(open, line.find('>') - open)))) {
            return true;
        }
    }
    return join(input.options).find("-include") != std::string::npos;
}

void take_in_failed_headers(CompilerInput& input, const std::string& log) {
    std::vector<std::string> folders{std::filesystem::path(input.name).parent_path()};
    for (const std::string& option : input.options) {
        if (option.starts_with("-I")) {
            folders.push_back(option.substr(2));
        }
    }
    std::istringstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        const size_t error = line.find("): error");
        const std::string path = error == std::string::npos ? "" : line.substr(0, line.rfind('(', error));
        const std::ifstream file(path);
        if (!file || input.text.find(fmt::format("#line 1 \"{}\"", path)) != std::string::npos) {
            continue;
        }
        std::ostringstream text;
        text << "#line 1 \"" << path << "\"\n" << file.rdbuf();
        for (const std::string& folder : folders) {
            if (folder.empty() ? !path.starts_with('/') : path.starts_with(folder)) {
                input.headers.emplace(path.substr(path.find_first_not_of('/', folder.size())), text.str());
            }
        }
    }
}

void read_parameters(const std::string& name, BuiltKernel& kernel) {
    constexpr std::string_view opener = "aclbench_parameter<";
    for (size_t at = name.find(opener); at != std::string::npos; at = name.find(opener, at)) {
        kernel.parameter_bytes.push_back(std::strtoul(&name[at + opener.size()], nullptr, 10));
        const size_t begin = at = std::min(name.find(", ", at), name.size()) + 2;
        for (int depth = 1; depth > 0; ++at) {
            require(at < name.size(), "the kernel's parameters cannot be read from {}", name);
            depth += name[at] == '<' ? 1 : name[at] == '>' ? -1 : 0;
        }
        const std::string type = name.substr(begin, name.find_last_not_of(' ', at - 2) + 1 - begin);
        const bool is_pointer =
            type.ends_with('*') || type.ends_with(" restrict") || type.find("(*)") != std::string::npos;
        kernel.parameters.push_back({is_pointer ? KernelParameter::Kind::buffer : KernelParameter::Kind::value,
                                     is_pointer ? type : manifest_type(type),
                                     {}});
    }
}

}  // namespace aclbench::cuda

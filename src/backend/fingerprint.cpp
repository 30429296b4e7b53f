#include "backend/fingerprint.h"

#include <glob.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <memory>
#include <set>
#include <sstream>
#include <utility>

#include "backend/python/python_backend.h"
#include "base/hash.h"
#include "base/installation.h"
#include "base/text.h"
#include "yaml/tree.h"

namespace aclbench {
namespace {

using FilePaths = std::vector<std::filesystem::path>;

bool is_regular(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

/// It takes eight bytes a step, since a library can be hundreds of megabytes.
uint64_t hash_of_file(const std::filesystem::path& path) {
    uint64_t hash = 0;
    std::ifstream file;
    if (is_regular(path)) {  // Opening a named pipe would wait for a writer.
        file.open(path, std::ios::binary);
    }
    std::array<uint64_t, 4096> block{};
    while (file.read(reinterpret_cast<char*>(block.data()), sizeof block).gcount() > 0) {
        hash = hash_combine(hash, file.gcount());
        for (const uint64_t word : block) {
            hash = mix64(hash ^ word);
        }
        block.fill(0);
    }
    return hash;
}

/// The system's libraries are left out, because they differ between the machines that share a sweep.
FilePaths library_files(const std::string& library) {
    const std::string command = "ldd " + shell_quote(std::filesystem::absolute(library).string()) + " 2>/dev/null";
    const auto close_pipe = [](std::FILE* pipe) { ::pclose(pipe); };
    // NOLINTNEXTLINE(bugprone-command-processor): the path is quoted.
    const std::unique_ptr<std::FILE, decltype(close_pipe)> listing(::popen(command.c_str(), "re"), close_pipe);
    FilePaths files{library};
    std::array<char, 8192> buffer{};
    while (listing && std::fgets(buffer.data(), buffer.size(), listing.get()) != nullptr) {
        // A line is "\tNAME => PATH (0xADDRESS)", or "\tPATH (0xADDRESS)" for a library that was linked by its path.
        const std::string_view line = buffer.data();
        const size_t arrow = line.find(" => ");
        const size_t start = arrow == std::string_view::npos ? 1 : arrow + 4;
        const std::string_view path = line.substr(start, line.rfind(" (0x") - start);
        if (!path.starts_with("/lib") && !path.starts_with("/usr/lib") && is_regular(path)) {
            files.emplace_back(path);
        }
    }
    return files;
}

/// Puts `*` for each `${...}`, whose value depends on the case.
std::string with_wildcards(std::string text) {
    for (size_t open = 0; (open = text.find("${", open)) != std::string::npos;) {
        text.replace(open, std::min(text.find('}', open), text.size()) - open + 1, "*");
    }
    return text;
}

/// Finds every file that a manifest's programs could read. It follows includes whatever `#if` they stand under, and
/// takes a name from every folder that has it, so it may find too many.
class ManifestFiles {
public:
    explicit ManifestFiles(const std::filesystem::path& manifest)
        : folder_(manifest.parent_path()), searched_{folder_}, files_{manifest} {
        for (const YamlNode& document : load_yaml(manifest)) {
            read_node(document, "");
        }
        for (const std::string& name : names_in_manifest_) {
            add_included(name, folder_);
        }
        for (size_t index = 1; index < files_.size(); ++index) {
            read_directives(std::filesystem::path(files_[index]));  // A copy, since the list grows.
        }
    }

    const FilePaths& files() const { return files_; }

private:
    /// `key` is the nearest of `source`, `options` and `defines` above the node.
    void read_node(const YamlNode& node, std::string_view key) {
        for (size_t index = 0; index < node.items.size(); ++index) {
            const std::string_view own = node.keys.empty() ? std::string_view() : node.keys[index].text;
            read_node(node.items[index],
                      key.empty() && (own == "source" || own == "options" || own == "defines") ? own : key);
        }
        if (!node.is(YamlNode::Kind::scalar) || key.empty()) {
            return;
        }
        if (key == "source") {
            add(folder_ / node.text);
            searched_.push_back((folder_ / node.text).parent_path());
            return;
        }
        // An option or a macro may name a folder to search, or a file to include.
        std::istringstream words(with_wildcards(node.text));
        for (std::string word; words >> std::quoted(word);) {
            if (std::exchange(folder_follows_, word == "-I")) {
                searched_.push_back(folder_ / word);
            } else if (word.starts_with("-I")) {
                searched_.push_back(folder_ / word.substr(2));
            }
            word.erase(0, word.find('=') + 1);
            std::erase_if(word, [](char letter) { return letter == '"' || letter == '<' || letter == '>'; });
            if (word.find_first_not_of('*') != std::string::npos) {
                names_in_manifest_.push_back(word);
            }
        }
    }

    /// Any directive counts, because `#define` can name the file of a later `#include`.
    void read_directives(const std::filesystem::path& path) {
        std::ifstream file(path, std::ios::binary);
        for (std::string line; std::getline(file, line);) {
            size_t open = line.find('#');
            while ((open = line.find_first_of("\"<", open)) != std::string::npos) {
                const size_t close = line.find_first_of("\">", ++open);
                if (const std::string name = line.substr(open, close - open);
                    name.find_first_of("*?") == std::string::npos) {
                    add_included(name, path.parent_path());
                }
            }
        }
    }

    void add_included(const std::string& name, const std::filesystem::path& beside) {
        add(beside / name);
        for (const std::filesystem::path& folder : searched_) {
            // A path that holds other pattern characters by chance comes back as it is.
            glob_t matches{};
            ::glob((folder / name).c_str(), GLOB_NOCHECK | GLOB_NOESCAPE, nullptr, &matches);
            std::for_each_n(matches.gl_pathv, matches.gl_pathc, [this](const char* path) { add(path); });
            ::globfree(&matches);
        }
    }

    void add(const std::filesystem::path& path) {
        if (is_regular(path) && seen_.insert(std::filesystem::canonical(path)).second) {
            files_.push_back(path);
        }
    }

    std::filesystem::path folder_;
    FilePaths searched_;
    FilePaths files_;
    std::vector<std::string> names_in_manifest_;
    std::set<std::filesystem::path> seen_;
    /// The last word was a `-I` by itself.
    bool folder_follows_ = false;
};

/// A Python file, and the modules beside it or below that it could import. Any word of an import may name one.
FilePaths python_files(const std::filesystem::path& path) {
    FilePaths files{path};
    const auto add = [&](const std::filesystem::path& found) {
        if (is_regular(found) && std::ranges::count(files, found) == 0) {
            files.push_back(found);
        }
    };
    for (size_t index = 0; index < files.size(); ++index) {
        const std::array folders{path.parent_path(), files[index].parent_path()};
        std::ifstream file(files[index], std::ios::binary);
        for (std::string line; std::getline(file, line);) {
            std::ranges::replace(line, ',', ' ');
            std::ranges::replace(line, '.', '/');
            std::istringstream words(line);
            std::string package;
            if (std::string word; words >> word && (word == "import" || word == "from")) {
                while (words >> word) {
                    word.erase(0, word.find_first_not_of('/'));
                    for (const std::filesystem::path& folder : folders) {
                        add(folder / (word + ".py"));
                        add(folder / word / "__init__.py");
                        add(folder / package / (word + ".py"));
                    }
                    package = package.empty() ? word : package;
                }
            }
        }
    }
    return files;
}

FilePaths files_of_backend(const BackendSpec& spec) {
    switch (spec.kind) {
        case BackendSpec::Kind::manifest:
            return ManifestFiles(spec.source).files();
        case BackendSpec::Kind::plugin:
            return library_files(spec.source);
        case BackendSpec::Kind::python:
            return python_files(python_backend_file(spec.source));
        case BackendSpec::Kind::adapter:
            return library_files(adapter_path(spec.source));
        default:
            return {program_path()};
    }
}

}  // namespace

std::string file_fingerprint(const std::string& path) {
    return fmt::format("{:016x}", hash_of_file(path));
}

std::string backend_fingerprint(const BackendSpec& spec) {
    uint64_t hash = 0;
    for (const std::filesystem::path& file : files_of_backend(spec)) {
        hash = hash_combine(hash, hash_of_file(file));
    }
    return fmt::format("{:016x}", hash);
}

}  // namespace aclbench

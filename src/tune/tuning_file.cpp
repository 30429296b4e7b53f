#include "tune/tuning_file.h"

#include <dirent.h>
#include <sys/file.h>

#include <filesystem>
#include <memory>

#include "base/text.h"
#include "report/output_file.h"
#include "yaml/scalars.h"

namespace aclbench {
namespace {

constexpr int64_t tuning_version = 1;

const YamlNode& needed(const YamlNode& mapping, const char* key) {
    const YamlNode* node = mapping.find(key);
    if (node == nullptr) {
        mapping.fail(fmt::format("the key '{}' is missing", key));
    }
    return *node;
}

const std::vector<YamlNode>& listed(const YamlNode& mapping, const char* key) {
    const YamlNode& node = needed(mapping, key);
    if (!node.is(YamlNode::Kind::list) && !node.is(YamlNode::Kind::null)) {
        node.fail(fmt::format("{} is a list, not {}", key, node.shown()));
    }
    return node.items;
}

void read_kernel(const YamlNode& node, TuningKey key, Tuning& tuning) {
    node.expect_keys({"case", "id", "backend", "impl", "threads", "parameters", "preferred", "speedup"},
                     "a tuned kernel");
    key.backend = read_text(needed(node, "backend"), "backend");
    key.id = lowercase(read_text(needed(node, "id"), "id"));
    if (key.id.size() != 16 || key.id.find_first_not_of("0123456789abcdef") != std::string::npos) {
        needed(node, "id").fail(fmt::format("'{}' is no case's id, which has 16 hexadecimal digits", key.id));
    }
    if (const YamlNode* threads = node.find("threads")) {
        key.threads = read_integer(*threads, "threads", 1);
    }
    TunedImpl tuned;
    tuned.parameters = read_parameters(needed(node, "parameters"));
    if (const YamlNode* preferred = node.find("preferred")) {
        tuned.preferred = read_boolean(*preferred, "preferred");
    }
    if (const YamlNode* speedup = node.find("speedup")) {
        tuned.speedup = read_real(*speedup, "speedup");
    }
    if (const YamlNode* line = node.find("case")) {
        tuned.case_line = read_text(*line, "case");
    }
    if (!tuning[key].emplace(read_text(needed(node, "impl"), "impl"), std::move(tuned)).second) {
        node.fail("an earlier entry has the same device, driver, backend, id and impl; keep one");
    }
}

void read_document(const YamlNode& root, Tuning& tuning) {
    if (root.find("version") == nullptr || (root.find("devices") == nullptr && root.find("version")->text == "1")) {
        root.fail("this is no tuning file, which has the keys 'version' and 'devices'");
    }
    if (const int64_t version = read_integer(*root.find("version"), "version", 1); version > tuning_version) {
        root.fail(fmt::format("this tuning file has version {}, and this aclbench reads up to {}; upgrade it", version,
                              tuning_version));
    }
    root.expect_keys({"version", "devices"}, "a tuning file");
    for (const YamlNode& device : listed(root, "devices")) {
        device.expect_keys({"device", "driver", "kernels"}, "a device");
        TuningKey key;
        key.device = read_text(needed(device, "device"), "device");
        key.driver = read_text(needed(device, "driver"), "driver");
        for (const YamlNode& kernel : listed(device, "kernels")) {
            read_kernel(kernel, key, tuning);
        }
    }
}

std::string tuning_text(const Tuning& tuning) {
    const auto yaml = [](const Value& value) { return value.to_yaml(); };
    std::string text = fmt::format(
        "# Found by `aclbench tune`, which rewrites this file. `aclbench run --tuning` applies it.\n"
        "version: {}\ndevices:\n",
        tuning_version);
    std::string current_device;
    for (const auto& [key, impls] : tuning) {
        for (const auto& [impl, tuned] : impls) {
            const std::string device =
                fmt::format("  - device: {}\n    driver: {}\n    kernels:\n", yaml(key.device), yaml(key.driver));
            text += std::exchange(current_device, device) == device ? "" : device;
            std::vector<std::string> lines{"case: " + yaml(tuned.case_line), fmt::format("id: \"{}\"", key.id),
                                           "backend: " + yaml(key.backend), "impl: " + yaml(impl)};
            if (key.threads > 0) {
                lines.push_back(fmt::format("threads: {}", key.threads));
            }
            lines.push_back("parameters: " + yaml(tuned.parameters));
            if (tuned.preferred) {
                lines.emplace_back("preferred: true");
            }
            if (tuned.speedup > 0) {
                lines.push_back(fmt::format("speedup: {:.2f}", tuned.speedup));
            }
            text += "      - " + join(lines, "\n        ") + "\n";
        }
    }
    return text;
}

}  // namespace

TuningKey TuningKey::of(const Target& target, const Case& tuned, int default_threads) {
    // A second backend of the same name, such as the baseline, is another build of the same kernel.
    return {target.device.name, target.device.driver, target.name.substr(0, target.name.rfind(" #")),
            fmt::format("{:016x}", tuned.id),
            !target.capabilities().splits_windows ? 0
            : tuned.threads > 0                   ? tuned.threads
                                                  : default_threads};
}

std::string tuning_file_path(const std::string& typed) {
    const std::filesystem::path path(typed);
    std::error_code absent;
    const auto status = std::filesystem::status(path, absent);
    const bool is_folder = absent ? !path.has_extension() : std::filesystem::is_directory(status);
    return is_folder ? (path / "tuning.yaml").string() : typed;
}

Value read_parameters(const YamlNode& node) {
    if (!node.is(YamlNode::Kind::mapping)) {
        node.fail(fmt::format("parameters are a mapping such as {{TILE: 16}}, not {}", node.shown()));
    }
    Value parameters = Value::mapping();
    for (size_t index = 0; index < node.keys.size(); ++index) {
        const std::string& name = node.keys[index].text;
        parameters.set(name, read_integer(node.items[index], name));
    }
    return parameters;
}

Tuning read_tuning(const std::string& path) {
    Tuning tuning;
    for (const YamlNode& document : load_yaml(path)) {
        read_document(document, tuning);
    }
    return tuning;
}

void update_tuning(const std::string& path, const std::function<void(Tuning&)>& change) {
    std::error_code error;  // Any fault shows when the file is written.
    const std::filesystem::path file = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    std::filesystem::create_directories(file.parent_path(), error);
    // The file itself is replaced, so its folder holds the lock.
    const auto close_folder = [](DIR* opened) { closedir(opened); };
    const std::unique_ptr<DIR, decltype(close_folder)> folder(opendir(file.parent_path().c_str()));
    if (folder) {
        flock(dirfd(folder.get()), LOCK_EX);
    }
    Tuning tuning = std::filesystem::exists(file, error) ? read_tuning(path) : Tuning();
    change(tuning);
    write_whole_file(file.empty() ? path : file.string(), tuning_text(tuning));
}

}  // namespace aclbench

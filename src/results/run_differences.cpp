#include "results/run_differences.h"

#include <fmt/core.h>

#include <set>

namespace aclbench {

std::vector<std::string> work_differences(const RunRecord& run, const RunRecord& other) {
    std::vector<std::string> differences;
    if (run.sweep_hash != other.sweep_hash) {
        differences.emplace_back("a different sweep, or different data files");
    }
    if (run.seed != other.seed) {
        differences.push_back(fmt::format("seed {}, not {}", run.seed, other.seed));
    }
    if (run.cache != other.cache) {
        differences.emplace_back(run.cache == CacheState::cold ? "cache cold, not warm" : "cache warm, not cold");
    }
    std::set<std::string> keys;
    for (const Value* settings : {&run.settings, &other.settings}) {
        for (const Value::Entry& entry : settings->entries()) {
            keys.insert(entry.first);
        }
    }
    for (const std::string& key : keys) {
        const auto setting = [&key](const RunRecord& of) {
            const Value* value = of.settings.find(key);
            return value == nullptr ? "unset" : value->to_yaml();
        };
        if (setting(run) != setting(other)) {
            differences.push_back(fmt::format("{} {}, not {}", key, setting(run), setting(other)));
        }
    }
    return differences;
}

std::vector<std::string> kernel_differences(const RunRecord& run, const RunRecord& other, bool across_devices) {
    const auto differ = [](const std::string& a, const std::string& b) { return !a.empty() && !b.empty() && a != b; };
    std::set<std::string> differences;
    for (const TargetRecord& ours : run.targets) {
        for (const TargetRecord& theirs : other.targets) {
            if (ours.backend != theirs.backend || (!across_devices && ours.device != theirs.device)) {
                continue;
            }
            if (differ(ours.fingerprint, theirs.fingerprint) || differ(ours.library_version, theirs.library_version)) {
                differences.insert(fmt::format("a different kernel (the code of {} has changed)", ours.backend));
            }
            if (differ(run.known_failures, other.known_failures)) {
                differences.insert("different known failures (--known-failures or its file has changed)");
            }
        }
    }
    return {differences.begin(), differences.end()};
}

}  // namespace aclbench

#include "results/run_differences.h"

#include <fmt/core.h>

#include <set>

namespace aclbench {

std::vector<std::string> work_differences(const RunRecord& run, const RunRecord& other) {
    std::vector<std::string> differences;
    if (run.sweep_hash != other.sweep_hash) {
        differences.emplace_back("a different sweep");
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

}  // namespace aclbench

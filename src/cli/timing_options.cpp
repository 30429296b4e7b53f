#include "cli/timing_options.h"

#include <algorithm>

#include "base/text.h"
#include "measure/machine.h"

namespace aclbench {

void TimingOptions::declare_sampling(Command& command) {
    declare_duration(command);
    command.choice("--cache", {"warm", "cold"}, cache,
                   "With cold, empty the caches before each timed call (default: warm)");
}

void TimingOptions::declare_duration(Command& command) {
    command.heading("Timing");
    command.seconds(
        "--max-time", max_seconds,
        fmt::format("Time a case for at most this long on each backend (default: {:g}ms)", max_seconds * 1e3));
    command.percentage("--precision", precision, "Stop timing a case once its median is this precise (default: 1%)");
}

void TimingOptions::declare_comparison(Command& command) {
    command.text("--baseline", "B", baseline,
                 "Compare each backend's time with that of the backend B. They take turns, so they see the same noise");
    command.percentage(
        "--threshold", threshold,
        "Fail if a case, or a whole model, is more than this much slower than on the baseline, such as 5%");
}

void TimingOptions::require_sense(bool will_time) const {
    if (threshold >= 0 && baseline.empty()) {
        throw InputError("--threshold needs --baseline; to gate on an earlier run, use `aclbench compare`");
    }
    if (!baseline.empty() && !will_time) {
        throw InputError("--baseline compares times, and --no-time, --oclgrind and --sanitize take none");
    }
}

TimingSettings TimingOptions::settings() const {
    TimingSettings chosen;
    chosen.cache = cache == "cold" ? CacheState::cold : CacheState::warm;
    chosen.policy.max_seconds = max_seconds;
    chosen.policy.precision = precision;
    chosen.policy.threshold = threshold >= 0 ? std::optional(threshold) : std::nullopt;
    return chosen;
}

std::optional<Baseline> TimingOptions::find_baseline(const CheckOptions& check, std::vector<Target>& targets) const {
    if (baseline.empty()) {
        return Baseline{};
    }
    CheckOptions alone;
    alone.backends = {baseline};
    std::vector<Target> wanted = alone.find_targets();
    if (wanted.empty()) {
        return std::nullopt;
    }
    return add_baseline(targets, std::move(wanted), check.impl == "all");
}

std::string TimingOptions::rerun_options() const {
    std::string options = cache == "cold" ? " --cache cold" : "";
    options +=
        threshold >= 0 ? fmt::format(" --baseline {} --threshold {:g}%", shell_quote(baseline), threshold * 100) : "";
    return options;
}

void TimingOptions::describe_roles(const std::vector<Target>& targets, const Baseline& baseline, RunRecord& run) {
    // A baseline that is also the only backend under test has no candidates but its own implementations.
    if (baseline.targets.empty() || baseline.targets.size() == targets.size()) {
        return;
    }
    for (size_t target = 0; target < targets.size(); ++target) {
        TargetRecord& record = run.targets[target];
        record.role = baseline.has(target) ? TargetRecord::Role::baseline : TargetRecord::Role::candidate;
        if (baseline.has(target)) {
            record.named_as = targets[target].spec.text();
        }
    }
}

void TimingOptions::describe(const std::vector<Target>& targets, RunRecord& run) const {
    run.cache = settings().cache;
    run.settings.set("baseline", baseline).set("threshold", threshold >= 0 ? Value(threshold) : Value());
    run.warnings = timing_warnings(run.machine, run.build_type, run.threads);
    if (const char* launcher = std::getenv("ACLBENCH_WORKER_LAUNCHER")) {
        run.warnings.push_back(fmt::format("kernels run under '{}', which may change their times", launcher));
    }
    const bool any_on_host = std::any_of(targets.begin(), targets.end(),
                                         [](const Target& target) { return target.capabilities().splits_windows; });
    for (const Target& target : targets) {
        const DeviceInfo& device = target.device;
        std::string warning;
        if (device.simulated) {
            warning = fmt::format("{} is simulated, so it is not timed", target.device_name);
        } else if (any_on_host && !target.capabilities().splits_windows && device.kind == DeviceInfo::Kind::cpu &&
                   device.compute_units != run.threads) {
            warning = fmt::format("OpenCL runs {} on {}, and the host's kernels get {}",
                                  plural(device.compute_units, "thread"), target.device_name, run.threads);
        }
        if (!warning.empty() && std::find(run.warnings.begin(), run.warnings.end(), warning) == run.warnings.end()) {
            run.warnings.push_back(std::move(warning));
        }
    }
}

}  // namespace aclbench

#include "session/baseline.h"

#include <algorithm>
#include <filesystem>

namespace aclbench {
namespace {

bool are_one_backend(const Target& a, const Target& b) {
    const bool is_file = a.spec.kind == BackendSpec::Kind::manifest || a.spec.kind == BackendSpec::Kind::plugin ||
                         (a.spec.kind == BackendSpec::Kind::python && a.spec.source != b.spec.source);
    std::error_code ignored;
    return a.spec.kind == b.spec.kind && on_one_device(a, b) &&
           (is_file ? std::filesystem::equivalent(a.spec.source, b.spec.source, ignored)
                    : a.spec.source == b.spec.source);
}

void append_under_free_name(std::vector<Target>& targets, Target added) {
    const std::string name = added.name;
    const auto clashes = [&](const Target& other) {
        return other.name == added.name && other.device_name == added.device_name;
    };
    for (int number = 2; std::any_of(targets.begin(), targets.end(), clashes); ++number) {
        added.name = fmt::format("{} #{}", name, number);
    }
    targets.push_back(std::move(added));
}

}  // namespace

bool on_one_device(const Target& a, const Target& b) {
    return a.device.api == b.device.api && a.device_index == b.device_index;
}

size_t find_or_add_target(std::vector<Target>& targets, Target wanted) {
    const size_t index =
        std::ranges::find_if(targets, [&](const Target& other) { return are_one_backend(wanted, other); }) -
        targets.begin();
    if (index == targets.size()) {
        append_under_free_name(targets, std::move(wanted));
    }
    return index;
}

bool Baseline::has(size_t target) const {
    return std::find(targets.begin(), targets.end(), target) != targets.end();
}

std::string Baseline::impl_for(const std::vector<Target>& all, size_t target, const std::string& op,
                               const std::string& impl) const {
    if (!has(target) || impl == "all") {
        return impl;
    }
    const std::vector<std::string> names = all[target].implementations_of(op);
    // Only the cpu backend has instruction sets, so a library's `direct` is not `direct@avx2`.
    const bool takes_suffix = all[target].spec.kind == BackendSpec::Kind::cpu;
    const bool known = std::any_of(names.begin(), names.end(), [&](const std::string& name) {
        return takes_suffix ? names_impl(impl, name) : impl == name;
    });
    return known && !is_control ? impl : "";
}

Baseline add_baseline(std::vector<Target>& targets, std::vector<Target> wanted, bool all_impls) {
    Baseline baseline;
    std::erase_if(wanted, [&](const Target& one) {
        const auto found = std::find_if(targets.rbegin(), targets.rend(),
                                        [&](const Target& other) { return are_one_backend(one, other); });
        if (found != targets.rend()) {
            baseline.targets.push_back(targets.rend() - found - 1);
        }
        return found != targets.rend();
    });
    if (baseline.targets.size() == targets.size() && !all_impls) {
        baseline = {{}, true};
        wanted = targets;
    }
    for (Target& missing : wanted) {
        baseline.targets.push_back(targets.size());
        append_under_free_name(targets, std::move(missing));
    }
    return baseline;
}

std::vector<TimingGroup> plan_timing_groups(const std::vector<Target>& targets, const Baseline& baseline,
                                            std::vector<Outcome>& outcomes,
                                            const std::function<std::string(size_t)>& default_impl) {
    const auto passes = [&](const Outcome& outcome) {
        return outcome.verdict.status == CaseStatus::pass && !targets[outcome.target].device.simulated;
    };
    const auto find = [&](size_t target, const std::string& impl) {
        const auto found = std::find_if(outcomes.begin(), outcomes.end(), [&](const Outcome& outcome) {
            return outcome.target == target && outcome.variant.impl == impl;
        });
        return found == outcomes.end() ? nullptr : &*found;
    };
    const bool stands_alone = baseline.targets.size() == targets.size();
    const auto baseline_of = [&](const Outcome& outcome) -> Outcome* {
        if (baseline.targets.empty() || (baseline.has(outcome.target) && !stands_alone)) {
            return nullptr;
        }
        // OpenCL and CUDA give one GPU the same name.
        const auto near = std::find_if(baseline.targets.begin(), baseline.targets.end(), [&](size_t target) {
            return on_one_device(targets[target], targets[outcome.target]) ||
                   targets[target].device_name == targets[outcome.target].device_name;
        });
        const size_t target = near != baseline.targets.end() ? *near : baseline.targets.front();
        Outcome* chosen = stands_alone ? nullptr : find(target, outcome.variant.impl);
        chosen = chosen != nullptr ? chosen : find(target, default_impl(target));
        return chosen != nullptr && chosen != &outcome && passes(*chosen) ? chosen : nullptr;
    };

    std::vector<TimingGroup> groups;
    const auto group_led_by = [&](Outcome* first) -> TimingGroup& {
        const auto found = std::find_if(groups.begin(), groups.end(),
                                        [&](const TimingGroup& group) { return group.outcomes.front() == first; });
        return found != groups.end() ? *found : groups.emplace_back(TimingGroup{{first}});
    };
    for (Outcome& outcome : outcomes) {
        if (!passes(outcome)) {
            continue;
        }
        Outcome* leader = baseline_of(outcome);
        TimingGroup& group = group_led_by(leader != nullptr ? leader : &outcome);
        if (leader != nullptr) {
            group.outcomes.push_back(&outcome);
            group.has_baseline = true;
        }
    }
    return groups;
}

}  // namespace aclbench

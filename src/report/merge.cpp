#include "report/merge.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/status.h"
#include "base/text.h"
#include "results/results_file.h"
#include "results/results_reader.h"
#include "results/run_differences.h"

namespace aclbench {
namespace {

struct MergedPart {
    std::string path;
    RunRecord run;
};

using MergedParts = std::vector<MergedPart>;

std::string shard_name(const RunRecord& run) {
    return fmt::format("{}/{}", run.shard_index, run.shard_count);
}

bool any_sharded(const MergedParts& parts) {
    return std::any_of(parts.begin(), parts.end(), [](const MergedPart& part) { return part.run.shard_count > 1; });
}

/// Whole runs may differ, as when devices were given different work. Shards are pieces of one thing.
void refuse_foreign_shards(const MergedParts& parts) {
    std::map<std::string, const MergedPart*> first_with_backend;
    for (const MergedPart& part : parts) {
        std::vector<std::string> differences = work_differences(part.run, parts[0].run);
        const MergedPart* other = parts.data();
        for (const TargetRecord& target : part.run.targets) {
            const MergedPart* sibling = first_with_backend.try_emplace(target.backend, &part).first->second;
            if (differences.empty() && sibling->run.shard_count != part.run.shard_count) {
                differences.push_back(
                    fmt::format("{} in all, not {}", plural(part.run.shard_count, "shard"), sibling->run.shard_count));
                other = sibling;
            }
        }
        if (!differences.empty()) {
            throw InputError(fmt::format("{} is a foreign shard: beside {} it has {}", part.path, other->path,
                                         join(differences, "; ")));
        }
    }
}

/// One column must come from one kernel. So must a backend's shards, whichever devices they ran on.
void refuse_changed_kernels(const MergedParts& parts) {
    const bool sharded = any_sharded(parts);
    for (auto part = parts.begin(); part != parts.end(); ++part) {
        for (auto earlier = parts.begin(); earlier != part; ++earlier) {
            if (const auto differences = kernel_differences(part->run, earlier->run, sharded); !differences.empty()) {
                throw InputError(fmt::format(
                    "cannot merge {}: beside {} it has {}. To set two runs side by side, use `aclbench compare`",
                    part->path, earlier->path, join(differences, "; ")));
            }
        }
    }
}

void refuse_repeated_shards(const MergedParts& parts) {
    std::map<std::tuple<int64_t, std::string, std::string>, const MergedPart*> seen;
    for (const MergedPart& part : parts) {
        for (const TargetRecord& target : part.run.targets) {
            const MergedPart* first =
                seen.try_emplace({part.run.shard_index, target.backend, target.device}, &part).first->second;
            if (first != &part) {
                throw InputError(fmt::format("shard {} is repeated: {} and {} both ran it with {} on {}",
                                             shard_name(part.run), first->path, part.path, target.backend,
                                             target.device));
            }
        }
    }
}

/// A cluster's nodes differ, so a backend's shards may come from any devices, as long as each comes equally often.
std::vector<std::string> missing_shards(const MergedParts& parts) {
    struct Coverage {
        int64_t shard_count = 1;
        int most_devices = 0;
        std::map<int64_t, int> devices_of_shard;
    };
    std::map<std::string, Coverage> coverage_of_backend;
    for (const MergedPart& part : parts) {
        for (const TargetRecord& target : part.run.targets) {
            Coverage& coverage = coverage_of_backend[target.backend];
            coverage.shard_count = part.run.shard_count;
            coverage.most_devices = std::max(coverage.most_devices, ++coverage.devices_of_shard[part.run.shard_index]);
        }
    }
    constexpr size_t most_named = 20;
    std::vector<std::string> complaints;
    for (auto& [backend, coverage] : coverage_of_backend) {
        std::vector<std::string> shards;
        for (int64_t index = 1; index <= coverage.shard_count && shards.size() <= most_named; ++index) {
            if (coverage.devices_of_shard[index] < coverage.most_devices) {
                shards.push_back(shards.size() == most_named ? "more"
                                                             : fmt::format("{}/{}", index, coverage.shard_count));
            }
        }
        if (!shards.empty()) {
            complaints.push_back(fmt::format("missing shard {} of {}{}", join(shards),
                                             coverage.most_devices > 1 ? "a device of " : "", backend));
        }
    }
    return complaints;
}

/// A merged run is judged by the strictest rules of its parts, so that merging cannot excuse a failure.
void adopt_stricter_rules(const RunRecord& part, RunRecord& merged) {
    if (part.has_setting("strict")) {
        merged.settings.set("strict", true);
    }
    if (merged.has_setting("hunt") && (!part.has_setting("hunt") || part.has_setting("values_pinned"))) {
        merged.settings.set("values_pinned", true);
    }
    if (const std::optional<double> threshold = part.threshold()) {
        merged.settings.set("threshold", std::min(*threshold, merged.threshold().value_or(*threshold)));
    }
}

/// Gives its index.
int64_t add_merged_target(const TargetRecord& target, RunRecord& merged) {
    const auto known = std::find_if(merged.targets.begin(), merged.targets.end(), [&target](const TargetRecord& other) {
        return other.backend == target.backend && other.device == target.device;
    });
    if (known == merged.targets.end()) {
        merged.targets.push_back(target);
        return std::ssize(merged.targets) - 1;
    }
    known->named_as = known->named_as.empty() ? target.named_as : known->named_as;
    known->role = known->role == TargetRecord::Role::none ? target.role : known->role;
    return known - merged.targets.begin();
}

RunRecord merged_header(const MergedParts& parts) {
    RunRecord merged = parts[0].run;
    const auto warn = [&merged](const std::string& warning) {
        if (std::find(merged.warnings.begin(), merged.warnings.end(), warning) == merged.warnings.end()) {
            merged.warnings.push_back(warning);
        }
    };
    for (const MergedPart& part : parts) {
        const RunRecord& run = part.run;
        for (const TargetRecord& target : run.targets) {
            add_merged_target(target, merged);
        }
        adopt_stricter_rules(run, merged);
        std::for_each(run.warnings.begin(), run.warnings.end(), warn);
        std::vector<std::string> differences = work_differences(run, parts[0].run);
        std::ranges::move(kernel_differences(run, parts[0].run, true), std::back_inserter(differences));
        if (run.version != merged.version) {
            differences.push_back(fmt::format("version {}, not {}", run.version, merged.version));
        }
        if (run.threads != merged.threads) {
            differences.push_back(fmt::format("{}, not {}", plural(run.threads, "thread"), merged.threads));
        }
        if (!differences.empty()) {
            warn(fmt::format("beside {}, {} has {}", parts[0].path, part.path, join(differences, "; ")));
        }
        merged.started = std::min(merged.started, run.started);
    }
    if (parts.size() > 1) {
        merged.command = fmt::format("merged from {} runs, the first being: {}", parts.size(), merged.command);
    }
    merged.shard_index = merged.shard_count = 1;
    return merged;
}

/// Returns the runs that were interrupted, and adds a warning for each that repeats lines.
std::vector<std::string> check_records(const MergedParts& parts, std::vector<std::string>& warnings) {
    std::vector<std::string> interrupted;
    std::unordered_map<uint64_t, const MergedPart*> holder;
    for (const MergedPart& part : parts) {
        ResultsReader reader(part.path);
        while (const std::optional<CaseRecord> record = reader.next()) {
            const MergedPart* first = holder.try_emplace(result_key(*record), &part).first->second;
            if (first != &part) {
                throw InputError(
                    fmt::format("a case is repeated: {} and {} both hold {} for {} on {}. To set two runs side "
                                "by side, use `aclbench compare`",
                                first->path, part.path, record->id, record->backend, record->device));
            }
        }
        if (reader.repeated_lines() > 0) {
            warnings.push_back(reader.repetition_warning());
        }
        if (!reader.complete()) {
            interrupted.push_back(part.path + " was interrupted");
        }
    }
    return interrupted;
}

}  // namespace

void merge_runs(const std::vector<std::string>& runs, const std::string& folder, bool partial) {
    MergedParts parts;
    for (const std::string& path : runs) {
        parts.push_back({path, ResultsReader(path).run()});
    }
    std::vector<std::string> gaps;
    if (any_sharded(parts)) {
        refuse_foreign_shards(parts);
        refuse_repeated_shards(parts);
        gaps = missing_shards(parts);
    }
    refuse_changed_kernels(parts);
    RunRecord header = merged_header(parts);
    const std::vector<std::string> interrupted = check_records(parts, header.warnings);
    const bool must_be_whole = !partial && any_sharded(parts);
    gaps.insert(gaps.end(), interrupted.begin(), interrupted.end());
    if (must_be_whole && !gaps.empty()) {
        throw InputError(
            fmt::format("{}. Run or resume what is missing, or merge the rest with --partial", join(gaps, "; ")));
    }

    header.warnings.insert(header.warnings.end(), gaps.begin(), gaps.end());
    ResultsWriter writer = ResultsWriter::start(folder, header);
    for (const MergedPart& part : parts) {
        ResultsReader reader(part.path);
        while (std::optional<CaseRecord> record = reader.next()) {
            if (record->under_test >= 0 && record->under_test < std::ssize(part.run.targets)) {
                record->under_test = add_merged_target(part.run.targets[record->under_test], header);
            }
            writer.append(*record);
        }
    }
    if (gaps.empty()) {
        writer.finish();
    }
}

}  // namespace aclbench

#include "report/baseline_index.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "results/results_reader.h"

namespace aclbench {

BaselineIndex::BaselineIndex(const std::string& path, Targets& targets) : targets_(targets) {
    ResultsReader reader(path);
    while (const std::optional<CaseRecord> record = reader.next()) {
        entries_by_id_[hash_bytes(record->id)].push_back({targets.index_of(*record), record->impl,
                                                          record->verdict.status == CaseStatus::pass,
                                                          record->time ? record->time->median_ns : 0});
    }
}

const std::vector<BaselineIndex::Entry>& BaselineIndex::entries_of(const CaseRecord& record) const {
    static const std::vector<Entry> none;
    const auto found = entries_by_id_.find(hash_bytes(record.id));
    return found == entries_by_id_.end() ? none : found->second;
}

const BaselineIndex::Entry* BaselineIndex::timed_against(const CaseRecord& record, size_t target) const {
    if (!record.time || !record.time->versus) {
        return nullptr;
    }
    const std::string& name = record.time->versus->baseline;
    std::vector<const Entry*> named;
    for (const Entry& entry : entries_of(record)) {
        const TargetRecord& other = targets_[entry.target];
        if (entry.target == target ? name == other.backend + ' ' + entry.impl
                                   : name == other.backend && other.role != TargetRecord::Role::candidate) {
            named.push_back(&entry);
        }
    }
    // As when they were timed, the same device is preferred, and then the same implementation.
    const auto narrow = [&named](const auto& preferred) {
        if (std::any_of(named.begin(), named.end(), preferred)) {
            std::erase_if(named, [&preferred](const Entry* entry) { return !preferred(entry); });
        }
    };
    narrow([&](const Entry* entry) { return targets_[entry->target].device == record.device; });
    narrow([&](const Entry* entry) { return entry->impl == record.impl; });
    // Of several that are left, such as a baseline's implementations, the stored ratio tells which one it was.
    const double implied_ns = record.time->median_ns / record.time->versus->ratio;
    const auto nearest = std::min_element(named.begin(), named.end(), [implied_ns](const Entry* a, const Entry* b) {
        return std::abs(a->median_ns - implied_ns) < std::abs(b->median_ns - implied_ns);
    });
    return nearest != named.end() && (*nearest)->median_ns > 0 ? *nearest : nullptr;
}

const BaselineIndex::Entry* BaselineIndex::pass_to_match(const CaseRecord& record, size_t target) const {
    const std::vector<Entry>& entries = entries_of(record);
    const auto is_baseline = [&](const Entry& entry) {
        return targets_[entry.target].role == TargetRecord::Role::baseline;
    };
    const auto is_near = [&](const Entry& entry) {
        return is_baseline(entry) && targets_[entry.target].device == record.device;
    };
    const bool any_near = std::any_of(entries.begin(), entries.end(), is_near);
    const bool sibling_passes = std::any_of(entries.begin(), entries.end(), [&](const Entry& entry) {
        return entry.target == target && entry.passed && entry.impl != record.impl;
    });
    const auto found = std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) {
        return entry.passed && (any_near ? is_near(entry) : is_baseline(entry)) &&
               (!sibling_passes || entry.impl == record.impl);
    });
    return found == entries.end() ? nullptr : &*found;
}

}  // namespace aclbench

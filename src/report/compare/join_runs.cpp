#include "report/compare/join_runs.h"

#include <algorithm>
#include <span>

namespace aclbench {
namespace {

using Entries = std::span<const ComparedRun::Entry>;

/// For this case alone: the shards of a merged run may each have had another machine.
bool device_repeats(const Targets& targets, Entries entries, size_t target) {
    return std::any_of(entries.begin(), entries.end(), [&](const auto& other) {
        return other.target != target && targets[other.target].backend == targets[target].backend;
    });
}

/// Removes the entries that have this id from the front of `rest`, and returns them.
Entries take_id(Entries& rest, uint64_t id) {
    const auto end = std::find_if(rest.begin(), rest.end(), [id](const auto& entry) { return entry.id != id; });
    const Entries taken(rest.begin(), end);
    rest = rest.subspan(taken.size());
    return taken;
}

bool impl_repeats(Entries entries, const ComparedRun::Entry& entry) {
    return std::count_if(entries.begin(), entries.end(),
                         [&entry](const auto& other) { return other.target == entry.target; }) > 1;
}

}  // namespace

std::vector<CaseChange> join_runs(const ComparedRun& base, const ComparedRun& next, bool single_columns) {
    std::vector<CaseChange> changes;
    changes.reserve(std::max(base.entries().size(), next.entries().size()));
    Entries base_rest = base.entries();
    Entries next_rest = next.entries();
    while (!base_rest.empty() || !next_rest.empty()) {
        const uint64_t id = std::min(base_rest.empty() ? UINT64_MAX : base_rest[0].id,
                                     next_rest.empty() ? UINT64_MAX : next_rest[0].id);
        const Entries before = take_id(base_rest, id);
        const Entries after = take_id(next_rest, id);
        const auto same_column = [&](size_t base_target, size_t next_target) {
            const TargetRecord& from = base.targets()[base_target];
            const TargetRecord& to = next.targets()[next_target];
            return single_columns ||
                   (from.backend == to.backend &&
                    (from.device == to.device || (!device_repeats(base.targets(), before, base_target) &&
                                                  !device_repeats(next.targets(), after, next_target))));
        };
        const size_t first = changes.size();
        for (const ComparedRun::Entry& entry : after) {
            changes.push_back({nullptr, &entry, std::nullopt});
        }
        for (const ComparedRun::Entry& entry : before) {
            const auto partner = std::find_if(
                changes.begin() + static_cast<ptrdiff_t>(first), changes.end(), [&](const CaseChange& change) {
                    return change.added() && same_column(entry.target, change.next->target) &&
                           (entry.impl == change.next->impl ||
                            (!impl_repeats(before, entry) && !impl_repeats(after, *change.next)));
                });
            (partner == changes.end() ? changes.emplace_back() : *partner).base = &entry;
        }
    }
    const auto place = [](const CaseChange& change) {
        return std::pair(change.missing(), (change.missing() ? change.base : change.next)->line_start);
    };
    std::sort(changes.begin(), changes.end(),
              [&place](const CaseChange& a, const CaseChange& b) { return place(a) < place(b); });
    return changes;
}

}  // namespace aclbench

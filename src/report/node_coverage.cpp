#include "report/node_coverage.h"

#include <algorithm>

namespace aclbench {

void NodeCoverage::add(const CaseRecord& record, size_t target) {
    if (!record.nodes || record.verdict.status != CaseStatus::pass) {
        return;
    }
    const auto under_test = static_cast<size_t>(record.under_test);
    Names& names = by_target_[under_test];
    (target == under_test ? names.passed : names.left_to_others).insert(record.nodes->begin(), record.nodes->end());
}

int64_t NodeCoverage::nodes_lost(size_t target, const NodeCoverage& other, size_t other_target) const {
    const auto before = by_target_.find(target);
    const auto after = other.by_target_.find(other_target);
    if (before == by_target_.end() || after == other.by_target_.end()) {
        return 0;
    }
    // One node of the file may become several, of which the backend under test runs only some.
    return std::ranges::count_if(after->second.left_to_others, [&](const std::string& name) {
        return before->second.passed.contains(name) && !after->second.passed.contains(name);
    });
}

}  // namespace aclbench

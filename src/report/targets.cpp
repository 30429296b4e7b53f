#include "report/targets.h"

#include <algorithm>

namespace aclbench {

size_t Targets::index_of(const CaseRecord& record) {
    for (size_t index = 0; index < targets_.size(); ++index) {
        if (targets_[index].backend == record.backend && targets_[index].device == record.device) {
            return index;
        }
    }
    // A run that was resumed on another machine still answers for the backend that it named.
    const auto named = std::ranges::find(targets_, record.backend, &TargetRecord::backend);
    TargetRecord added{record.backend, record.device, "", "", ""};
    added.named_as = named != targets_.end() ? named->named_as : "";
    targets_.push_back(std::move(added));
    return targets_.size() - 1;
}

std::string Targets::label(size_t index) const {
    const TargetRecord& target = targets_[index];
    const auto same_backend = [&target](const TargetRecord& other) { return other.backend == target.backend; };
    const bool alone = std::count_if(targets_.begin(), targets_.end(), same_backend) == 1;
    return alone ? target.backend : target.backend + " on " + target.device;
}

}  // namespace aclbench

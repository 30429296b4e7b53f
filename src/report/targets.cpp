#include "report/targets.h"

#include <algorithm>

namespace aclbench {

size_t Targets::index_of(const CaseRecord& record) {
    for (size_t index = 0; index < targets_.size(); ++index) {
        if (targets_[index].backend == record.backend && targets_[index].device == record.device) {
            return index;
        }
    }
    targets_.push_back({record.backend, record.device, "", "", ""});
    return targets_.size() - 1;
}

std::string Targets::label(size_t index) const {
    const TargetRecord& target = targets_[index];
    const auto same_backend = [&target](const TargetRecord& other) { return other.backend == target.backend; };
    const bool alone = std::count_if(targets_.begin(), targets_.end(), same_backend) == 1;
    return alone ? target.backend : target.backend + " on " + target.device;
}

}  // namespace aclbench

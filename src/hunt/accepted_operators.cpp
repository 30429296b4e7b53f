#include "hunt/accepted_operators.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "base/text.h"
#include "base/visible_text.h"
#include "hunt/case_source.h"
#include "session/jobs.h"

namespace aclbench {

std::vector<HuntTarget> without_refused_operators(const std::vector<HuntTarget>& candidates,
                                                  const std::vector<Target>& targets, const CheckSettings& settings,
                                                  uint64_t seed) {
    std::vector<size_t> doubtful;
    for (size_t index = 0; index < candidates.size(); ++index) {
        const HuntTarget& one = candidates[index];
        if (one.target.spec.kind == BackendSpec::Kind::plugin &&
            std::ranges::count(candidates, one.target_index, &HuntTarget::target_index) > 1) {
            doubtful.push_back(index);
        }
    }
    if (doubtful.empty()) {
        return candidates;
    }
    std::vector<std::string> refusals(candidates.size());
    std::atomic<size_t> asked = 0;
    work_in_jobs(targets, settings, [&](CaseRunner& runner) {
        const size_t turn = asked++;
        if (turn >= doubtful.size()) {
            return false;
        }
        if (CaseSource source(candidates[doubtful[turn]], settings.impl, seed, false); !source.next(runner)) {
            refusals[doubtful[turn]] = source.commonest_refusal();
        }
        return true;
    });
    std::vector<HuntTarget> accepted;
    std::map<std::pair<size_t, std::string>, std::vector<std::string>> refused;
    for (size_t index = 0; index < candidates.size(); ++index) {
        if (refusals[index].empty()) {
            accepted.push_back(candidates[index]);
        } else {
            refused[{candidates[index].target_index, refusals[index]}].push_back(candidates[index].op.name);
        }
    }
    for (const auto& [cause, ops] : refused) {
        fmt::print("{}\n\n", visible_text(fmt::format("{} accepted no case of {}: {}", targets[cause.first].name,
                                                      join(ops), cause.second)));
    }
    return accepted;
}

}  // namespace aclbench

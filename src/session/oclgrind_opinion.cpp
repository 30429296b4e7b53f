#include "session/oclgrind_opinion.h"

#include <algorithm>
#include "session/case_runner.h"

namespace aclbench {

bool is_small_enough_to_simulate(const Case& checked) {
    const std::vector<TensorDesc>& tensors = checked.problem.tensors;
    return checked.op->flops(checked.problem) + checked.problem.bytes() <= 1e6 &&
           std::ranges::all_of(tensors, [](const TensorDesc& tensor) { return tensor.buffer_bytes() <= 1 << 22; });
}

std::string oclgrind_opinion(Target target, CheckSettings settings, const Case& crashed, const Variant& variant) {
    target.under_oclgrind = true;
    target.device.simulated = true;
    target.device_index = 0;
    settings.timeout_seconds = 20;
    settings.dump_folder.clear();
    settings.will_time = false;
    const std::vector<Target> targets{std::move(target)};
    Outcome simulated;
    try {
        CaseRunner runner(targets, settings);
        simulated = runner.offer(0, crashed, variant.impl, variant.tuning).front();
        simulated.variant.tuning = variant.tuning;
        runner.check(crashed, simulated);
    } catch (const InputError&) {
        return {};
    }
    const Verdict& verdict = simulated.verdict;
    switch (verdict.status) {
        case CaseStatus::pass:
            return "Oclgrind finds nothing wrong in this case, so the driver is the likelier culprit";
        case CaseStatus::fail:
        case CaseStatus::crash:
            return "under Oclgrind: " + verdict.detail;
        default:
            return "Oclgrind could not check this case: " + verdict.detail;
    }
}

}  // namespace aclbench

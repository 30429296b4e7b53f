#include "tune/variants.h"

#include "session/timed_outcomes.h"

namespace aclbench {

std::vector<Tunable> tunables_of(CaseRunner& runner, size_t target, const Case& tuned, const std::string& impl) {
    if (tuned.problem.has_empty_tensor()) {
        return {};
    }
    try {
        return runner.executor()
            .ask(target, tuned, Wire::of(Request::tunables, runner.executor().job_without_data(tuned, {impl})))
            .get<std::vector<Tunable>>();
    } catch (const InputError&) {
        throw;
    } catch (const Refusal&) {
        return {};
    } catch (const std::runtime_error& error) {
        warn_once(
            fmt::format("{} fails to list its tunable parameters: {}", runner.targets()[target].name, error.what()));
        return {};
    }
}

Outcome offer_variant(CaseRunner& runner, size_t target, const Case& tuned, const Variant& variant) {
    Outcome outcome = runner.offer(target, tuned, variant.impl, variant.tuning).front();
    outcome.variant = variant;
    return outcome;
}

std::string impl_meant(const Target& target, const Case& tuned, const Outcome& offered) {
    const std::vector<std::string> names = target.implementations_of(tuned.op->name);
    return offered.variant.impl.empty() && names.size() == 1 ? names.front() : offered.variant.impl;
}

}  // namespace aclbench

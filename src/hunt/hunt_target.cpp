#include "hunt/hunt_target.h"

#include "op/user_operator.h"
#include "sweep/resolve.h"
#include "tune/variants.h"

namespace aclbench {

std::optional<Case> HuntTarget::resolve(const Value& keys) const {
    try {
        Case resolved = resolve_case(keys, catalogue, 0);
        const bool is_wanted =
            resolved.validity.ok() && (opt_ins.empty_tensors || !resolved.problem.has_empty_tensor());
        return is_wanted ? std::optional(std::move(resolved)) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

Outcome HuntTarget::check(CaseRunner& runner, const Case& checked, const Variant& variant,
                          const RunConditions& conditions) const {
    Outcome outcome = offer_variant(runner, target_index, checked, variant);
    runner.check(checked, outcome, conditions);
    return outcome;
}

Outcome HuntTarget::check_after(CaseRunner& runner, const Case* earlier, const Case& checked, const Variant& variant,
                                const RunConditions& conditions) const {
    // On a device, only a plugin or a Python file has code of its own that can keep something.
    if (target.capabilities().restart_is_costly &&
        (target.spec.kind == BackendSpec::Kind::plugin || target.spec.kind == BackendSpec::Kind::python)) {
        runner.executor().retire_worker(target_index);
    }
    runner.executor().forget_earlier_cases(target_index);
    if (earlier != nullptr) {
        check(runner, *earlier, variant, conditions);
    }
    return check(runner, checked, variant, conditions);
}

double steps_of(const Case& checked) {
    // Drawing, staging and comparing an element costs about as much as a few multiply-adds of a plain kernel.
    constexpr double steps_per_element = 4;
    double steps = checked.op->user ? checked.op->user->steps(checked.problem) : checked.op->flops(checked.problem) / 2;
    for (const TensorDesc& tensor : checked.problem.tensors) {
        steps += steps_per_element * static_cast<double>(tensor.count());
    }
    return steps;
}

std::string without_isa(const std::string& impl) {
    return impl.substr(0, impl.find('@'));
}

}  // namespace aclbench

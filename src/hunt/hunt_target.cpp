#include "hunt/hunt_target.h"

#include "sweep/resolve.h"
#include "tune/variants.h"

namespace aclbench {

std::optional<Case> Quarry::resolve(const Value& keys) const {
    try {
        Case resolved = resolve_case(keys, catalogue, 0);
        return resolved.validity.ok() ? std::optional(std::move(resolved)) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

Outcome Quarry::check(Lane& lane, const Case& checked, const Variant& variant) const {
    Outcome outcome = offer_variant(lane, target_index, checked, variant);
    lane.check(checked, outcome);
    return outcome;
}

Outcome Quarry::check_after(Lane& lane, const Case* earlier, const Case& checked, const Variant& variant) const {
    // Among OpenCL backends, only a plugin has code of its own that can keep something.
    if (target.uses_opencl && target.spec.kind == BackendSpec::Kind::plugin) {
        lane.retire_worker(target_index);
    }
    lane.forget_earlier_cases(target_index);
    if (earlier != nullptr) {
        check(lane, *earlier, variant);
    }
    return check(lane, checked, variant);
}

double steps_of(const Case& checked) {
    // Drawing, staging and comparing an element costs about as much as a few multiply-adds of a plain kernel.
    constexpr double steps_per_element = 4;
    double steps = checked.op->flops(checked.problem) / 2;
    for (const TensorDesc& tensor : checked.problem.tensors) {
        steps += steps_per_element * static_cast<double>(tensor.count());
    }
    return steps;
}

std::string without_isa(const std::string& impl) {
    return impl.substr(0, impl.find('@'));
}

}  // namespace aclbench

#pragma once

#include <optional>

#include "op/catalogue.h"
#include "session/case_runner.h"
#include "session/target.h"
#include "sweep/pinned_keys.h"

namespace aclbench {

/// What one hunt is after: one operator on one target.
struct HuntTarget {
    const Catalogue& catalogue;
    const Operator& op;
    const Target& target;
    /// The target's place among the runners' targets.
    size_t target_index = 0;
    PinnedKeys pins;
    OptIns opt_ins = target.opt_ins_of(op.name);

    /// Empty if the keys are no valid case, or give an empty tensor that the target has not opted in to. The data seed
    /// is always that of a plain `run`, so that `found.yaml` fails there as it failed here.
    std::optional<Case> resolve(const Value& keys) const;

    /// Asks `validate`, and checks the case if it is accepted.
    Outcome check(CaseRunner& runner, const Case& checked, const Variant& variant,
                  const RunConditions& conditions) const;
    /// The same in a new process, which first runs `earlier` unless that is null.
    Outcome check_after(CaseRunner& runner, const Case* earlier, const Case& checked, const Variant& variant,
                        const RunConditions& conditions) const;
};

/// What checking a case costs, in about the units of Operator::generate's `max_steps`.
double steps_of(const Case& checked);

/// "direct" for "direct@avx2".
std::string without_isa(const std::string& impl);

}  // namespace aclbench

#pragma once

#include "op/case.h"
#include "op/catalogue.h"

namespace aclbench {

/// One case from typed keys: a Case::mapping, or what an operator's `generate` returns with `op` and common keys added.
/// A pair or a border may be one number. Nothing sweeps here. A case that its operator refuses comes back with
/// `validity` set; keys that no sweep could spell (a stride of 0, a tensor that the operator lacks) throw InputError.
Case resolve_case(const Value& keys, const Catalogue& catalogue, uint64_t seed);

/// The operator's own keys of a Case::mapping as the Operator interface takes them: typed in full, defaults filled in.
Value operator_keys(const Operator& op, const Value& mapping);

}  // namespace aclbench

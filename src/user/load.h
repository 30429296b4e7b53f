#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "op/user_operator.h"

// Operators that users' files define.

namespace aclbench {

/// Whether a value of `op` is `FILE.py`, `FILE.py:FUNCTION` or `FILE.json`.
bool names_operator_file(std::string_view text);

/// Runs the file the first time, in a process of its own. A relative path starts at `folder`. Throws InputError, or in
/// a worker OperatorNeeded.
const Operator& load_operator(const std::string& text, const std::string& folder);

/// What a worker must be told of each load so far, from the `first` on.
std::vector<Value> operator_descriptions(size_t first);
/// Makes this process a worker, which learns operators only from `define_operator`.
void take_operators_from_supervisor();
const Operator& define_operator(const Value& description);

/// The keys that no operator may have, since every case has them, and the names that none may have.
void reserve_names(const std::vector<std::string>& keys, const std::vector<std::string>& operators);

}  // namespace aclbench

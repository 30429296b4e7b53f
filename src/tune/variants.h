#pragma once

#include "session/case_runner.h"

namespace aclbench {

/// What an implementation offers to search on this case. Empty if its backend refuses to say, or fails.
std::vector<Tunable> tunables_of(CaseRunner& runner, size_t target, const Case& tuned, const std::string& impl);

/// Like CaseRunner::offer, for one implementation with given parameters.
Outcome offer_variant(CaseRunner& runner, size_t target, const Case& tuned, const Variant& variant);

/// The implementation that an offer is about, even if its defaults were refused. Empty if that could be several.
std::string impl_meant(const Target& target, const Case& tuned, const Outcome& offered);

}  // namespace aclbench

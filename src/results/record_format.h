#pragma once

#include "results/record.h"
#include "results/status_counts.h"

namespace aclbench {

/// Rises only for a change that older readers would misread. New fields and types of line do not raise it.
inline constexpr int64_t results_format = 1;

// The lines of a results file, as docs/reference/results.md describes them.
Value encode_run(const RunRecord& run);
Value encode_case(const CaseRecord& record);
Value encode_end(const StatusCounts& counts);
/// Only those that are taken.
Value encode_liberties(const Liberties& liberties);

// These ignore unknown fields, and throw InputError for one that is missing or of the wrong kind.
RunRecord decode_run(Value line);
CaseRecord decode_case(Value line);

}  // namespace aclbench

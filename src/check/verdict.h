#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "op/kernel.h"

namespace aclbench {

enum class CaseStatus { pass, fail, crash, timeout, invalid, unsupported, skipped, known_failure };

enum class Reason {
    none,
    mismatch,
    unwritten,
    padding_write,
    padding_read,
    out_of_bounds,
    input_modified,
    stale_state,
    race,
    accepts_invalid,
    error,
    reference_mismatch,
    too_fast,
};

/// As results files spell them. Reason::none is empty.
std::string status_name(CaseStatus status);
std::string reason_name(Reason reason);
std::optional<CaseStatus> parse_status(std::string_view name);
std::optional<Reason> parse_reason(std::string_view name);

/// A fail, a crash or a timeout.
bool is_failure(CaseStatus status);

struct Accuracy {
    double max_abs = 0;
    double max_rel = 0;
    double max_ulp = 0;
    /// The worst error as a share of what was allowed.
    double bound_used = 0;
};

/// A picture of one buffer in memory order, a row of the innermost axis to a line. A large buffer is scaled down, and
/// a cell then shows the worst of what it covers.
struct FaultMap {
    std::string tensor;
    /// '.' a right element, 'X' a wrong one, '-' untouched padding, 'W' overwritten padding.
    std::vector<std::string> rows;
    int64_t elements_per_column = 1;
    int64_t rows_per_line = 1;
};

/// Where a tensor lay in the end, after any padding that the implementation asked for.
struct TensorPlacement {
    std::string name;
    Dims strides;
    int64_t offset = 0;
    /// A tag, or empty.
    std::string format = {};
};

/// What checking one case on one implementation found.
struct Verdict {
    CaseStatus status = CaseStatus::pass;
    /// For a fail; also `out_of_bounds` for a crash in a guard page.
    Reason reason = Reason::none;
    /// For a person. Clauses are separated by "; ".
    std::string detail = {};
    /// The tensor at fault, if one is.
    std::string tensor = {};
    std::vector<TensorPlacement> tensors = {};
    Liberties liberties = {};
    std::optional<Accuracy> accuracy = {};
    std::vector<FaultMap> maps = {};
    /// Checks that this case had to go without, each with its reason.
    std::vector<std::string> omitted_checks = {};

    // These are for the harness's own decisions, and results files do not store them.
    bool has_wrong_values = false;
    /// The simulator's message, if it could not run the kernel.
    std::string simulator_failure = {};
};

}  // namespace aclbench

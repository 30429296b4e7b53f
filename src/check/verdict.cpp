#include "check/verdict.h"

#include <algorithm>
#include <array>

namespace aclbench {
namespace {

constexpr std::array<std::string_view, 8> status_names{"pass",    "fail",        "crash",   "timeout",
                                                       "invalid", "unsupported", "skipped", "known_failure"};

constexpr std::array<std::string_view, 13> reason_names{"",
                                                        "mismatch",
                                                        "unwritten",
                                                        "padding_write",
                                                        "padding_read",
                                                        "out_of_bounds",
                                                        "input_modified",
                                                        "stale_state",
                                                        "race",
                                                        "accepts_invalid",
                                                        "error",
                                                        "reference_mismatch",
                                                        "too_fast"};

template <class Enum, size_t Count>
std::optional<Enum> enumerator_named(const std::array<std::string_view, Count>& names, std::string_view name) {
    const auto found = std::find(names.begin(), names.end(), name);
    return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

}  // namespace

std::string status_name(CaseStatus status) {
    return std::string(status_names[static_cast<size_t>(status)]);
}

std::string reason_name(Reason reason) {
    return std::string(reason_names[static_cast<size_t>(reason)]);
}

std::optional<CaseStatus> parse_status(std::string_view name) {
    return enumerator_named<CaseStatus>(status_names, name);
}

std::optional<Reason> parse_reason(std::string_view name) {
    return enumerator_named<Reason>(reason_names, name);
}

bool is_failure(CaseStatus status) {
    return status == CaseStatus::fail || status == CaseStatus::crash || status == CaseStatus::timeout;
}

}  // namespace aclbench

#include "session/failure_kind.h"

#include <algorithm>
#include <bit>

#include "base/hash.h"

namespace aclbench {

uint64_t failure_signature(const Job& job, const Verdict& verdict) {
    uint64_t signature = hash_bytes(fmt::format(
        "{} {} {} {} {} {} {}", job.problem.op, job.variant.impl, dtype_name(job.problem.dtype()),
        job.padded_after_configure, status_name(verdict.status), reason_name(verdict.reason), verdict.tensor));
    for (std::string_view rest = verdict.detail; !rest.empty();) {
        const std::string_view word = rest.substr(0, rest.find(' '));
        if (word.find_first_of("0123456789") == std::string_view::npos) {
            signature = hash_bytes(word, signature);
        }
        rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
    return signature;
}

bool is_contained(const Verdict& verdict) {
    switch (verdict.status == CaseStatus::fail ? verdict.reason : Reason::error) {
        case Reason::mismatch:
        case Reason::unwritten:
        case Reason::padding_read:
        case Reason::padding_write:
        case Reason::input_modified:
        case Reason::accepts_invalid:
            return true;
        case Reason::race:
            // With right values, it is the window audit's finding, which does not come by chance.
            return verdict.accuracy && verdict.accuracy->bound_used <= 1;
        default:
            return false;
    }
}

bool FailureKind::needs_fresh_process() {
    constexpr int enough_diagnoses = 3;
    constexpr uint64_t longest_gap = 128;
    ++failures_;
    return depends_on_process_ || agreeing_diagnoses_ < enough_diagnoses || std::has_single_bit(failures_) ||
           failures_ % longest_gap == 0;
}

void FailureKind::add_diagnosis(Reason reason, bool failed_alone) {
    depends_on_process_ = depends_on_process_ || !failed_alone;
    agreeing_diagnoses_ = reason == reason_ ? agreeing_diagnoses_ + 1 : 1;
    reason_ = reason;
}

}  // namespace aclbench

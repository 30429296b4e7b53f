#include "report/omitted_checks.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"

namespace aclbench {

void OmittedChecks::add(const CaseRecord& record) {
    for (const std::string& phrase : record.verdict.omitted_checks) {
        cases_by_phrase_[phrase].insert(hash_bytes(record.id));
    }
}

std::vector<std::string> OmittedChecks::sentences() const {
    std::vector<std::string> sentences;
    sentences.reserve(cases_by_phrase_.size());
    for (const auto& [phrase, cases] : cases_by_phrase_) {
        sentences.push_back(fmt::format("Left out in {}: {}.", plural(std::ssize(cases), "case"), phrase));
    }
    return sentences;
}

}  // namespace aclbench

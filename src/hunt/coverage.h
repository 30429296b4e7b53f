#pragma once

#include <string>
#include <vector>

#include "hunt/case_source.h"
#include "op/case.h"

namespace aclbench {

/// What the cases that really ran had in them, so that a clean hunt can be judged. Not thread-safe.
class Coverage {
public:
    explicit Coverage(const HuntTarget& hunted);

    /// The group's case at `index`.
    void add_case(const CaseGroup& group, size_t index);
    void add_impl(const std::string& impl);

    /// One a subject: "dtype: f32 310, f16 190; never bf16".
    std::vector<std::string> lines() const;

private:
    struct Subject {
        std::string name;
        /// The words that it can have, then any others that it had.
        std::vector<std::pair<std::string, int64_t>> counts;
        int64_t low = INT64_MAX;
        int64_t high = INT64_MIN;
    };

    void add_strides(const Problem& problem);
    Subject& subject(const std::string& name);
    void count(const std::string& name, const std::string& word, int64_t times = 1);
    void stretch(const std::string& name, int64_t number);

    const Operator& op_;
    bool draws_formats_;
    std::vector<Subject> subjects_;
    int64_t cases_ = 0;
};

}  // namespace aclbench

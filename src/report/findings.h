#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/document.h"
#include "report/judged_run.h"

namespace aclbench {

/// Whatever in a run is not a plain pass, gathered in bounded memory: failures, refusals and concessions.
class Findings {
public:
    void add(const JudgedRecord& judged);

    /// All of a few failures; of many, some of each kind and a count of each kind.
    void describe_failures(const Targets& targets, Document& document) const;
    /// What a gate could not decide, and a hunt's differences on special values: an example of each kind.
    void describe_open_questions(Document& document) const;
    /// Refused, skipped and known to fail, grouped by reason.
    void describe_refusals(const Targets& targets, Document& document) const;
    /// Declared liberties and the sweep's own tolerances, which both make a pass mean less.
    void describe_concessions(const Targets& targets, Document& document) const;

private:
    /// Records that tell the same story.
    struct Group {
        int64_t count = 0;
        JudgedRecord example;
    };

    class Groups {
    public:
        /// Returns how many the group held before.
        int64_t add(const std::string& story, const JudgedRecord& judged);
        /// The largest first, and no more than a screen holds.
        std::vector<const Group*> largest() const;
        /// Says how many records `largest` leaves out, if any.
        void describe_rest(Document& document) const;
        int64_t total() const { return total_; }

    private:
        std::map<std::string, Group> groups_;
        int64_t total_ = 0;
    };

    struct Sample {
        int64_t rank_in_group = 0;
        Finding finding;
    };

    Groups failures_;
    Groups undecided_;
    Groups differences_;
    Groups refusals_;
    Groups liberties_;
    /// By the device's name.
    std::map<std::string, DeviceArithmetic> arithmetic_;
    Groups tolerances_;
    std::vector<Sample> samples_;
};

}  // namespace aclbench

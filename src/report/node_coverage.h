#pragma once

#include <map>
#include <set>
#include <string>

#include "results/record.h"

namespace aclbench {

/// Which nodes of a model's file each backend under test ran itself.
class NodeCoverage {
public:
    /// `target` is the one that ran the record.
    void add(const CaseRecord& record, size_t target);
    /// How many of the nodes that passed on `target` the other run's target leaves to another backend.
    int64_t nodes_lost(size_t target, const NodeCoverage& other, size_t other_target) const;

private:
    struct Names {
        std::set<std::string> passed;
        std::set<std::string> left_to_others;
    };

    std::map<size_t, Names> by_target_;
};

}  // namespace aclbench

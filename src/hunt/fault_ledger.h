#pragma once

#include <set>

#include "hunt/failure.h"

namespace aclbench {

/// The keys that a case has and could leave out, with their values where those are words.
std::set<std::string> needs_of(const Case& failed);

/// Failures that seem to have one cause.
struct Fault {
    Failure smallest;
    /// What its smallest case has that a plain one lacks: "padding", "layout: nhwc".
    std::set<std::string> needs;
    /// The implementation's instruction sets that showed it.
    std::set<std::string> impls;
    int64_t failures = 0;
};

/// Sorts failures into distinct faults. Not thread-safe.
class FaultLedger {
public:
    /// Whether shrinking this failure might show a fault that is not known yet.
    bool is_worth_shrinking(const Failure& failure) const;
    /// The fault to which this failure belongs if it is not shrunk; null if none fits.
    const Fault* explanation_of(const Failure& failure) const;
    /// Whether `enter_shrunk` would make it the smallest case of a fault.
    bool is_news(const Failure& shrunk) const;

    /// For a failure that is not worth shrinking.
    const Fault& enter(const Failure& failure);
    const Fault& enter_shrunk(Failure shrunk);

    const std::vector<Fault>& faults() const { return faults_; }

private:
    const Fault* first_alike(const Failure& failure) const;
    /// The fault that a shrunk failure shows again.
    const Fault* repeated_by(const Failure& shrunk) const;

    std::vector<Fault> faults_;
    /// For each fault, how many failures were shrunk to it.
    std::vector<int64_t> shrinks_;
};

}  // namespace aclbench

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "op/case.h"
#include "op/catalogue.h"

namespace aclbench {

/// The part of a command line that selects cases, as typed.
struct SweepSelection {
    std::vector<std::string> files;
    std::vector<std::string> cases;      ///< --case
    std::vector<std::string> overrides;  ///< --set
    std::string filter;
    std::string shard;  ///< "I/N", or empty
    uint64_t seed = 0;
};

/// The selected cases, each id once, made one at a time. Cases that share a `logical_id` come one after another where
/// the sweep allows, so that their data and reference are made once.
class CaseStream {
public:
    /// Reads and checks everything, so each InputError comes before any case runs. Notes go to standard error.
    CaseStream(const SweepSelection& selection, const Catalogue& catalogue);
    ~CaseStream();

    /// The cases of this shard.
    int64_t size() const;
    /// See RunRecord::sweep_hash.
    uint64_t hash() const;
    int64_t shard_index() const;
    int64_t shard_count() const;
    std::optional<Case> next();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace aclbench

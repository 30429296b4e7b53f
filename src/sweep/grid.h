#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sweep/case_stream.h"
#include "sweep/pattern.h"

namespace aclbench {

/// One entry of `exclude`.
struct Exclusion {
    std::string location;
    std::vector<OperatorPattern> patterns;
    bool used = false;
};

/// Every combination of the values of some keys of one operator: a sweep, or one entry of its `cases`.
struct Grid {
    const Operator* op = nullptr;
    /// "file:line".
    std::string location;
    /// Grids that `all` made of one entry share this number.
    size_t entry = 0;
    /// The last varies fastest.
    std::vector<KeyChoices> axes;
    std::vector<std::shared_ptr<std::vector<Exclusion>>> exclusions;

    int64_t size() const;
    Value keys_at(int64_t cell) const;
    /// `padding` is the canonical one of the case, which under `edge` the keys do not give.
    bool excludes(const Value& keys, const Value& padding) const;
};

/// The grids of the selection's files and `--case`s, with `--set` applied. Throws InputError.
std::vector<Grid> read_grids(const SweepSelection& selection, const Catalogue& catalogue);

/// Every permutation of `rank` axes, for ranks up to max_rank.
const Choices& all_permutations(size_t rank);

/// Throws InputError if a sweep that has reached this many cases is over the limit.
void check_case_count(int64_t cases, const std::string& location);

}  // namespace aclbench

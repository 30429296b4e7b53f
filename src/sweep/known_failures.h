#pragma once

#include <memory>
#include <string>
#include <vector>

#include "op/case.h"
#include "op/catalogue.h"

namespace aclbench {

/// One `{match, backend, why}` of a `--known-failures` file.
struct KnownFailure {
    /// "file:line".
    std::string location;
    /// Each is empty for any. `impl` and `reason` narrow an entry, so that it does not hide another fault.
    std::string backend;
    std::string impl;
    std::string reason;
    std::string why;
    struct Pattern;
    std::shared_ptr<const Pattern> pattern;

    /// Every key of `match` has one of its values in the case, defaults included.
    bool matches(const Case& candidate) const;
};

/// Throws InputError.
std::vector<KnownFailure> read_known_failures(const std::string& path, const Catalogue& catalogue);

}  // namespace aclbench

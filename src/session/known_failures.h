#pragma once

#include <memory>
#include <string>
#include <vector>

#include "op/case.h"
#include "op/catalogue.h"
#include "op/device.h"

namespace aclbench {

/// One `{match, backend, why}` of a `--known-failures` file.
struct KnownFailure {
    /// "file:line".
    std::string location;
    /// Alternatives, or empty for any. They narrow an entry, so that it does not hide another fault.
    std::vector<std::string> backends;
    /// Each starts a word of the library's version.
    std::vector<std::string> versions;
    std::vector<std::string> impls;
    std::vector<std::string> reasons;
    /// Parts of a verdict's detail.
    std::vector<std::string> details;
    std::string why;
    struct Pattern;
    std::shared_ptr<const Pattern> pattern;

    /// Every key of `match` has one of its values in the case, defaults included, and `when` holds.
    bool matches(const Case& candidate, const DeviceInfo& device = {}) const;
};

/// Throws InputError.
std::vector<KnownFailure> read_known_failures(const std::string& path, const Catalogue& catalogue);

}  // namespace aclbench

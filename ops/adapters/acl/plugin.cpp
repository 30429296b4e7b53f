#include <arm_compute/core/Version.h>

#include "acl/operators.h"

namespace adapter {
namespace {

/// From "arm_compute_version=v20.08 Build options: ...".
std::string loaded_version() {
    const std::string information = arm_compute::build_information();
    const size_t start = information.find('=') + 1;
    return information.substr(start, information.find(' ') - start);
}

std::vector<Implementation> all_functions() {
    std::vector<Implementation> all = acl::convolutions();
    const std::vector<Implementation> others = acl::layers();
    all.insert(all.end(), others.begin(), others.end());
    return all;
}

}  // namespace

const Library& library() {
    static const Library library{.name = "acl", .version = loaded_version(), .implementations = all_functions()};
    return library;
}

}  // namespace adapter

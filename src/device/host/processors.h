#pragma once

#include <string>
#include <vector>

namespace aclbench {

/// Processors of one design.
struct CoreKind {
    /// Empty if the kernel gives none.
    std::string name;
    std::vector<int> processors;
};

/// The kinds among these processors, the fastest first. `root` is put before each path, for tests.
std::vector<CoreKind> core_kinds(const std::vector<int>& processors, const std::string& root = {});

/// Names the cores on which this process may run, such as "Arm Cortex-A76 + Arm Cortex-A55".
std::string processor_name();

/// Keeps this process, and those that it starts, on the fastest kind of core that it may use. Otherwise a time would
/// depend on where the scheduler happened to put the kernel.
void keep_to_one_kind_of_core();

}  // namespace aclbench

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What Linux says of the resources that this process may use. `root` is put before each path, for tests.

namespace aclbench {

/// The rest of the first line of a kernel file that starts with `label`. Empty if there is none.
std::string labelled_text(const std::string& path, std::string_view label = {});
/// The same as a number, or 0.
int64_t labelled_number(const std::string& path, std::string_view label = {});

/// The least that any control group above this process has left, in version 1 or 2. Nothing if none has a limit.
std::optional<int64_t> cgroup_memory_left(const std::string& root = {});
/// The smallest CPU quota among them, in whole processors and at least 1.
std::optional<int> cgroup_processor_quota(const std::string& root = {});

/// Whether an emulator such as qemu-user runs this process. Before Linux 6.1 that cannot be told, and the answer is no.
bool is_emulated();

}  // namespace aclbench

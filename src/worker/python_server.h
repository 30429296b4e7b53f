#pragma once

#include <sys/types.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace aclbench {

/// A worker's end of its socket, its Activity and its data, in the order of their descriptors in protocol.h.
using WorkerFiles = std::array<int, 3>;

/// Starts a Python worker as a child of this process, in a process group of its own.
///
/// Importing PyTorch takes seconds, and shrinking a failure takes many fresh workers. So each `command` runs only
/// once, by way of `spawn`. That server imports the frameworks and none of the user's code, and forks each worker.
/// Throws Refusal and Interrupted.
pid_t fork_python_worker(const std::vector<std::string>& command, const WorkerFiles& files,
                         const std::function<pid_t(const WorkerFiles&)>& spawn);

}  // namespace aclbench

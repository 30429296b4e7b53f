#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <variant>
#include <vector>

#include "op/kernel.h"

namespace aclbench {

/// A tensor's whole buffer, by its index in Problem::tensors; -1 passes a null buffer.
struct TensorArgument {
    int index = -1;
    /// CUDA only: passes the address of the first element, and not that of the padding before it.
    bool at_first_element = false;
    /// Of the buffer. Needed only where the kernel may declare it `constant`.
    int64_t bytes = 0;
};

struct WorkspaceArgument {};

/// A scalar, a vector or a struct, passed by value.
struct ValueArgument {
    std::vector<std::byte> bytes;

    template <class Plain>
    static ValueArgument of(const Plain& value) {
        ValueArgument argument{std::vector<std::byte>(sizeof value)};
        std::memcpy(argument.bytes.data(), &value, sizeof value);
        return argument;
    }
};

struct LocalArgument {
    int64_t bytes = 0;
};

/// A 2-D RGBA image over a tensor's buffer, from its first byte. A pixel is four of the tensor's elements.
struct ImageArgument {
    int index = 0;
    int64_t width = 0;
    int64_t height = 0;
    int64_t pitch_bytes = 0;
};

using Argument = std::variant<TensorArgument, WorkspaceArgument, ValueArgument, LocalArgument, ImageArgument>;

/// Programs are built once for each distinct source and options, so sizes belong in arguments, not in macros.
struct ProgramSource {
    /// Names the source in messages.
    std::string name;
    std::string text;
    /// Macros included. For OpenCL, `-cl-std=CL1.2` is added unless they name a standard.
    std::string options;
};

struct Launch {
    ProgramSource program;
    std::string entry;
    std::vector<Argument> arguments;
    /// One to three sizes. If `local` is given, `global` is rounded up to it.
    std::vector<int64_t> global;
    std::vector<int64_t> local;
    /// Runs in `prepare` only, to pack constant inputs into the workspace.
    bool once = false;
    /// CUDA's dynamic shared memory.
    int64_t shared_bytes = 0;
};

/// An OpenCL or CUDA operator as plain data. Built-in kernels and users' manifests both come down to one.
struct LaunchPlan {
    std::vector<Launch> launches;
    Requirements requirements;
};

}  // namespace aclbench

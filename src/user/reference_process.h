#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/value.h"

// The Python processes in which users' references run. src/python/aclbench/operators/server.py is their end.

namespace aclbench {

struct ReferenceLimits {
    /// `--timeout`. 0 scales it to the case.
    double seconds = 0;
    /// Called now and then during a wait, which it may end by throwing.
    std::function<void()> while_waiting = {};
};

/// Call it before any thread uses a reference.
void set_reference_limits(ReferenceLimits limits);

struct ReferenceRequest {
    /// It has the file's `path`.
    Value header;
    /// See UserOperator::steps.
    double steps = 0;
    /// Sent after the header.
    std::vector<std::span<const std::byte>> payload = {};
    /// Where the bytes go that follow a reply.
    std::function<std::vector<std::span<std::byte>>(const Value& reply)> places = {};
};

/// Uses an idle process or starts one. Throws InputError for a mistake in the user's file, Refusal for keys that the
/// operator does not take, and OutOfMemory.
Value ask_reference(ReferenceRequest request);

}  // namespace aclbench

#pragma once

#include <cstdint>

#include "base/value.h"

namespace aclbench::python {

/// The ways in which a bound kernel is called. kernels/service.py lists them in the same order.
enum class Step : int32_t { run, run_with_guarded_allocations, run_without_copy, copy_results };

/// The functions of the interpreter that has loaded this code. Each returns JSON that stays valid until the next call.
struct Callbacks {
    const char* (*ask)(const char* request) = nullptr;
    /// It returns null if all went well and there is nothing to tell.
    const char* (*step)(int64_t call, Step step) = nullptr;
};

void attach_interpreter(const Callbacks& callbacks);

// These throw what the interpreter reports: InputError, Refusal, LateRefusal, OutOfMemory or std::runtime_error.

/// Calls the method `name` of the service in kernels/service.py, with keyword arguments.
Value ask(const char* name, Value arguments);
Value take_step(int64_t call, Step step);

}  // namespace aclbench::python

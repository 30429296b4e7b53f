#pragma once

#include <exception>
#include <stdexcept>

#include "aclbench/plugin.h"
#include "base/status.h"

namespace aclbench {

/// Calls a plugin's function. Whatever it throws, even an `int`, becomes an error that names the step.
template <class Function, class... Arguments>
auto call_plugin(const char* step, Function function, Arguments... arguments) {
    try {
        return function(arguments...);
    } catch (const std::exception& error) {
        throw std::runtime_error(fmt::format("the plugin's {} threw: {}", step, error.what()));
    } catch (...) {
        throw std::runtime_error(fmt::format("the plugin's {} threw something that is no std::exception", step));
    }
}

/// For an optional step, whose status is an error.
template <class Function, class... Arguments>
void perform_step(const char* step, Function function, Arguments... arguments) {
    if (function == nullptr) {
        return;
    }
    if (const aclbench_status status = call_plugin(step, function, arguments...)) {
        throw std::runtime_error(fmt::format("the plugin's {} failed: {}", step, status));
    }
}

/// For a destructor, which has nobody to throw to.
template <class Function, class... Arguments>
void perform_cleanup(const char* step, Function function, Arguments... arguments) noexcept {
    try {
        if (function != nullptr) {
            call_plugin(step, function, arguments...);
        }
    } catch (const std::exception& error) {
        std::fprintf(stderr, "aclbench: %s\n", error.what());
    }
}

}  // namespace aclbench

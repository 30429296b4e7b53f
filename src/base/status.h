#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace aclbench {

/// Yes, or the reason why not.
class [[nodiscard]] Status {
public:
    Status() = default;

    template <class... Args>
    static Status refuse(fmt::format_string<Args...> format, Args&&... args) {
        Status status;
        status.ok_ = false;
        status.reason_ = fmt::format(format, std::forward<Args>(args)...);
        return status;
    }

    bool ok() const { return ok_; }
    const std::string& reason() const { return reason_; }

private:
    bool ok_ = true;
    std::string reason_;
};

/// A rule does not hold for a problem. `verdict_of` turns it into a Status.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The user's command or file is wrong: the program prints the message and exits with 2.
struct InputError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The host or the device has no room for a case, which is then skipped.
struct OutOfMemory : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// States a rule. The message should give the value and the rule that it breaks.
template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
    if (!holds) {
        throw Refusal(fmt::format(format, std::forward<Args>(args)...));
    }
}

inline void require(const Status& status) {
    if (!status.ok()) {
        throw Refusal(status.reason());
    }
}

/// Runs `rules` and reports the first `require` that does not hold.
template <class Rules>
Status verdict_of(Rules&& rules) {
    try {
        std::forward<Rules>(rules)();
        return {};
    } catch (const Refusal& refusal) {
        return Status::refuse("{}", refusal.what());
    }
}

}  // namespace aclbench

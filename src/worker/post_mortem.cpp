#include "worker/post_mortem.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/text.h"
#include "device/host/guarded_memory.h"
#include "worker/protocol.h"

namespace aclbench {
namespace {

std::string call_name(Activity::Call call) {
    switch (call) {
        case Activity::Call::set_up:
            return "set-up";
        case Activity::Call::validate:
            return "validate";
        case Activity::Call::configure:
            return "configure";
        case Activity::Call::prepare:
            return "prepare";
        case Activity::Call::destroy:
            return "destroy";
        case Activity::Call::release:
            return "release";
        default:
            return "run";
    }
}

/// The worker may have been writing anywhere, so nothing that it left is trusted to end in a zero.
template <size_t Size>
std::string bounded_text(const std::array<char, Size>& text) {
    return {text.data(), strnlen(text.data(), Size)};
}

void locate_fault(const Activity& activity, Verdict& verdict) {
    const Activity::Region* nearest = nullptr;
    int64_t nearest_distance = INT64_MAX;
    for (int index = 0; index < std::min<int>(activity.region_count, activity.regions.size()); ++index) {
        const Activity::Region& region = activity.regions[index];
        const auto offset = static_cast<int64_t>(activity.fault_address - region.address);
        const int64_t distance = offset < 0 ? -(offset + 1) : offset - region.bytes;
        if (offset >= 0 && distance < 0) {
            verdict.status = CaseStatus::fail;
            verdict.reason = Reason::input_modified;
            verdict.tensor = bounded_text(region.name);
            verdict.detail = fmt::format(
                "the kernel writes to byte {} of {}'s buffer, which ends the process if the input is read-only; "
                "it leaves the values as they were",
                offset, verdict.tensor);
            return;
        }
        const int64_t guarded = region.bytes > (int64_t{1} << 27) ? int64_t{1} << 35 : GuardedMemory::guard_bytes;
        if (distance >= 0 && distance < std::min(nearest_distance, guarded)) {
            nearest = &region;
            nearest_distance = distance;
        }
    }
    if (nearest == nullptr) {
        verdict.detail += fmt::format(", at address {:#x}", activity.fault_address);
        return;
    }
    verdict.reason = nearest->former ? Reason::stale_state : Reason::out_of_bounds;
    verdict.tensor = bounded_text(nearest->name);
    verdict.detail += fmt::format(", in the guard page {} of {}'s {}buffer, at byte {} outside it",
                                  activity.fault_address < nearest->address ? "before the start" : "past the end",
                                  verdict.tensor, nearest->former ? "former " : "", nearest_distance + 1);
}

}  // namespace

Verdict explain_death(int wait_status, const Activity& activity) {
    if (activity.lost_its_socket) {
        return explain_misused_socket(true);
    }
    Verdict verdict;
    verdict.status = CaseStatus::crash;
    const Activity::Call call = activity.call;
    const std::string when = call == Activity::Call::none ? "between calls" : "in " + call_name(call);
    if (!WIFSIGNALED(wait_status)) {
        verdict.detail = fmt::format("the process exited with status {} {}", WEXITSTATUS(wait_status), when);
        return verdict;
    }
    const int signal_number = WTERMSIG(wait_status);
    const char* abbreviation = sigabbrev_np(signal_number);
    verdict.detail =
        fmt::format("SIG{} {}", abbreviation != nullptr ? abbreviation : std::to_string(signal_number), when);
    if (signal_number == SIGSEGV && activity.fault_code == SI_KERNEL) {
        verdict.detail += ", with no address: often an aligned vector access to an unaligned address";
    } else if (signal_number == SIGKILL) {
        verdict.detail += "; usually the system sends this because memory has run out";
    } else if (activity.fault_code > 0) {
        locate_fault(activity, verdict);
    }
    return verdict;
}

Verdict explain_hang(Activity::Call call, double seconds) {
    Verdict verdict;
    verdict.status = CaseStatus::timeout;
    const std::string limit = format_duration(seconds * 1e9);
    verdict.detail = call == Activity::Call::none ? fmt::format("the process stood still between calls for {}", limit)
                                                  : fmt::format("{} did not return within {}", call_name(call), limit);
    return verdict;
}

Verdict explain_misused_socket(bool was_closed) {
    Verdict verdict;
    verdict.status = CaseStatus::crash;
    verdict.detail = fmt::format("the backend {} file descriptor {}, which it did not open and which its worker needs",
                                 was_closed ? "closed" : "wrote to", worker_socket_fd);
    return verdict;
}

void add_misread_parameter(const Activity& activity, Verdict& verdict) {
    const std::string message = bounded_text(activity.misread.message);
    if (message.empty()) {
        return;
    }
    if (activity.misread.is_fault && verdict.status != CaseStatus::crash && verdict.status != CaseStatus::timeout) {
        verdict.status = CaseStatus::fail;
        verdict.reason = Reason::error;
        verdict.detail = message;
    } else {
        verdict.detail += (verdict.detail.empty() ? "" : "; ") + message;
    }
}

std::string running_impl(const Activity& activity) {
    return bounded_text(activity.impl);
}

}  // namespace aclbench

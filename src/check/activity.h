#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "backend/plugin/misread_parameter.h"

namespace aclbench {

/// What a worker is doing, in memory that it shares with the supervisor. It outlives a crash, and shows a hang.
struct Activity {
    enum class Call : int32_t { none, set_up, validate, configure, prepare, first_run, run, destroy, release };

    struct Region {
        std::array<char, 16> name;
        uintptr_t address;
        int64_t bytes;
        /// A buffer that the tensor has since moved out of.
        bool former;
    };

    std::atomic<Call> call;
    /// On the steady clock.
    std::atomic<int64_t> started_ns;
    /// How many runs the current call stands for: a timed batch has many.
    std::atomic<int64_t> repeats;
    std::array<char, 64> impl;
    /// In a model, the step that is running.
    int64_t step;

    /// The buffers that kernels see at host addresses.
    std::array<Region, 64> regions;
    int32_t region_count;

    /// Set by the signal handler. The code is `si_code`.
    uintptr_t fault_address;
    int32_t fault_code;

    /// Of the current request.
    MisreadParameter misread;
    /// The worker could not reply, because foreign code had closed its socket.
    bool lost_its_socket;
    /// Set by the worker's keeper.
    bool has_ended;
    int32_t wait_status;

    static int64_t now_ns() {
        return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    }
};

/// Marks one call into a backend for as long as it lives.
class CallMark {
public:
    CallMark(Activity& activity, Activity::Call call, int64_t repeats = 1) : activity_(activity) {
        activity.repeats = repeats;
        activity.started_ns = Activity::now_ns();
        activity.call = call;
    }
    CallMark(const CallMark&) = delete;
    CallMark& operator=(const CallMark&) = delete;
    ~CallMark() { activity_.call = Activity::Call::none; }

    double elapsed_ns() const { return static_cast<double>(Activity::now_ns() - activity_.started_ns); }

private:
    Activity& activity_;
};

}  // namespace aclbench

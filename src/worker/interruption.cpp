#include "worker/interruption.h"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <initializer_list>

namespace aclbench {
namespace {

std::atomic<int> received_signal{0};
std::atomic<int64_t> first_signal_ms{0};

void on_stop_signal(int signal_number) {
    // `timeout` and wrapper scripts deliver one request twice, which is not a user who insists.
    constexpr int64_t echo_ms = 500;
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
    if (int64_t none = 0; first_signal_ms.compare_exchange_strong(none, now_ms)) {
        received_signal = signal_number;
    } else if (now_ms - first_signal_ms > echo_ms) {
        std::signal(signal_number, SIG_DFL);
        std::raise(signal_number);
    }
}

}  // namespace

void stop_gently_on_signals() {
    struct sigaction action {};
    action.sa_handler = on_stop_signal;
    action.sa_flags = SA_RESTART;
    for (const int signal_number : {SIGINT, SIGTERM}) {
        sigaction(signal_number, &action, nullptr);
    }
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {  // Under nohup it stays ignored.
        sigaction(SIGHUP, &action, nullptr);
    }
}

int stop_signal() {
    return received_signal;
}

}  // namespace aclbench

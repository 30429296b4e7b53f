#include "run/interruption.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace aclbench {
namespace {

std::atomic<int> received_signal{0};

}  // namespace

void stop_gently_on_signals() {
    struct sigaction action {};
    action.sa_handler = [](int signal_number) { received_signal = signal_number; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (const int signal_number : {SIGINT, SIGTERM}) {
        sigaction(signal_number, &action, nullptr);
    }
    std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, which is reported as a full disk is.
}

int stop_signal() {
    return received_signal;
}

}  // namespace aclbench

#include "measure/threads.h"

#include <sched.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace aclbench {
namespace {

int running_threads() {
    int running = 0;
    std::error_code ignored;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
        std::string status;
        std::getline(std::ifstream(task.path() / "stat"), status);
        const size_t end_of_name = status.rfind(')');
        running += end_of_name != std::string::npos && status.compare(end_of_name, 3, ") R") == 0 ? 1 : 0;
    }
    return running;
}

}  // namespace

bool await_idle_threads() {
    static int waits_in_vain = 0;
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
    while (waits_in_vain < 3 && running_threads() > 1) {
        if (std::chrono::steady_clock::now() > give_up) {
            return ++waits_in_vain < 3;
        }
        std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    waits_in_vain = waits_in_vain < 3 ? 0 : waits_in_vain;
    return waits_in_vain == 0;
}

int current_processor() {
    return sched_getcpu();
}

void move_to_processor(int processor) {
    cpu_set_t allowed;
    if (processor < 0 || processor == current_processor() || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        !CPU_ISSET(processor, &allowed)) {
        return;
    }
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    sched_setaffinity(0, sizeof only, &only);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace aclbench

#include "measure/threads.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <thread>

namespace aclbench {
namespace {

std::set<int> thread_ids() {
    std::set<int> threads;
    std::error_code ignored;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
        threads.insert(std::stoi(task.path().filename()));
    }
    return threads;
}

void pin(int thread, int processor) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    sched_setaffinity(thread, sizeof only, &only);
}

int running_threads() {
    int running = 0;
    for (const int thread : thread_ids()) {
        std::string status;
        std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), status);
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
    pin(0, processor);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

void note_new_threads(std::vector<int>& threads, const std::function<void()>& action) {
    const std::set<int> before = thread_ids();
    action();
    const std::set<int> after = thread_ids();
    std::set_difference(after.begin(), after.end(), before.begin(), before.end(), std::back_inserter(threads));
}

void spread_over_processors(const std::vector<int>& threads, int64_t pool_size) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || pool_size < CPU_COUNT(&allowed) ||
        std::ssize(threads) < pool_size) {
        return;
    }
    int processor = -1;
    for (const int thread : threads) {
        do {
            processor = (processor + 1) % CPU_SETSIZE;
        } while (!CPU_ISSET(processor, &allowed));
        pin(thread, processor);
    }
}

}  // namespace aclbench

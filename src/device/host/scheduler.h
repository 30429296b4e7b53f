#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "op/case.h"
#include "op/kernel.h"

namespace aclbench {

/// The windows in which a grid is run: one for each thread, or several under the dynamic strategy, but none below the
/// grid's minimum unless the schedule forces their number.
std::vector<Window> plan_windows(const WorkGrid& grid, int threads, const Schedule& schedule);

/// Runs a kernel's windows on a pool of threads, of which the caller's is the first. Idle threads sleep.
class Scheduler {
public:
    Scheduler() = default;
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;
    ~Scheduler();

    /// Returns when every window has ended, and then rethrows the first exception, if any.
    void run(const Kernel& kernel, const TensorPack& pack, const std::vector<Window>& windows, int threads,
             Schedule::Strategy strategy);

private:
    /// Each helper waits on a word of its own, so a call wakes only those that it needs.
    struct alignas(64) Helper {
        std::atomic<uint32_t> calls{0};
        std::thread thread;
    };

    void serve(Helper& helper, int thread);
    void take_share(int thread);

    std::vector<std::unique_ptr<Helper>> helpers_;
    bool stopping_ = false;

    const Kernel* kernel_ = nullptr;
    const TensorPack* pack_ = nullptr;
    const std::vector<Window>* windows_ = nullptr;
    int threads_ = 1;
    int callers_processor_ = -1;
    Schedule::Strategy strategy_ = Schedule::Strategy::fixed;
    alignas(64) std::atomic<size_t> next_window_{0};
    alignas(64) std::atomic<uint32_t> busy_helpers_{0};
    std::mutex error_mutex_;
    std::exception_ptr error_;
};

}  // namespace aclbench

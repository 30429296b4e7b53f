#include "device/host/scheduler.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace aclbench {
namespace {

/// Spins briefly, since back-to-back calls come sooner than a sleeping thread wakes, and then sleeps.
uint32_t await_change(const std::atomic<uint32_t>& word, uint32_t old) {
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    while (word.load(std::memory_order_acquire) == old) {
        if (std::chrono::steady_clock::now() < give_up) {
            std::this_thread::yield();
        } else {
            word.wait(old, std::memory_order_acquire);
        }
    }
    return word.load(std::memory_order_acquire);
}

/// Linux may wake a helper on the core of the thread that wakes it. The two would then take turns there for many
/// milliseconds, because each yields to the other while it spins.
void leave_processor(int processor, int threads) {
    cpu_set_t allowed;
    if (sched_getcpu() != processor || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        CPU_COUNT(&allowed) < threads) {
        return;
    }
    cpu_set_t others = allowed;
    CPU_CLR(processor, &others);
    sched_setaffinity(0, sizeof others, &others);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

std::vector<Window> plan_windows(const WorkGrid& grid, int threads, const Schedule& schedule) {
    if (schedule.windows > 0) {
        return split_grid(grid, schedule.windows);
    }
    constexpr int64_t windows_per_dynamic_thread = 8;
    const bool dynamic = schedule.strategy == Schedule::Strategy::dynamic && threads > 1;
    const int64_t worthwhile = grid.cells() / std::max<int64_t>(grid.min_cells_per_window, 1);
    return split_grid(grid, std::min(worthwhile, threads * (dynamic ? windows_per_dynamic_thread : 1)));
}

Scheduler::~Scheduler() {
    stopping_ = true;
    for (const auto& helper : helpers_) {
        ++helper->calls;
        helper->calls.notify_one();
        helper->thread.join();
    }
}

void Scheduler::run(const Kernel& kernel, const TensorPack& pack, const std::vector<Window>& windows, int threads,
                    Schedule::Strategy strategy) {
    threads = static_cast<int>(std::min<size_t>(threads, windows.size()));
    if (threads <= 1) {
        for (const Window& window : windows) {
            kernel.run(pack, window, 0);
        }
        return;
    }
    for (auto thread = static_cast<int>(helpers_.size()) + 1; thread < threads; ++thread) {
        auto helper = std::make_unique<Helper>();
        helper->thread = std::thread(&Scheduler::serve, this, std::ref(*helper), thread);
        helpers_.push_back(std::move(helper));
    }

    kernel_ = &kernel;
    pack_ = &pack;
    windows_ = &windows;
    threads_ = threads;
    strategy_ = strategy;
    callers_processor_ = sched_getcpu();
    next_window_ = threads;
    busy_helpers_ = threads - 1;
    for (int helper = 0; helper < threads - 1; ++helper) {
        ++helpers_[helper]->calls;
        helpers_[helper]->calls.notify_one();
    }
    take_share(0);
    for (uint32_t busy = busy_helpers_; busy != 0;) {
        busy = await_change(busy_helpers_, busy);
    }
    if (error_) {
        std::rethrow_exception(std::exchange(error_, nullptr));
    }
}

void Scheduler::serve(Helper& helper, int thread) {
    for (uint32_t seen = await_change(helper.calls, 0); !stopping_; seen = await_change(helper.calls, seen)) {
        leave_processor(callers_processor_, threads_);
        take_share(thread);
        --busy_helpers_;
        busy_helpers_.notify_one();
    }
}

void Scheduler::take_share(int thread) {
    try {
        const bool dynamic = strategy_ == Schedule::Strategy::dynamic;
        for (size_t window = thread; window < windows_->size(); window = dynamic ? next_window_++ : window + threads_) {
            kernel_->run(*pack_, (*windows_)[window], thread);
        }
    } catch (...) {
        const std::lock_guard lock(error_mutex_);
        if (!error_) {
            error_ = std::current_exception();
        }
    }
}

}  // namespace aclbench

#include "measure/threads.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <latch>
#include <set>
#include <thread>

namespace aclbench {
namespace {

std::set<int> processors_of(int thread) {
    cpu_set_t allowed;
    EXPECT_EQ(sched_getaffinity(thread, sizeof allowed, &allowed), 0);
    std::set<int> processors;
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
        if (CPU_ISSET(processor, &allowed)) {
            processors.insert(processor);
        }
    }
    return processors;
}

TEST(Threads, APoolIsPinnedOnlyIfItFillsTheMachine) {
    const std::set<int> all = processors_of(0);
    std::latch done(1);
    std::vector<std::jthread> pool;
    std::vector<int> threads;
    note_new_threads(threads, [&] {
        while (pool.size() < all.size()) {
            pool.emplace_back([&] { done.wait(); });
        }
    });
    EXPECT_EQ(threads.size(), all.size());

    spread_over_processors(threads, std::ssize(all) - 1);
    for (const int thread : threads) {
        EXPECT_EQ(processors_of(thread), all);
    }

    spread_over_processors(threads, std::ssize(all));
    std::set<int> used;
    for (const int thread : threads) {
        EXPECT_EQ(processors_of(thread).size(), 1);
        used.merge(processors_of(thread));
    }
    EXPECT_EQ(used, all);
    EXPECT_EQ(processors_of(0), all);
    done.count_down();
}

}  // namespace
}  // namespace aclbench

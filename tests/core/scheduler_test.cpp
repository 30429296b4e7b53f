#include "device/host/scheduler.h"

#include <gtest/gtest.h>

#include <functional>

#include "base/random.h"

namespace aclbench {
namespace {

class CallingKernel final : public Kernel {
public:
    explicit CallingKernel(std::function<void(const Window&, int)> body) : body_(std::move(body)) {}
    Requirements requirements() const override { return {}; }
    void run(const TensorPack& /*pack*/, const Window& window, int thread) const override { body_(window, thread); }

private:
    std::function<void(const Window&, int)> body_;
};

void visit_cells(const WorkGrid& grid, const Window& window, std::vector<int>& visits) {
    for (int64_t i = window.begin[0]; i < window.end[0]; ++i) {
        for (int64_t j = window.begin[1]; j < window.end[1]; ++j) {
            for (int64_t k = window.begin[2]; k < window.end[2]; ++k) {
                ++visits[(i * grid.extents[1] + j) * grid.extents[2] + k];
            }
        }
    }
}

TEST(Scheduler, RunsEachCellOnceAndGivesConcurrentWindowsDifferentThreads) {
    Random random(1);
    Scheduler scheduler;
    for (int trial = 0; trial < 300; ++trial) {
        const WorkGrid grid{{random.between(1, 7), random.between(1, 9), random.between(1, 13)}};
        const auto threads = static_cast<int>(random.between(1, 5));
        const Schedule schedule{random.pick({Schedule::Strategy::fixed, Schedule::Strategy::dynamic}),
                                random.pick<int64_t>({0, 0, 3, 26, 66})};
        const std::vector<Window> windows = plan_windows(grid, threads, schedule);
        if (schedule.windows > 0) {
            ASSERT_EQ(std::ssize(windows), std::min(schedule.windows, grid.cells()));
        }
        // Neither is atomic, so that ThreadSanitizer sees any sharing.
        std::vector<int> visits(grid.cells());
        std::vector<int64_t> cells_of_thread(threads);
        const CallingKernel kernel([&](const Window& window, int thread) {
            visit_cells(grid, window, visits);
            cells_of_thread.at(thread) += window.cells();
        });
        scheduler.run(kernel, {}, windows, threads, schedule.strategy);
        ASSERT_EQ(visits, std::vector<int>(grid.cells(), 1)) << "trial " << trial;
    }
}

TEST(Scheduler, KeepsSmallWorkOnTheCallingThread) {
    const WorkGrid grid{{1, 1, 100}, 64};
    const std::vector<Window> windows = plan_windows(grid, 8, {});
    ASSERT_EQ(windows.size(), 1U);
    std::thread::id ran_on;
    Scheduler().run(CallingKernel([&](const Window&, int) { ran_on = std::this_thread::get_id(); }), {}, windows, 8,
                    Schedule::Strategy::fixed);
    EXPECT_EQ(ran_on, std::this_thread::get_id());
}

TEST(Scheduler, CarriesBackAHelpersExceptionAndWorksAfterIt) {
    Scheduler scheduler;
    const std::vector<Window> windows = split_grid({{1, 1, 3}}, 3);
    const CallingKernel throwing([](const Window&, int thread) { require(thread != 2, "thread {} fails", thread); });
    EXPECT_THROW(scheduler.run(throwing, {}, windows, 3, Schedule::Strategy::fixed), Refusal);
    std::atomic<int> calls = 0;
    scheduler.run(CallingKernel([&](const Window&, int) { ++calls; }), {}, windows, 3, Schedule::Strategy::fixed);
    EXPECT_EQ(calls, 3);
}

TEST(Scheduler, SplitsAlongSeveralAxesWhereOneIsTooShort) {
    for (const Window& window : split_grid({{2, 3, 1}}, 6)) {
        EXPECT_EQ(window.cells(), 1);
    }
}

}  // namespace
}  // namespace aclbench

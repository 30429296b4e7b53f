#include "session/jobs.h"

#include <atomic>
#include <thread>

#include "worker/interruption.h"

namespace aclbench {

void work_in_jobs(const std::vector<Target>& targets, const CheckSettings& settings,
                  const std::function<bool(CaseRunner&)>& step) {
    std::atomic<bool> stopping = false;
    std::exception_ptr first_error;
    const auto work = [&] {
        try {
            CaseRunner runner(targets, settings);
            while (!stopping && step(runner)) {
                if (stop_signal() != 0) {
                    throw Interrupted();
                }
            }
            runner.finish();
        } catch (...) {
            if (!stopping.exchange(true)) {
                first_error = std::current_exception();
            }
        }
    };
    {
        std::vector<std::jthread> others;
        for (int job = 1; job < settings.jobs; ++job) {
            others.emplace_back(work);
        }
        work();
    }
    if (first_error) {
        std::rethrow_exception(first_error);
    }
}

}  // namespace aclbench

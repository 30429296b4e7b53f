#include "measure/benchmark_driver.h"

#include <benchmark/benchmark.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

namespace aclbench {
namespace {

/// The library's default reporter prints, and is used after being freed when it serves a second run.
class QuietReporter final : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context& /*context*/) override { return true; }
    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            call_ns = run.real_accumulated_time * 1e9 / static_cast<double>(run.iterations);
        }
    }

    double call_ns = -1;
};

/// BENCHMARK_* variables in the environment set these flags too, and are meant for other programs.
bool override_benchmark_flags() {
    static std::vector<std::string> words{"aclbench"};
    for (const char* flag :
         {"list_tests=false", "dry_run=false", "min_warmup_time=0", "repetitions=1", "enable_random_interleaving=false",
          "report_aggregates_only=false", "display_aggregates_only=false", "format=console", "out=", "out_format=json",
          "color=false", "perf_counters=", "time_unit=ns"}) {
        words.push_back(std::string("--benchmark_") + flag);
    }
    words.emplace_back("--v=0");
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    auto count = static_cast<int>(arguments.size());
    arguments.push_back(nullptr);
    benchmark::Initialize(&count, arguments.data());
    return true;
}

}  // namespace

double benchmark_batch(int64_t calls, const std::function<double()>& timed_batch) {
    [[maybe_unused]] static const bool initialised = override_benchmark_flags();
    std::exception_ptr error;
    const auto body = [&](benchmark::State& state) {
        while (state.KeepRunningBatch(calls)) {
            try {
                state.SetIterationTime(timed_batch() * 1e-9);
            } catch (...) {
                error = std::current_exception();
            }
        }
    };
    benchmark::RegisterBenchmark("sample", body)->UseManualTime()->Iterations(calls)->Repetitions(1);
    QuietReporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter, "^sample");
    benchmark::ClearRegisteredBenchmarks();
    if (error) {
        std::rethrow_exception(error);
    }
    if (reporter.call_ns < 0) {
        throw std::logic_error("Google Benchmark reported no run");
    }
    return reporter.call_ns;
}

}  // namespace aclbench

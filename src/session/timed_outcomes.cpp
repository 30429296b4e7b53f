#include "session/timed_outcomes.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "measure/threads.h"
#include "worker/timing_protocol.h"

namespace aclbench {
namespace {

/// Where a contender's rivals run.
enum class Company { none, same_process, other_process };

/// Kernels that are timed together share one block of answers, so its bounds must hold for each of them.
Precision loosest_precision(const std::vector<Outcome*>& outcomes) {
    const auto add = [](DeviceArithmetic::Floats& to, const DeviceArithmetic::Floats& more) {
        to = {to.flushes_subnormals || more.flushes_subnormals, to.rounds_to_zero || more.rounds_to_zero,
              to.lacks_infinities || more.lacks_infinities};
    };
    Precision loosest;
    for (const Outcome* outcome : outcomes) {
        const Precision own = Precision::of(outcome->verdict.liberties);
        if (loosest == Precision()) {
            loosest = own;
        } else if (own != Precision()) {
            // Bounds that were made for a narrow accumulator hold for no other.
            loosest.serves_f16_sums |= own.accumulator == DType::f16 || loosest.accumulator == DType::f16;
            loosest.accumulator = own.accumulator == loosest.accumulator ? own.accumulator : DType::f32;
            loosest.input_rounding = std::ranges::min(loosest.input_rounding, own.input_rounding, {}, precision_bits);
            add(loosest.device.f16, own.device.f16);
            add(loosest.device.f32, own.device.f32);
            loosest.device.is_embedded |= own.device.is_embedded;
        }
    }
    return loosest;
}

/// One outcome's kernel in its worker.
class WorkerContender final : public Contender {
public:
    WorkerContender(CaseRunner& runner, const Case& checked, Outcome& outcome, int number, CacheState cache,
                    Company company, const Precision& precision)
        : runner_(runner),
          checked_(checked),
          outcome_(outcome),
          job_(runner.executor().job_for(checked, outcome.variant, precision)),
          number_(number),
          cache_(cache),
          company_(company) {}

    bool can_batch() const override { return cache_ == CacheState::warm && !job_.problem.in_place(); }

    bool stage() override {
        return attempt([&] { send_job(); });
    }

    std::vector<double> sample(const SampleRequest& request) override {
        std::vector<double> times;
        attempt([&] {
            ask(TimingStep::sample, number_, request, processor()).get(times);
            if (times.empty()) {  // A rival in the same worker took it down.
                send_job();
                ask(TimingStep::sample, number_, request, processor()).get(times);
            }
        });
        return times;
    }

    void rest() override {
        attempt([&] { ask(TimingStep::settle); });
    }

    /// Rivals in one process share its luck, and a GPU's kernels have none.
    void restart() override {
        if (company_ == Company::other_process &&
            runner_.targets()[outcome_.target].device.kind == DeviceInfo::Kind::cpu) {
            runner_.executor().retire_worker(outcome_.target);
        }
    }

    std::optional<ProbeTimes> probe() override {
        ProbeTimes times;
        attempt([&] {
            try {
                ask(TimingStep::probe, job_.problem.threads, processor()).get(times);
            } catch (const WorkerLost&) {
                throw;
            } catch (const std::runtime_error& error) {  // No fault of the kernel's.
                warn_once(fmt::format("{} cannot run the calibration probes: {}",
                                      runner_.targets()[outcome_.target].device_name, error.what()));
            }
        });
        return failed_ ? std::nullopt : std::optional(times);
    }

    bool verify() override {
        return attempt([&] {
            if (auto verdict = ask(TimingStep::inspect, number_).get<Verdict>(); is_failure(verdict.status)) {
                fail(std::move(verdict));
            }
        });
    }

    void hold_time_to(Rooflines& rooflines) {
        if (const auto impossible = rooflines.find_impossible_time(runner_, checked_, outcome_)) {
            fail(Reason::too_fast,
                 "passes the check, but its timed calls are faster than the device allows; " + *impossible);
        }
    }

    void release() {
        if (is_failure(outcome_.verdict.status)) {
            runner_.executor().retire_worker(outcome_.target);
        } else {
            failed_ = false;
            attempt([&] { ask(TimingStep::release, number_); });
        }
    }

private:
    template <class... Parts>
    Wire ask(TimingStep step, const Parts&... parts) {
        return runner_.executor().ask(outcome_.target, checked_, timing_request(step, parts...));
    }

    void send_job() { ask(TimingStep::stage, number_, job_, cache_); }

    /// The supervisor sleeps during a sample, so its processor is free, and the same for each rival.
    int processor() const { return company_ != Company::none ? current_processor() : -1; }

    void fail(Verdict verdict) {
        verdict.tensors = std::move(outcome_.verdict.tensors);
        verdict.liberties = outcome_.verdict.liberties;
        outcome_.verdict = std::move(verdict);
        outcome_.time.reset();
        failed_ = true;
    }

    void fail(Reason reason, std::string detail) {
        Verdict verdict;
        verdict.status = CaseStatus::fail;
        verdict.reason = reason;
        verdict.detail = std::move(detail);
        fail(std::move(verdict));
    }

    template <class Action>
    bool attempt(Action action) {
        try {
            if (!failed_) {
                action();
            }
        } catch (const InputError&) {
            throw;
        } catch (const OutOfMemory& shortage) {
            outcome_.verdict.detail = fmt::format("not timed: {}", shortage.what());
            failed_ = true;
        } catch (const WorkerLost& lost) {
            fail(lost.verdict);
            outcome_.verdict.detail += "; it passed the check, and this came while it was timed";
        } catch (const std::runtime_error& error) {
            fail(Reason::error, fmt::format("passes the check, then failed while it was timed: {}", error.what()));
        }
        return !failed_;
    }

    CaseRunner& runner_;
    const Case& checked_;
    Outcome& outcome_;
    Job job_;
    int number_;
    CacheState cache_;
    Company company_;
    bool failed_ = false;
};

}  // namespace

void add_rates_and_set_up(Timing& time, const Case& checked, const SetUpTimes& set_up) {
    time.gflops = checked.op->flops(checked.problem) / time.median_ns;
    time.gbps = checked.problem.bytes() / time.median_ns;
    time.configure_ns = set_up.configure_ns;
    time.compile_ns = set_up.compile_ns;
    time.prepare_ns = set_up.prepare_ns;
    time.first_run_ns = set_up.first_run_ns;
}

void time_outcomes(CaseRunner& runner, const Case& checked, const std::vector<Outcome*>& outcomes,
                   std::optional<size_t> baseline, const TimingSettings& settings) {
    const bool share_worker = std::all_of(outcomes.begin(), outcomes.end(), [&](const Outcome* outcome) {
        return outcome->target == outcomes.front()->target;
    });
    const Company company = !share_worker         ? Company::other_process
                            : outcomes.size() > 1 ? Company::same_process
                                                  : Company::none;
    std::vector<std::unique_ptr<WorkerContender>> owned;
    std::vector<Contender*> contenders;
    for (Outcome* outcome : outcomes) {
        owned.push_back(std::make_unique<WorkerContender>(runner, checked, *outcome, static_cast<int>(owned.size()),
                                                          settings.cache, company, loosest_precision(outcomes)));
        contenders.push_back(owned.back().get());
    }
    std::vector<std::optional<Timing>> timings = measure_interleaved(contenders, baseline, settings.policy);
    for (size_t index = 0; index < outcomes.size(); ++index) {
        if (timings[index]) {
            add_rates_and_set_up(*timings[index], checked, outcomes[index]->times);
            outcomes[index]->time = std::move(timings[index]);
            owned[index]->hold_time_to(*settings.rooflines);
        }
    }
    for (const auto& contender : owned) {
        contender->release();
    }
    if (baseline && !outcomes[*baseline]->time) {  // A ratio to a wrong kernel means nothing.
        for (Outcome* outcome : outcomes) {
            if (outcome->time) {
                outcome->time->versus.reset();
            }
        }
    }
}

void settle_worker(CaseRunner& runner, const Case& checked, size_t target) {
    try {
        if (!runner.executor().ask(target, checked, timing_request(TimingStep::settle)).get<bool>()) {
            warn_once(fmt::format("{} keeps threads spinning between calls, which slows whatever else is timed",
                                  runner.targets()[target].name));
        }
    } catch (const WorkerLost&) {
        // Then nothing of it runs, and the next request starts another.
        return;
    }
}

void warn_once(const std::string& warning) {
    static std::mutex mutex;
    static std::set<std::string> shown;
    const std::lock_guard lock(mutex);
    if (shown.insert(warning).second) {
        fmt::print(stderr, "aclbench: warning: {}\n", warning);
    }
}

}  // namespace aclbench

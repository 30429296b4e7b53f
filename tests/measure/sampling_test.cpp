#include "measure/sampling.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"

namespace aclbench {
namespace {

/// A clock that only simulated kernels advance.
struct SimulatedMachine {
    Random random{0};
    /// The deviation of one sample, and the chance that another process interrupts it.
    double jitter = 0;
    double interruptions = 0;
    /// It swings between its full speed and this much slower, ten times a second.
    double drift = 0;
    /// The deviation that new buffers bring, which lasts for a whole measurement.
    double placement = 0;
    /// The same for a new process, for as long as it lives.
    double scheduling = 0;
    double now_ns = 0;

    SamplingPolicy policy(std::optional<double> threshold = {}) {
        SamplingPolicy chosen;
        chosen.threshold = threshold;
        chosen.now_seconds = [this] { return now_ns * 1e-9; };
        return chosen;
    }

    double spend(double ns) {
        ns *= std::exp(jitter * random.normal()) * (std::fmod(now_ns, 1e8) < 5e7 ? 1 : 1 + drift);
        ns += random.chance(interruptions) ? 4e6 : 0;
        now_ns += ns;
        return ns;
    }
};

class SimulatedKernel final : public Contender {
public:
    SimulatedKernel(SimulatedMachine& machine, double ns) : machine_(machine), call_ns_(ns) {}

    /// What each sample costs besides its calls.
    double overhead_ns = 0;
    /// It runs at half speed until the machine's clock shows this.
    double ramp_ns = 0;
    /// In its first process it is this much slower.
    double bad_luck = 0;
    int samples_before_failing = -1;

    std::vector<double> sample(const SampleRequest& request) override {
        if (samples_before_failing-- == 0) {
            return {};
        }
        const auto calls = static_cast<double>(request.calls);
        std::vector<double> samples;
        while (std::ssize(samples) < request.samples) {
            const double call = call_ns_ * (machine_.now_ns < ramp_ns ? 2 : 1) * luck_;
            samples.push_back(machine_.spend(overhead_ns + calls * call) / calls);
        }
        return samples;
    }
    std::optional<ProbeTimes> probe() override { return ProbeTimes{machine_.spend(1e5), machine_.spend(5e4)}; }
    bool stage() override {
        luck_ = std::exp(machine_.placement * machine_.random.normal()) * (1 + bad_luck) * process_luck_;
        return true;
    }
    void restart() override {
        bad_luck = 0;
        process_luck_ = draw_process_luck();
    }
    void rest() override {}
    bool verify() override { return true; }
    bool can_batch() const override { return true; }

private:
    double draw_process_luck() const { return std::exp(machine_.scheduling * machine_.random.normal()); }

    SimulatedMachine& machine_;
    double call_ns_;
    double luck_ = 1;
    double process_luck_ = draw_process_luck();
};

Timing time_alone(SimulatedKernel& kernel, const SamplingPolicy& policy) {
    return measure_interleaved({&kernel}, std::nullopt, policy).at(0).value_or(Timing{});
}

BaselineRatio ratio_of(SimulatedKernel& kernel, SimulatedKernel& baseline, const SamplingPolicy& policy) {
    const Timing timing = measure_interleaved({&baseline, &kernel}, 0, policy).at(1).value_or(Timing{});
    EXPECT_TRUE(timing.versus.has_value());
    return timing.versus.value_or(BaselineRatio{});
}

int regressions_on_a_noisy_machine(double slowdown, int trials, double placement = 0, int64_t comparisons = 1) {
    int regressions = 0;
    for (int seed = 0; seed < trials; ++seed) {
        SimulatedMachine machine{Random(seed), 0.05, 0.1, 0.7, placement};
        const double call_ns = 1e3 * std::pow(3e3, machine.random.unit());
        SimulatedKernel baseline(machine, call_ns);
        SimulatedKernel kernel(machine, call_ns * (1 + slowdown));
        SamplingPolicy policy = machine.policy(0.05);
        policy.comparisons = comparisons;
        regressions += ratio_of(kernel, baseline, policy).regression ? 1 : 0;
    }
    return regressions;
}

TEST(Sampling, BatchesATinyKernel) {
    SimulatedMachine machine;
    SimulatedKernel kernel(machine, 10);
    kernel.overhead_ns = 2000;
    EXPECT_NEAR(time_alone(kernel, machine.policy()).median_ns, 10, 0.1);
}

TEST(Sampling, LeavesTheRampOut) {
    SimulatedMachine machine;
    SimulatedKernel kernel(machine, 1e5);
    kernel.ramp_ns = 20e6;
    for (const double sample : time_alone(kernel, machine.policy()).samples_ns) {
        EXPECT_EQ(sample, 1e5);
    }
}

TEST(Sampling, StopsEarlyWhenTheMedianIsKnown) {
    SimulatedMachine machine{Random(1), 0.01};
    SimulatedKernel kernel(machine, 1e5);
    const Timing timing = time_alone(kernel, machine.policy());
    EXPECT_FALSE(timing.noisy);
    EXPECT_NEAR(timing.median_ns, 1e5, 1e3);
    EXPECT_NEAR(timing.compute_probe_ns, 1e5, 2e3);
    EXPECT_NEAR(timing.memory_probe_ns, 5e4, 1e3);
    EXPECT_LT(machine.now_ns, 0.12e9);
}

TEST(Sampling, MarksWhatIsStillWideAtTheCap) {
    SimulatedMachine machine{Random(1), 0.5};
    SimulatedKernel kernel(machine, 1e6);
    EXPECT_TRUE(time_alone(kernel, machine.policy()).noisy);
    EXPECT_NEAR(machine.now_ns, 0.33e9, 0.03e9);
}

TEST(Sampling, GivesAVerySlowKernelThreeSamples) {
    SimulatedMachine machine;
    SimulatedKernel kernel(machine, 20e9);
    const Timing timing = time_alone(kernel, machine.policy());
    EXPECT_EQ(timing.samples_ns.size(), 3);
    EXPECT_TRUE(timing.noisy);
}

TEST(Sampling, OutlivesABaselineThatFailsAtAnyPoint) {
    for (int samples = 0; samples < 120; samples += 3) {
        SimulatedMachine machine;
        SimulatedKernel baseline(machine, 1e5);
        SimulatedKernel kernel(machine, 2e5);
        baseline.samples_before_failing = samples;
        const auto timings = measure_interleaved({&baseline, &kernel}, 0, machine.policy(0.05));
        EXPECT_FALSE(timings[0].has_value());
        EXPECT_EQ(timings[1].value_or(Timing{}).median_ns, 2e5);
        EXPECT_FALSE(timings[1].value_or(Timing{}).versus.has_value());
    }
}

TEST(Sampling, GivesTheRatioOfTheTwoTimes) {
    SimulatedMachine machine{Random(1), 0.2, 0.1, 0.7};
    SimulatedKernel baseline(machine, 1e6);
    SimulatedKernel kernel(machine, 1e6);
    const auto timings = measure_interleaved({&baseline, &kernel}, 0, machine.policy());
    const Timing timing = timings[1].value_or(Timing{});
    EXPECT_EQ(timing.versus.value_or(BaselineRatio{}).ratio,
              timing.median_ns / timings[0].value_or(Timing{}).median_ns);
}

TEST(Gate, NeverFailsAKernelAgainstItself) {
    EXPECT_EQ(regressions_on_a_noisy_machine(0, 100), 0);
}

TEST(Gate, ShowsARatioOnTheSideOfItsRuling) {
    int contradictions = 0;
    for (int seed = 0; seed < 400; ++seed) {
        SimulatedMachine machine{Random(seed), 0.05, 0.1, 0.7};
        const double call_ns = 1e3 * std::pow(3e3, machine.random.unit());
        SimulatedKernel baseline(machine, call_ns);
        SimulatedKernel kernel(machine, call_ns * (seed % 2 == 0 ? 1 : 1.1));
        const BaselineRatio versus = ratio_of(kernel, baseline, machine.policy(0.05));
        contradictions += (versus.ratio > 1.05) != versus.regression ? 1 : 0;
    }
    EXPECT_EQ(contradictions, 0);
}

TEST(Gate, CatchesTenPercent) {
    EXPECT_EQ(regressions_on_a_noisy_machine(0.1, 100), 100);
    EXPECT_EQ(regressions_on_a_noisy_machine(0.1, 30, 0, 10'000), 30);
}

TEST(Gate, SeesThroughLuckWithBuffers) {
    EXPECT_LE(regressions_on_a_noisy_machine(0, 200, 0.02), 1);
    EXPECT_GE(regressions_on_a_noisy_machine(0.1, 100, 0.015), 95);
}

TEST(Gate, SeesThroughLuckWithProcessesWhicheverItFavours) {
    const auto regressions = [](double slowdown) {
        int found = 0;
        for (int seed = 0; seed < 200; ++seed) {
            SimulatedMachine machine{.random = Random(seed), .jitter = 0.15, .scheduling = 0.025};
            SimulatedKernel baseline(machine, 4e5);
            SimulatedKernel kernel(machine, 4e5 * (1 + slowdown));
            found += ratio_of(kernel, baseline, machine.policy(0.05)).regression ? 1 : 0;
        }
        return found;
    };
    EXPECT_LE(regressions(0), 2);
    EXPECT_GE(regressions(0.1), 196);
}

TEST(Gate, RarelyFailsAKernelThatLiesExactlyAtTheThreshold) {
    EXPECT_LE(regressions_on_a_noisy_machine(0.05, 60), 3);
}

TEST(Gate, ClearsASlowdownThatANewProcessCures) {
    SimulatedMachine machine;
    SimulatedKernel baseline(machine, 1e5);
    SimulatedKernel kernel(machine, 1e5);
    kernel.bad_luck = 0.3;
    EXPECT_FALSE(ratio_of(kernel, baseline, machine.policy(0.05)).regression);
    EXPECT_EQ(kernel.bad_luck, 0);
}

TEST(Gate, CatchesAKernelThatOutlastsTheTimeCap) {
    SimulatedMachine machine{Random(1), 0.01};
    SimulatedKernel baseline(machine, 5e9);
    SimulatedKernel kernel(machine, 6e9);
    EXPECT_TRUE(ratio_of(kernel, baseline, machine.policy(0.05)).regression);
}

}  // namespace
}  // namespace aclbench

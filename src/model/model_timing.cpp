#include "model/model_timing.h"

#include <algorithm>
#include <map>

#include "measure/statistics.h"
#include "measure/threads.h"
#include "model/model_worker.h"
#include "model/output_comparison.h"
#include "session/progress.h"
#include "worker/timing_protocol.h"

namespace aclbench {
namespace {

Timing timing_of(std::vector<double> samples, const Case& checked, const SetUpTimes& set_up) {
    const Estimate estimate = estimate_median(samples);
    Timing time;
    time.median_ns = estimate.median;
    time.ci_low_ns = estimate.low;
    time.ci_high_ns = estimate.high;
    time.min_ns = std::ranges::min(samples);
    time.samples_ns = std::move(samples);
    add_rates_and_set_up(time, checked, set_up);
    return time;
}

class ModelContender final : public Contender {
public:
    ModelContender(CaseRunner& runner, ModelColumn& column, bool has_rivals)
        : runner_(runner),
          model_(column.model),
          result_(column.result),
          worker_(column.model, runner.executor()),
          has_rivals_(has_rivals) {}

    bool can_batch() const override { return true; }

    bool stage() override {
        return attempt([&] {
            worker_.restart();
            worker_.bind_all();
            worker_.ask(ModelAction::held).get(result_.weight_bytes);
        });
    }

    std::vector<double> sample(const SampleRequest& request) override {
        std::vector<double> times;
        attempt([&] { worker_.ask(ModelAction::infer, request, processor()).get(times); });
        return times;
    }

    std::optional<ProbeTimes> probe() override {
        // Without probes the times still stand, and `compare` says that it has none.
        ProbeTimes times;
        verdict_on_model_worker([&] {
            const NodePlacement& first = model_.nodes.front();
            const Wire request = timing_request(TimingStep::probe, model_.loaded.threads, processor());
            runner_.executor().ask(first.outcome.target, first.checked, request).get(times);
        });
        return times;
    }

    void rest() override {
        attempt([&] { worker_.ask(ModelAction::settle); });
    }

    /// There is nothing to do, since each measurement starts a new process.
    void restart() override {}

    bool verify() override {
        return attempt([&] {
            const std::vector<Items> outputs = worker_.infer_outputs();
            for (size_t index = 0; index < outputs.size(); ++index) {
                const std::optional<std::string> difference =
                    find_output_difference(model_.graph, index, outputs[index], result_.outputs[index], {});
                require(!difference, "a whole inference gives other results than the checked nodes gave: {}",
                        difference.value_or(""));
            }
        });
    }

    /// Times each step in its place within an inference, where it meets the caches that its neighbours leave.
    void profile(const SamplingPolicy& policy) {
        constexpr size_t fewest_rounds = 3;
        constexpr size_t most_rounds = 31;
        const std::vector<PlanStep>& steps = model_.plan().steps;
        std::vector<std::vector<double>> samples(steps.size());
        const double end = policy.now_seconds() + policy.max_seconds;
        const bool profiled = attempt([&] {
            for (size_t round = 0; round < fewest_rounds || (round < most_rounds && policy.now_seconds() < end);
                 ++round) {
                const auto times = worker_.ask(ModelAction::profile).get<std::vector<double>>();
                for (size_t step = 0; step < steps.size(); ++step) {
                    samples[step].push_back(std::max(1.0, times[step]));
                }
            }
            worker_.finish();
        });
        for (size_t step = 0; profiled && step < steps.size(); ++step) {
            result_.step_ns.push_back(estimate_median(samples[step]).median);
            if (const size_t node = steps[step].node; steps[step].kind == PlanStep::Kind::node) {
                Outcome& outcome = result_.nodes[node].outcome;
                outcome.time = timing_of(std::move(samples[step]), model_.nodes[node].checked, outcome.times);
            }
        }
    }

private:
    int processor() const { return has_rivals_ ? current_processor() : -1; }

    bool attempt(const std::function<void()>& requests) {
        int64_t step = -1;
        std::optional<Verdict> fault = result_.all_passed() ? verdict_on_model_worker(requests, &step) : std::nullopt;
        if (fault) {
            fault->detail += "; it passed the check, and this came while the model was timed";
            const std::vector<PlanStep>& steps = model_.plan().steps;
            const bool is_node = step >= 0 && step < std::ssize(steps) && steps[step].kind == PlanStep::Kind::node;
            (is_node ? result_.nodes[steps[step].node].outcome.verdict : result_.verdict) = std::move(*fault);
        }
        return result_.all_passed();
    }

    CaseRunner& runner_;
    const PlacedModel& model_;
    ModelResult& result_;
    ModelWorker worker_;
    bool has_rivals_;
};

void time_group(CaseRunner& runner, const std::vector<ModelColumn*>& group, const SamplingPolicy& policy) {
    std::vector<std::unique_ptr<ModelContender>> owned;
    std::vector<Contender*> contenders;
    for (ModelColumn* column : group) {
        owned.push_back(std::make_unique<ModelContender>(runner, *column, group.size() > 1));
        contenders.push_back(owned.back().get());
    }
    std::vector<std::optional<Timing>> timings =
        measure_interleaved(contenders, group.size() > 1 ? std::optional<size_t>(0) : std::nullopt, policy);
    for (size_t index = 0; index < group.size(); ++index) {
        owned[index]->profile(policy);
        ModelColumn& column = *group[index];
        if (!timings[index] || !column.result.all_passed()) {
            continue;
        }
        Timing& time = column.result.time.emplace(std::move(*timings[index]));
        for (const NodePlacement& placed : column.model.nodes) {
            time.gflops += placed.checked.op->flops(placed.checked.problem) / time.median_ns;
            time.gbps += placed.checked.problem.bytes() / time.median_ns;
        }
        if (time.versus && group.front()->result.time) {
            time.versus->baseline = runner.targets()[group.front()->model.under_test].name;
        } else {
            time.versus.reset();
        }
    }
}

}  // namespace

void audit_timed_nodes(CaseRunner& runner, const TimingSettings& settings, ModelColumn& column) {
    TimingSettings brief = settings;
    brief.policy = {.max_seconds = 0.005, .threshold = {}, .probes = false};
    std::map<std::pair<size_t, uint64_t>, Verdict> audited;
    for (size_t index = 0; index < column.result.nodes.size(); ++index) {
        const Case& checked = column.model.nodes[index].checked;
        Outcome& outcome = column.result.nodes[index].outcome;
        const BackendSpec::Kind kind = runner.targets()[outcome.target].spec.kind;
        if (kind == BackendSpec::Kind::cpu || kind == BackendSpec::Kind::opencl || checked.problem.has_empty_tensor()) {
            continue;
        }
        const auto [known, is_new] = audited.try_emplace({outcome.target, checked.id});
        if (is_new) {
            Outcome timed = column.model.nodes[index].outcome;
            runner.check(checked, timed);
            if (timed.verdict.status == CaseStatus::pass) {
                time_outcomes(runner, checked, {&timed}, std::nullopt, brief);
            }
            known->second = std::move(timed.verdict);
        }
        if (is_failure(known->second.status)) {
            outcome.verdict = known->second;
            outcome.verdict.detail += "; it passes on the model's values, and this came on drawn ones";
        }
    }
}

void time_models(CaseRunner& runner, const Baseline& baseline, TimingSettings settings,
                 std::vector<ModelColumn>& columns) {
    // Columns are grouped as the outcomes of one case are.
    std::vector<Outcome> stand_ins(columns.size());
    for (size_t index = 0; index < columns.size(); ++index) {
        const ModelColumn& column = columns[index];
        const bool can_time = !column.result.nodes.empty() && column.result.all_passed();
        stand_ins[index].target = column.model.under_test;
        stand_ins[index].verdict.status = can_time ? CaseStatus::pass : CaseStatus::skipped;
    }
    const std::vector<TimingGroup> groups =
        plan_timing_groups(runner.targets(), baseline, stand_ins, [](size_t) { return std::string(); });
    settings.policy.comparisons = std::max<int64_t>(1, std::ssize(columns) - std::ssize(baseline.targets));
    Progress progress("time");
    for (size_t index = 0; index < groups.size(); ++index) {
        progress.show(static_cast<double>(index) / static_cast<double>(groups.size()), "whole inferences");
        std::vector<ModelColumn*> members;
        for (const Outcome* outcome : groups[index].outcomes) {
            members.push_back(&columns[outcome - stand_ins.data()]);
        }
        time_group(runner, members, settings.policy);
    }
}

}  // namespace aclbench

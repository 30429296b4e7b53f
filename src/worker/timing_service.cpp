#include "worker/timing_service.h"

#include <utility>

#include "base/text.h"
#include "check/diagnosis.h"
#include "check/error_location.h"
#include "check/fault_map.h"
#include "measure/threads.h"
#include "worker/timing_audit.h"

namespace aclbench {

struct TimingService::TimedJob {
    TimedJob(WorkerContext& context, const Operator& its_operator, Job staged)
        : op(its_operator),
          job(std::move(staged)),
          fixture(context, job),
          conditions(Trial::poisoned(fixture.problem(), Poison::nan)) {}

    const Operator& op;
    Job job;
    KernelFixture fixture;
    Trial conditions;
    TimedCall call;
    std::optional<TimingAudit> audit;
    /// What a check between samples found.
    std::optional<AuditFinding> early_finding;
    int64_t calls_made = 0;
};

TimingService::TimingService(WorkerContext& context, Admit admit, std::vector<int> driver_threads)
    : context_(context),
      admit_(std::move(admit)),
      unplaced_threads_(std::move(driver_threads)),
      meter_(context.device, context.scheduler) {}

TimingService::~TimingService() = default;

Wire TimingService::answer(Wire& body) {
    const auto step = body.get<TimingStep>();
    if (step == TimingStep::settle) {
        return Wire::of(Reply::done, await_idle_threads());
    }
    if (step == TimingStep::stage) {
        const auto number = body.get<int>();
        auto job = body.get<Job>();
        stage(number, std::move(job), body.get<CacheState>());
        await_idle_threads();
        return Wire::of(Reply::done);
    }
    if (step == TimingStep::sample) {
        const auto number = body.get<int>();
        const auto request = body.get<SampleRequest>();
        return Wire::of(Reply::done, sample(number, request, body.get<int>()));
    }
    if (step == TimingStep::inspect) {
        return Wire::of(Reply::done, inspect(body.get<int>()));
    }
    if (step == TimingStep::release) {
        jobs_.erase(body.get<int>());
        await_idle_threads();
        return Wire::of(Reply::done);
    }

    // The rest is the harness's own work, which `--timeout` does not limit.
    const CallMark call(context_.activity, Activity::Call::set_up);
    if (step == TimingStep::probe) {
        const auto threads = body.get<int>();
        move_to_processor(body.get<int>());
        return Wire::of(Reply::done, meter_.probe(threads));
    }
    if (step == TimingStep::peak) {
        const auto dtype = body.get<DType>();
        return Wire::of(Reply::done, meter_.peak_gflops(dtype, body.get<int>()));
    }
    return Wire::of(Reply::done, meter_.stream_rates(body.get<StreamQuery>()));
}

void TimingService::stage(int number, Job job, CacheState cache) {
    if (const DeviceInfo& device = context_.device.info(); device.kind == DeviceInfo::Kind::cpu) {
        spread_over_processors(std::exchange(unplaced_threads_, {}), device.compute_units);
    }
    admit_(job);
    const Operator& op = job.data->op();
    // Buffers that are still held cannot be handed out again, so a replacement gets other pages.
    auto timed = std::make_unique<TimedJob>(context_, op, std::move(job));
    KernelFixture& fixture = timed->fixture;
    fixture.stage(timed->conditions);

    TimedCall& call = timed->call;
    call.launch = [&fixture] { fixture.launch(); };
    call.threads = fixture.problem().threads;
    call.cache = cache;
    for (int index = 0; index < context_.activity.region_count; ++index) {
        const Activity::Region& region = context_.activity.regions[index];
        call.host_memory.emplace_back(std::bit_cast<const std::byte*>(region.address), region.bytes);
    }
    {
        const CallMark own_work(context_.activity, Activity::Call::set_up);
        // Applied again and again to its own results, a kernel would soon work on zeros, denormals or infinities.
        if (const TensorDesc& output = fixture.problem().output(); fixture.problem().in_place()) {
            call.restore = StagedTensor::is_sparse(output, context_.device.info())
                               ? Work([&fixture] { fixture.restage_outputs(); })
                               : meter_.snapshot(fixture.staged_output().buffer(), output.buffer_bytes());
        }
        timed->audit.emplace(context_, meter_, fixture, call, random_);
        meter_.make_ready(call);
    }
    {
        const CallMark first(context_.activity, Activity::Call::first_run);
        fixture.launch();
        context_.device.finish();
        fixture.copy_results();
    }
    timed->audit->learn_answers();
    // Else the first run's output would cover for timed runs that write nothing.
    fixture.restage_outputs();
    jobs_[number] = std::move(timed);
}

std::vector<double> TimingService::sample(int number, const SampleRequest& request, int processor) {
    const auto found = jobs_.find(number);
    if (found == jobs_.end()) {
        return {};
    }
    TimedJob& timed = *found->second;
    move_to_processor(processor);
    std::vector<double> times;
    while (std::ssize(times) < request.samples) {
        const CallMark call(context_.activity, Activity::Call::run, request.calls + 1);
        times.push_back(meter_.sample(timed.call, request.calls, request.lead_in && times.empty()));
        timed.fixture.copy_results();
        timed.calls_made += request.calls;
    }
    if (timed.audit->note_samples(times, request.calls) && !timed.early_finding) {
        timed.early_finding = timed.audit->check_between_samples();
    }
    if (request.hands_over) {
        await_idle_threads();
    }
    return times;
}

/// Wrong outputs come before evidence from times, and a lasting fault before one that has passed.
Verdict TimingService::inspect(int number) {
    const auto found = jobs_.find(number);
    if (found == jobs_.end() || found->second->calls_made == 0) {
        return {};
    }
    TimedJob& timed = *found->second;
    admit_(timed.job);
    Observation sampled = timed.fixture.inspect();
    std::optional<AuditFinding> finding = timed.audit->check_whole_output();
    if (!finding) {
        finding = std::move(timed.early_finding);
    }
    if (!finding && !sampled.is_clean()) {
        finding = AuditFinding{Reason::race, {}, std::move(sampled)};
    }
    if (!finding) {
        finding = timed.audit->check_changed_values();
    }
    await_idle_threads();
    return finding ? explain(timed, *finding) : Verdict{};
}

Verdict TimingService::explain(TimedJob& timed, const AuditFinding& finding) {
    const Problem& problem = timed.fixture.problem();
    Verdict verdict;
    Diagnosis diagnosis{finding.reason, problem.output().name, {}};
    if (const std::optional<Observation>& seen = finding.seen) {
        verdict.maps = draw_fault_maps(problem, *seen);
        verdict.accuracy = seen->accuracy();
        if (seen->has_right_values()) {
            diagnosis = diagnose({context_, timed.op, timed.job, timed.fixture, {&timed.conditions, 1}, *seen});
        } else {
            diagnosis.clauses = describe_wrong_values(timed.fixture, *seen);
            diagnosis.tensor = problem.output(seen->first_wrong_output()).name;
        }
    }
    if (!finding.clause.empty()) {
        diagnosis.clauses.push_back(finding.clause);
    }
    verdict.status = CaseStatus::fail;
    verdict.reason = diagnosis.reason;
    verdict.tensor = diagnosis.tensor;
    verdict.detail = fmt::format("passes the check, but not after {}; {}", plural(timed.calls_made, "timed call"),
                                 join(diagnosis.clauses, "; "));
    return verdict;
}

}  // namespace aclbench

#include "run/lane.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "backend/cpu/host_device.h"
#include "base/arithmetic.h"
#include "base/text.h"

namespace aclbench {
namespace {

Verdict verdict_with(CaseStatus status, std::string detail, Reason reason = Reason::none) {
    Verdict verdict;
    verdict.status = status;
    verdict.reason = reason;
    verdict.detail = std::move(detail);
    return verdict;
}

/// Shapes given as macros make every case a program of its own, with the same errors in each.
void show_build_log_once(const Target& target, const std::string& log) {
    static std::mutex mutex;
    static std::set<std::string> shown;
    const std::lock_guard lock(mutex);
    if (shown.insert(target.selector).second) {
        fmt::print(stderr, "\n{} on {}: {}\n", target.name, target.device_name, log);
    }
}

/// Whether a failure may have left the worker in a state that would fail the next case too. A host kernel shares its
/// whole process, which is cheap to replace; an OpenCL context is not, and is only replaced after something wild.
bool taints_worker(const Target& target, const CheckResult& result) {
    const Reason reason = result.verdict.reason;
    return is_failure(result.verdict.status) && result.build_log.empty() &&
           (!target.uses_opencl || reason == Reason::error ||
            (reason == Reason::out_of_bounds && !target.under_oclgrind));
}

std::string folder_name(std::string text) {
    std::replace_if(
        text.begin(), text.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
    return text;
}

}  // namespace

Lane::Lane(const std::vector<Target>& targets, const CheckSettings& settings)
    : targets_(targets), settings_(settings), slots_(targets.size()) {}

CallLimits Lane::limits_for(const Target& target, const Case& checked) const {
    // Slower than any kernel worth testing: a naive one does 50 times as much on one core.
    constexpr double slowest_steps_per_second = 2e7;
    const double slowdown = target.device.simulated                              ? 2000
                            : std::getenv("ACLBENCH_WORKER_LAUNCHER") != nullptr ? 50
                                                                                 : 1;
    const double steps =
        checked.validity.ok() ? checked.op->flops(checked.problem) + checked.op->bytes(checked.problem) : 0;
    const double work = slowdown * steps / slowest_steps_per_second;
    // A simulator spends long on each work-group, however little of it has work.
    const double base = target.device.simulated ? 120 : 10;
    CallLimits limits{base + work, target.uses_opencl ? 600.0 : 0.0, target.uses_opencl ? 20.0 : 0.0};
    if (settings_.timeout_seconds > 0) {
        limits.seconds = settings_.timeout_seconds;
        limits.first_launch_grace = std::min(limits.first_launch_grace, 5 + limits.seconds);
    }
    if (manner_.impatient) {
        limits.seconds = std::min(limits.seconds, base / 40 + work);
        limits.first_launch_grace = std::min(limits.first_launch_grace, 2.0);
    }
    return limits;
}

Wire Lane::ask(size_t target, const Case& checked, const Wire& request) {
    const Target& chosen = targets_[target];
    Slot& slot = slots_[target];
    if (!slot.process || !slot.process->alive()) {
        slot = {};
        try {
            auto process = std::make_unique<WorkerProcess>(
                block_, WorkerOptions{chosen.under_oclgrind, settings_.will_time, !spares_simulator_});
            process->ask(Wire::of(Request::open, chosen.spec, chosen.device_index), {});
            slot.process = std::move(process);
        } catch (const std::runtime_error& error) {
            throw InputError(fmt::format("{} on {} was lost, and cannot be set up again: {}", chosen.name,
                                         chosen.device_name, error.what()));
        }
    }
    return slot.process->ask(request, limits_for(chosen, checked));
}

Job Lane::job_without_data(const Case& checked, const Variant& variant) const {
    Job job{checked.problem, variant, checked.padded_after_configure, checked.schedule, checked.tolerance, {}, {}};
    job.problem.threads = checked.threads > 0 ? checked.threads : settings_.threads;
    return job;
}

std::vector<Outcome> Lane::offer(size_t target, const Case& checked, const std::string& impl, const Value& tuning) {
    const auto only = [&](Verdict verdict, const std::string& name = {}) {
        return std::vector<Outcome>{{target, {name}, std::move(verdict), {}, {}}};
    };
    if (!checked.validity.ok()) {
        return only(verdict_with(CaseStatus::invalid, checked.validity.reason()));
    }
    try {
        const auto offered =
            ask(target, checked, Wire::of(Request::validate, job_without_data(checked, {impl, tuning}))).get<Offer>();
        if (offered.impls.empty()) {
            return only(verdict_with(CaseStatus::unsupported, offered.refusal), impl == "all" ? "" : impl);
        }
        std::vector<Outcome> outcomes;
        for (const std::string& name : offered.impls) {
            outcomes.push_back({target, {name}, {}, {}, {}});
        }
        return outcomes;
    } catch (const Refusal& refusal) {
        return only(verdict_with(CaseStatus::unsupported, refusal.what()));
    } catch (const WorkerLost& lost) {
        return only(lost.verdict, lost.impl);
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        return only(verdict_with(CaseStatus::fail, fmt::format("validate failed: {}", error.what()), Reason::error));
    }
}

void Lane::make_data_for(const Case& checked) {
    DataLayout layout;
    int64_t needed = 0;
    if (const Status sized = verdict_of([&] {
            layout = plan_data(checked);
            // A worker's two buffers for each tensor follow, so there must be room for them as well.
            const auto tensors = static_cast<int64_t>(std::min(checked.op->bytes(checked.problem), 1e18));
            needed = checked_add(layout.bytes, std::max(layout.scratch_bytes, 3 * tensors));
        });
        !sized.ok()) {
        throw OutOfMemory("its data cannot be addressed: " + sized.reason());
    }
    if (layout_ && layout_->key == layout.key) {
        return;
    }
    layout_.reset();
    if (needed > (int64_t{1} << 27)) {
        const int64_t share = available_host_memory() / 10 * 9 / settings_.jobs + block_.size();
        if (needed > share) {
            throw OutOfMemory(fmt::format(
                "checking it takes {}, and the host has {} free{}", format_bytes(static_cast<double>(needed)),
                format_bytes(static_cast<double>(share)), settings_.jobs > 1 ? " for each job" : ""));
        }
    }
    reference_mismatch_ = make_data(checked, settings_.seed, layout, block_.reserve(layout.bytes));
    layout_ = std::move(layout);
}

Job Lane::job_for(const Case& checked, const Variant& variant) {
    make_data_for(checked);
    Job job = job_without_data(checked, variant);
    job.data = *layout_;
    return job;
}

CheckResult Lane::run_job(size_t target, const Case& checked, const Job& job) {
    CheckResult result;
    try {
        ask(target, checked, Wire::of(Request::check, job)).get(result);
        slots_[target].has_run_a_case = true;
    } catch (const WorkerLost& lost) {
        result.verdict = lost.verdict;
    }
    // A simulated kernel cannot crash its process, but Oclgrind's search for uninitialised values does on some vectors.
    const bool gave_up = result.verdict.detail.find("OCLGRIND FATAL ERROR") != std::string::npos;
    if (gave_up && spares_simulator_) {
        result.verdict =
            verdict_with(CaseStatus::skipped, "Oclgrind cannot simulate it: " +
                                                  result.verdict.detail.substr(0, result.verdict.detail.find(';')));
    }
    if ((gave_up || result.verdict.status == CaseStatus::crash) && targets_[target].under_oclgrind &&
        !spares_simulator_) {
        slots_[target] = {};
        spares_simulator_ = true;
        result = run_job(target, checked, job);
        spares_simulator_ = false;
        slots_[target] = {};
        if (result.verdict.status == CaseStatus::pass) {
            result.verdict.detail = "checked without Oclgrind's search for uninitialised values, which crashes on it";
        }
        return result;
    }
    if (!result.build_log.empty()) {
        show_build_log_once(targets_[target], result.build_log);
    }
    if (taints_worker(targets_[target], result) || !slots_[target].process->alive()) {
        slots_[target] = {};
    }
    if (result.verdict.tensors.empty()) {
        for (const TensorDesc& tensor : job.problem.tensors) {
            result.verdict.tensors.push_back({tensor.name, tensor.strides, tensor.offset});
        }
    }
    return result;
}

void Lane::check(const Case& checked, Outcome& outcome) {
    if (outcome.verdict.status != CaseStatus::pass) {
        return;
    }
    Job job;
    try {
        job = job_for(checked, outcome.variant);
    } catch (const OutOfMemory& shortage) {
        outcome.verdict = verdict_with(CaseStatus::skipped, shortage.what());
        return;
    } catch (const std::bad_alloc&) {
        outcome.verdict = verdict_with(CaseStatus::skipped, "the host has no memory for its reference");
        return;
    }
    if (!reference_mismatch_.empty()) {
        outcome.verdict = verdict_with(CaseStatus::fail, reference_mismatch_, Reason::reference_mismatch);
        return;
    }
    const Target& target = targets_[outcome.target];
    if (!settings_.dump_folder.empty() && manner_.dumps) {
        job.dump_folder =
            fmt::format("{}/{:016x}-{}", settings_.dump_folder, checked.id,
                        folder_name(fmt::format("{}-{}-{}", target.name, target.device_index, outcome.variant.impl)));
    }
    const bool worker_was_used = slots_[outcome.target].has_run_a_case;
    CheckResult result = run_job(outcome.target, checked, job);
    outcome.verdict = std::move(result.verdict);
    outcome.times = result.times;
    if (outcome.verdict.status == CaseStatus::fail || outcome.verdict.status == CaseStatus::crash) {
        const std::string dumped = std::exchange(job.dump_folder, {});
        look_for_stale_state(checked, std::move(job), worker_was_used, outcome);
        if (!dumped.empty() && (outcome.verdict.accuracy || !outcome.verdict.maps.empty())) {
            outcome.verdict.detail += "; tensors saved in " + dumped;
        }
    }
}

bool Lane::passes_each_data_set_alone(size_t target, const Case& checked, Job job) {
    const std::vector<DataSet> sets = job.data.sets;
    return !targets_[target].uses_opencl && sets.size() > 1 &&
           std::all_of(sets.begin(), sets.end(), [&](const DataSet& set) {
               job.data.sets = {set};
               retire_worker(target);
               return run_job(target, checked, job).verdict.status == CaseStatus::pass;
           });
}

void Lane::look_for_stale_state(const Case& checked, Job job, bool worker_was_used, Outcome& outcome) {
    Verdict& verdict = outcome.verdict;
    if (verdict.reason == Reason::race || verdict.reason == Reason::accepts_invalid) {
        return;
    }
    if (worker_was_used && !targets_[outcome.target].uses_opencl) {
        // The rerun line will start a fresh process, so that is the verdict to give if there is one.
        Verdict fresh = run_job(outcome.target, checked, job).verdict;
        if (fresh.status == CaseStatus::pass) {
            verdict.reason = verdict.status == CaseStatus::fail ? Reason::stale_state : verdict.reason;
            verdict.detail += "; passes alone in a fresh process, so it depends on earlier cases or on chance";
            return;
        }
        if (is_failure(fresh.status)) {
            verdict = std::move(fresh);
        }
    }
    if (verdict.reason == Reason::mismatch && !verdict.maps.empty() &&
        passes_each_data_set_alone(outcome.target, checked, job)) {
        verdict.reason = Reason::stale_state;
        verdict.detail += "; each set of data passes in a process of its own, so earlier data outlives its kernel";
        return;
    }
    if (std::exchange(job.padded_after_configure, false) && verdict.reason != Reason::error &&
        run_job(outcome.target, checked, job).verdict.status == CaseStatus::pass) {
        verdict.reason = Reason::stale_state;
        verdict.detail +=
            "; passes with padding_applied: before_configure, so strides or offsets are kept from configure";
    }
}

void Lane::forget_earlier_cases(size_t target) {
    if (slots_[target].has_run_a_case && !targets_[target].uses_opencl) {
        retire_worker(target);
    }
}

void Lane::try_without_padding(const Case& checked, Outcome& outcome) {
    const std::vector<TensorDesc>& tensors = checked.problem.tensors;
    const bool padded = std::any_of(tensors.begin(), tensors.end(), [](const TensorDesc& tensor) {
        return !tensor.is_dense() || tensor.span != tensor.count();
    });
    const Verdict& verdict = outcome.verdict;
    if (!padded || verdict.tensors.empty() ||
        (verdict.status != CaseStatus::fail && verdict.status != CaseStatus::crash)) {
        return;
    }
    Job dense = job_for(checked, outcome.variant);
    dense.padded_after_configure = true;
    dense.problem = dense.problem_at_configure();
    dense.padded_after_configure = false;
    forget_earlier_cases(outcome.target);
    const CaseStatus status = run_job(outcome.target, checked, dense).verdict.status;
    if (status == CaseStatus::pass || is_failure(status)) {
        outcome.verdict.detail +=
            status == CaseStatus::pass ? "; passes with padding: none" : "; fails with padding: none too";
    }
}

}  // namespace aclbench

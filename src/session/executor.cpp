#include "session/executor.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>
#include <utility>

#include "base/arithmetic.h"
#include "base/text.h"
#include "check/case_data.h"
#include "device/host/host_device.h"
#include "op/user_operator.h"
#include "session/failure_kind.h"
#include "session/remarks.h"

namespace aclbench {
namespace {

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
/// whole process; a device's context is costly to replace, and is only replaced after an error or a stray access.
bool taints_worker(const Target& target, const CheckResult& result) {
    const Reason reason = result.verdict.reason;
    // A CUDA manifest has no memory but the buffers, and they are filled anew for each run.
    const bool confines_stray_access = target.under_oclgrind || (target.device.api == DeviceApi::cuda &&
                                                                 target.spec.kind == BackendSpec::Kind::manifest);
    return is_failure(result.verdict.status) && result.build_log.empty() &&
           (target.capabilities().restart_is_costly
                ? reason == Reason::error || (reason == Reason::out_of_bounds && !confines_stray_access)
                : !is_contained(result.verdict));
}

/// Other harnesses' problems have default sizes, which the user may not know to be keys.
std::string advice_on_sizes(const Case& checked) {
    std::vector<std::string> options;
    for (const Key& key : checked.op->keys) {
        if (key.is_extent && checked.problem.integer(key.name) > 1) {
            options.push_back(fmt::format("--set {}=N (now {})", key.name, checked.problem.integer(key.name)));
        }
    }
    return options.empty() ? "" : "; make it smaller with " + join(options);
}

bool hides_answers(const Target& target) {
    return target.spec.kind == BackendSpec::Kind::python;
}

}  // namespace

Executor::Executor(const std::vector<Target>& targets, const CheckSettings& settings)
    : targets_(targets), settings_(settings), slots_(targets.size()), histories_(targets.size()) {}

CallLimits Executor::limits_for(const Target& target, const Case& checked, const RunConditions& conditions) const {
    // Slower than any kernel worth testing: a naive one does 50 times as much on one core.
    constexpr double slowest_steps_per_second = 2e7;
    // Python may loop over elements, and its frameworks compile a kernel when it is first called.
    const bool is_python = target.spec.kind == BackendSpec::Kind::python;
    const double slowdown = target.device.simulated                                           ? 2000
                            : is_python || std::getenv("ACLBENCH_WORKER_LAUNCHER") != nullptr ? 50
                                                                                              : 1;
    double steps = checked.validity.ok() ? checked.op->flops(checked.problem) + checked.problem.bytes() : 0;
    steps += checked.validity.ok() && checked.op->user ? checked.op->user->steps(checked.problem) : 0;
    const double work = slowdown * steps / slowest_steps_per_second;
    // A simulator spends long on each work-group, however little of it has work.
    const double base = target.device.simulated ? 120 : 10;
    CallLimits limits{base + work, target.capabilities().compiles ? 120.0 : 0.0,
                      is_python                        ? 120.0
                      : target.capabilities().compiles ? 20.0
                                                       : 0.0};
    limits.between_calls += 10 * work;
    if (settings_.timeout_seconds > 0) {
        limits.seconds = settings_.timeout_seconds;
        limits.configure_grace = target.capabilities().compiles ? 20 + 4 * limits.seconds : 0;
        limits.first_launch_grace = std::min(limits.first_launch_grace, 5 + limits.seconds);
    }
    if (conditions.impatient) {
        limits.seconds = std::min(limits.seconds, base / 40 + work);
        limits.first_launch_grace = std::min(limits.first_launch_grace, 2.0);
    }
    return limits;
}

void Executor::start_worker(size_t target, bool seeks_uninitialised_values, const char* sanitizer_tool) {
    const Target& chosen = targets_[target];
    Slot& slot = slots_[target] = {};
    try {
        auto process = std::make_unique<WorkerProcess>(
            hides_answers(chosen) ? keeper_.inputs() : block_,
            WorkerOptions{chosen.under_oclgrind, settings_.will_time, seeks_uninitialised_values, chosen.spec,
                          chosen.sanitized ? sanitizer_tool : ""});
        Wire opened = process->ask(Wire::of(Request::open, chosen.spec, chosen.device_index), {});
        opened.get<std::vector<Implementations>>();
        opened.get<std::string>();
        opened.get(slot.has_release_step);
        slot.process = std::move(process);
    } catch (const std::runtime_error& error) {
        throw InputError(fmt::format("{} on {} was lost, and cannot be set up again: {}", chosen.name,
                                     chosen.device_name, error.what()));
    }
}

Wire Executor::ask(size_t target, const Case& checked, const Wire& request, const RunConditions& conditions,
                   const Job* job) {
    if (!slots_[target].process || !slots_[target].process->alive()) {
        start_worker(target, true);
    }
    if (hides_answers(targets_[target]) && layout_) {
        keeper_.begin_request(*op_, problem_, *layout_, block_.reserve(layout_->bytes));
        keeper_.narrow_to(job != nullptr ? job->layout : *layout_);
    }
    return slots_[target].process->ask(request, limits_for(targets_[target], checked, conditions), &keeper_);
}

Job Executor::job_without_data(const Case& checked, const Variant& variant) const {
    Job job{checked.problem, variant, checked.padded_after_configure, checked.schedule, checked.tolerance, {}, {}};
    job.problem.threads = checked.threads > 0 ? checked.threads : settings_.threads;
    return job;
}

void Executor::make_data_for(const Case& checked, std::optional<Precision> precision) {
    DataLayout layout;
    int64_t needed = 0;
    if (const Status sized = verdict_of([&] {
            layout = plan_data(checked, settings_.seed, precision.value_or(Precision()));
            // There must be room for the worker's buffers and copies as well.
            needed = checked_add(layout.bytes,
                                 checked_mul(3, static_cast<int64_t>(std::min(checked.problem.bytes(), 1e18))));
            if (checked.op->user) {
                needed = checked_add(
                    needed, static_cast<int64_t>(std::min(checked.op->user->working_bytes(checked.problem), 1e18)));
            }
        });
        !sized.ok()) {
        throw OutOfMemory("its data cannot be addressed: " + sized.reason());
    }
    if (layout_ && layout_->key == layout.key && layout_->precision == precision.value_or(layout_->precision)) {
        return;
    }
    layout_.reset();
    keeper_.forget();
    if (needed > (int64_t{1} << 27)) {
        const int64_t share = available_host_memory() / 10 * 9 / settings_.jobs + block_.size();
        if (needed > share) {
            throw OutOfMemory(fmt::format("checking it takes {}, and the host has {} free{}{}",
                                          format_bytes(static_cast<double>(needed)),
                                          format_bytes(static_cast<double>(share)),
                                          settings_.jobs > 1 ? " for each job" : "", advice_on_sizes(checked)));
        }
    }
    reference_mismatch_ = make_data(checked, layout, block_.reserve(layout.bytes));
    layout_ = std::move(layout);
    op_ = checked.op;
    problem_ = checked.problem;
}

Job Executor::job_for(const Case& checked, const Variant& variant, std::optional<Precision> precision) {
    make_data_for(checked, precision);
    Job job = job_without_data(checked, variant);
    job.layout = *layout_;
    return job;
}

std::vector<Comparison> Executor::compare(const Case& checked, const std::vector<const std::byte*>& outputs,
                                          const Allowance& allowance) {
    const Job job = job_for(checked, {}, Precision::of(allowance.liberties));
    const std::byte* const block = block_.reserve(job.layout.bytes);
    return CaseData(*checked.op, checked.problem, job.layout, block).compare(0, outputs, allowance);
}

CheckResult Executor::send_job(size_t target, const Case& checked, const Job& job, const RunConditions& conditions) {
    CheckResult result;
    try {
        ask(target, checked, Wire::of(Request::check, job), conditions, &job).get(result);
        slots_[target].past.has_run_a_case = true;
        if (hides_answers(targets_[target]) && result.verdict.status == CaseStatus::pass && !keeper_.confirms_pass()) {
            result.verdict = {CaseStatus::fail, Reason::error,
                              "its process reports a pass, but did not deliver the right values"};
        }
    } catch (const WorkerLost& lost) {
        result.verdict = lost.verdict;
    }
    if (result.verdict.tensors.empty()) {
        for (const TensorDesc& tensor : job.problem.tensors) {
            result.verdict.tensors.push_back({tensor.name, tensor.strides, tensor.offset, tensor.format_tag()});
        }
    }
    return result;
}

/// A simulated kernel cannot crash its process, but Oclgrind's search for uninitialised values does on some vectors.
CheckResult Executor::check_more_simply(size_t target, const Case& checked, const Job& job,
                                        const RunConditions& conditions) {
    start_worker(target, false);
    CheckResult result = send_job(target, checked, job, conditions);
    slots_[target] = {};
    Verdict& verdict = result.verdict;
    if (!verdict.simulator_failure.empty()) {
        verdict = {.status = CaseStatus::skipped,
                   .detail = "Oclgrind cannot simulate it: " + verdict.simulator_failure,
                   .tensors = verdict.tensors};
    } else if (verdict.status == CaseStatus::pass) {
        add_remark(verdict, Remark::simulated_more_simply);
    }
    return result;
}

CheckResult Executor::check_for_races(size_t target, const Case& checked, const Job& job,
                                      const RunConditions& conditions) {
    Slot usual = std::exchange(slots_[target], {});
    try {
        if (usual.race_checker && usual.race_checker->alive()) {
            slots_[target].process = std::move(usual.race_checker);
        } else {
            start_worker(target, true, "racecheck");
        }
        CheckResult result = send_job(target, checked, job, conditions);
        usual.race_checker = std::move(slots_[target].process);
        slots_[target] = std::move(usual);
        return result;
    } catch (...) {
        slots_[target] = {};
        throw;
    }
}

CheckResult Executor::check(size_t target, const Case& checked, const Job& job, const RunConditions& conditions) {
    CheckResult result = send_job(target, checked, job, conditions);
    if (targets_[target].under_oclgrind &&
        (!result.verdict.simulator_failure.empty() || result.verdict.status == CaseStatus::crash)) {
        return check_more_simply(target, checked, job, conditions);
    }
    // A race may already have given wrong values, and its line says more than they do.
    if (targets_[target].sanitized && (result.verdict.status == CaseStatus::pass || result.verdict.has_wrong_values) &&
        result.verdict.reason != Reason::out_of_bounds) {
        CheckResult raced = check_for_races(target, checked, job, conditions);
        if (result.verdict.status == CaseStatus::pass || raced.verdict.reason == Reason::race) {
            result = std::move(raced);
        }
    }
    if (!result.verdict.simulator_failure.empty()) {
        result.verdict = {.status = CaseStatus::skipped,
                          .detail = "compute-sanitizer cannot check it: " + result.verdict.simulator_failure,
                          .tensors = result.verdict.tensors};
    }
    if (!result.build_log.empty()) {
        show_build_log_once(targets_[target], result.build_log);
    }
    const bool failed_on_host = is_failure(result.verdict.status) && !targets_[target].capabilities().restart_is_costly;
    if (taints_worker(targets_[target], result) || !slots_[target].process->alive() ||
        (failed_on_host && histories_[target].failures_spread)) {
        slots_[target] = {};
    } else if (failed_on_host) {
        slots_[target].past.has_failed = slots_[target].past.last_case_failed = true;
    }
    return result;
}

std::optional<Verdict> Executor::try_release(size_t target) {
    if (!slots_[target].has_release_step || histories_[target].releases_cleanly) {
        return std::nullopt;
    }
    const std::optional<Verdict> fault = release_worker(target);
    histories_[target].releases_cleanly = !fault;
    return fault.value_or(Verdict());
}

std::optional<Verdict> Executor::release_worker(size_t target) {
    const Slot slot = std::exchange(slots_[target], {});
    try {
        if (slot.has_release_step && slot.process->alive()) {
            slot.process->ask(Wire::of(Request::quit),
                              {settings_.timeout_seconds > 0 ? settings_.timeout_seconds : 10});
        }
    } catch (const WorkerLost& lost) {
        return lost.verdict;
    }
    return std::nullopt;
}

void Executor::retire_worker(size_t target) {
    if (const std::optional<Verdict> fault = release_worker(target)) {
        histories_[target].releases_cleanly = false;
        histories_[target].release_fault = fault->detail;
    }
}

void Executor::forget_earlier_cases(size_t target) {
    if (slots_[target].past.has_run_a_case && !targets_[target].capabilities().restart_is_costly) {
        retire_worker(target);
    }
}

std::string Executor::finish(size_t target) {
    retire_worker(target);
    return histories_[target].release_fault;
}

}  // namespace aclbench

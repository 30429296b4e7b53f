#include "session/case_runner.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>

#include "base/arithmetic.h"
#include "base/text.h"
#include "device/host/host_device.h"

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
/// whole process; an OpenCL context is dear to replace, and is only replaced after something wild.
bool taints_worker(const Target& target, const CheckResult& result) {
    const Reason reason = result.verdict.reason;
    return is_failure(result.verdict.status) && result.build_log.empty() &&
           (target.uses_opencl ? reason == Reason::error || (reason == Reason::out_of_bounds && !target.under_oclgrind)
                               : !is_contained(result.verdict));
}

std::string folder_name(std::string text) {
    std::replace_if(
        text.begin(), text.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
    return text;
}

}  // namespace

CaseRunner::CaseRunner(const std::vector<Target>& targets, const CheckSettings& settings)
    : targets_(targets), settings_(settings), slots_(targets.size()), experience_(targets.size()) {}

CallLimits CaseRunner::limits_for(const Target& target, const Case& checked) const {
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
    CallLimits limits{base + work, target.uses_opencl ? 120.0 : 0.0, target.uses_opencl ? 20.0 : 0.0};
    limits.between_calls += 10 * work;
    if (settings_.timeout_seconds > 0) {
        limits.seconds = settings_.timeout_seconds;
        limits.configure_grace = target.uses_opencl ? 20 + 4 * limits.seconds : 0;
        limits.first_launch_grace = std::min(limits.first_launch_grace, 5 + limits.seconds);
    }
    if (conditions_.impatient) {
        limits.seconds = std::min(limits.seconds, base / 40 + work);
        limits.first_launch_grace = std::min(limits.first_launch_grace, 2.0);
    }
    return limits;
}

Wire CaseRunner::ask(size_t target, const Case& checked, const Wire& request) {
    const Target& chosen = targets_[target];
    Slot& slot = slots_[target];
    if (!slot.process || !slot.process->alive()) {
        slot = {};
        try {
            auto process = std::make_unique<WorkerProcess>(
                block_, WorkerOptions{chosen.under_oclgrind, settings_.will_time, !spares_simulator_});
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
    return slot.process->ask(request, limits_for(chosen, checked));
}

Job CaseRunner::job_without_data(const Case& checked, const Variant& variant) const {
    Job job{checked.problem, variant, checked.padded_after_configure, checked.schedule, checked.tolerance, {}, {}};
    job.problem.threads = checked.threads > 0 ? checked.threads : settings_.threads;
    return job;
}

std::vector<Outcome> CaseRunner::offer(size_t target, const Case& checked, const std::string& impl,
                                       const Value& tuning) {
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

void CaseRunner::make_data_for(const Case& checked, std::optional<DType> accumulator) {
    DataLayout layout;
    int64_t needed = 0;
    if (const Status sized = verdict_of([&] {
            layout = plan_data(checked, accumulator.value_or(DType::f32));
            // A worker's two buffers for each tensor follow, so there must be room for them as well.
            const auto tensors = static_cast<int64_t>(std::min(checked.op->bytes(checked.problem), 1e18));
            needed = checked_add(layout.bytes, std::max(layout.scratch_bytes, 3 * tensors));
        });
        !sized.ok()) {
        throw OutOfMemory("its data cannot be addressed: " + sized.reason());
    }
    if (layout_ && layout_->key == layout.key && layout_->accumulator == accumulator.value_or(layout_->accumulator)) {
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

Job CaseRunner::job_for(const Case& checked, const Variant& variant) {
    make_data_for(checked, std::nullopt);
    Job job = job_without_data(checked, variant);
    job.data = *layout_;
    return job;
}

CheckResult CaseRunner::run_job(size_t target, const Case& checked, const Job& job) {
    CheckResult result;
    try {
        ask(target, checked, Wire::of(Request::check, job)).get(result);
        slots_[target].past.has_run_a_case = true;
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
    const bool failed_on_host = is_failure(result.verdict.status) && !targets_[target].uses_opencl;
    if (taints_worker(targets_[target], result) || !slots_[target].process->alive() ||
        (failed_on_host && experience_[target].failures_spread)) {
        slots_[target] = {};
    } else if (failed_on_host) {
        slots_[target].past.has_failed = slots_[target].past.last_case_failed = true;
    }
    if (result.verdict.tensors.empty()) {
        for (const TensorDesc& tensor : job.problem.tensors) {
            result.verdict.tensors.push_back({tensor.name, tensor.strides, tensor.offset});
        }
    }
    return result;
}

void CaseRunner::check(const Case& checked, Outcome& outcome) {
    last_kind_ = nullptr;
    spared_fresh_process_ = false;
    if (outcome.verdict.status != CaseStatus::pass) {
        return;
    }
    // The data depends on the accumulator, which a kernel declares only once it is configured.
    DType& expected = experience_[outcome.target].accumulator;
    check_on_data_for(expected, checked, outcome);
    const DType declared = accumulator_for_data(outcome.verdict.liberties);
    if (outcome.verdict.status == CaseStatus::skipped && !outcome.verdict.tensors.empty() && declared != expected) {
        expected = declared;
        check_on_data_for(expected, checked, outcome);
    }
}

void CaseRunner::check_on_data_for(DType accumulator, const Case& checked, Outcome& outcome) {
    Job job;
    try {
        make_data_for(checked, accumulator);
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
    std::string dumped;
    if (!settings_.dump_folder.empty() && conditions_.dumps) {
        dumped =
            fmt::format("{}/{:016x}-{}", settings_.dump_folder, checked.id,
                        folder_name(fmt::format("{}-{}-{}", target.name, target.device_index, outcome.variant.impl)));
        job.dump_folder = std::filesystem::absolute(dumped);  // A plugin may change its worker's working folder.
    }
    const Past past = slots_[outcome.target].past;
    slots_[outcome.target].past.last_case_failed = false;
    CheckResult result = run_job(outcome.target, checked, job);
    if (result.verdict.status == CaseStatus::timeout && past.last_case_failed) {
        // That failure may have left a lock held, in a worker that was kept only to save time.
        result = run_job(outcome.target, checked, job);
        experience_[outcome.target].failures_spread |= result.verdict.status != CaseStatus::timeout;
    }
    outcome.verdict = std::move(result.verdict);
    outcome.times = result.times;
    Verdict& verdict = outcome.verdict;
    job.dump_folder.clear();
    if (verdict.status == CaseStatus::fail || verdict.status == CaseStatus::crash) {
        diagnose_further(checked, job, past, outcome);
        if (!dumped.empty() && is_failure(verdict.status) && (verdict.accuracy || !verdict.maps.empty())) {
            verdict.detail += "; tensors saved in " + dumped;
        }
    }
    if (verdict.status == CaseStatus::pass) {
        try_release(outcome.target, checked, job, verdict);
    }
    experience_[outcome.target].has_failed |= is_failure(verdict.status);
}

/// A worker's last case is recorded before the worker ends. So that a fault in `release` fails a case, as it does when
/// that case is rerun alone, workers are ended after a pass until one has ended cleanly.
void CaseRunner::try_release(size_t target, const Case& checked, const Job& job, Verdict& verdict) {
    if (!slots_[target].has_release_step || experience_[target].releases_cleanly) {
        return;
    }
    if (const std::optional<Verdict> fault = release_worker(target)) {
        verdict.status = fault->status;
        verdict.detail = fault->detail + "; the case had passed until then";
        return;
    }
    experience_[target].releases_cleanly = true;
    // The next case should meet what this one leaves in a library's caches.
    if (job.data.bytes <= 1 << 24) {
        if (Verdict again = run_job(target, checked, job).verdict; is_failure(again.status)) {
            verdict = std::move(again);
        }
    }
}

std::optional<Verdict> CaseRunner::release_worker(size_t target) {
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

void CaseRunner::retire_worker(size_t target) {
    if (const std::optional<Verdict> fault = release_worker(target)) {
        experience_[target].releases_cleanly = false;
        experience_[target].release_fault = fault->detail;
    }
}

void CaseRunner::forget_earlier_cases(size_t target) {
    if (slots_[target].past.has_run_a_case && !targets_[target].uses_opencl) {
        retire_worker(target);
    }
}

void CaseRunner::finish() {
    for (size_t target = 0; target < targets_.size(); ++target) {
        retire_worker(target);
        if (const std::string& fault = experience_[target].release_fault; !fault.empty()) {
            const std::string message = fmt::format("{} on {} failed after its cases: {}", targets_[target].name,
                                                    targets_[target].device_name, fault);
            if (!experience_[target].has_failed) {
                throw InputError(message);
            }
            fmt::print(stderr, "aclbench: {}\n", message);
        }
    }
}

}  // namespace aclbench

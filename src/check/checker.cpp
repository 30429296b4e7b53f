#include "check/checker.h"

#include <algorithm>

#include "base/text.h"
#include "check/diagnosis.h"
#include "check/dump.h"
#include "check/fault_map.h"
#include "check/hints.h"
#include "check/trials.h"
#include "op/launcher.h"
#include "op/schema.h"

namespace aclbench {
namespace {

/// A backend that claims to check descriptors must refuse an output of the wrong shape or type.
std::optional<std::string> find_accepted_breakage(WorkerContext& context, const Job& job, size_t tensor) {
    Problem broken = job.problem;
    broken.aliases.clear();
    const TensorDesc& right = job.problem.tensors[tensor];
    const auto accepts = [&](const Dims& shape, DType dtype) {
        broken.tensors[tensor] = TensorDesc::dense(right.name, right.role, dtype, shape, right.memory_order);
        broken.tensors[tensor].quant = right.quant;
        const CallMark call(context.activity, Activity::Call::validate);
        return context.backend.validate(broken, job.variant).ok();
    };
    for (int axis = 0; axis < right.rank(); ++axis) {
        Dims shape = right.shape;
        shape[axis] += shape[axis] > 1 && axis % 2 == (right.rank() - 1) % 2 ? -1 : 1;
        if (accepts(shape, right.dtype)) {
            return fmt::format("validate accepts a {} of shape {}, where the operator gives {}", right.name,
                               format_shape(shape), format_shape(right.shape));
        }
    }
    const DType other = right.item_bytes() == 4 ? DType::u16 : DType::u32;
    if (accepts(right.shape, other)) {
        return fmt::format("validate accepts a {} of type {}, where the operator gives {}", right.name,
                           dtype_name(other), dtype_name(right.dtype));
    }
    return std::nullopt;
}

void fail(Verdict& verdict, Reason reason, std::string detail, std::string tensor = {}) {
    verdict.status = CaseStatus::fail;
    verdict.reason = reason;
    verdict.detail = std::move(detail);
    verdict.tensor = std::move(tensor);
}

/// False if the kernel fails one of them. `note` is then added to the detail, unless it is empty.
bool passes_trials(WorkerContext& context, const Operator& op, const Job& job, KernelFixture& fixture,
                   const std::vector<Trial>& trials, Verdict& verdict, const std::string& note = {}) {
    RoundingTally rounding;
    std::optional<Observation> decoy_failure;
    for (size_t trial = 0; trial < trials.size(); ++trial) {
        Observation seen = fixture.run(trials[trial]);
        if (trials[trial].decoy && !seen.is_clean()) {
            // The next run has the same poison and real data, and so gives the fuller story, if it fails as well.
            decoy_failure = std::move(seen);
            continue;
        }
        if (decoy_failure && seen.is_clean()) {
            seen = std::move(*decoy_failure);
        }
        // Absolute errors on the other sets' huge or whole numbers would drown those on ordinary data.
        const bool ordinary = trials[trial].data_set == 0 || !seen.is_clean();
        verdict.accuracy = verdict.accuracy.value_or(Accuracy{});
        merge_accuracy(*verdict.accuracy, ordinary ? seen.accuracy() : Accuracy{0, 0, 0, seen.accuracy().bound_used});
        if (!seen.is_clean()) {
            if (!seen.has_right_values() &&
                (op.moves_data || spec_of(op, job.problem.output(seen.first_wrong_output())).holds_indices())) {
                verdict.accuracy
                    .reset();  // Bits or indices that differ have no size of error, and 0 would read as exact.
            }
            verdict.maps = draw_fault_maps(fixture.problem(), seen);
            dump_tensors(job, fixture, seen);
            Diagnosis diagnosis = diagnose({context, op, job, fixture, {trials.data(), trial + 1}, seen});
            diagnosis.clauses.insert(diagnosis.clauses.end(), note.empty() ? 0 : 1, note);
            std::ranges::move(hints_for(diagnosis.reason, fixture, seen), std::back_inserter(diagnosis.clauses));
            verdict.has_wrong_values = !seen.has_right_values();
            verdict.simulator_failure = diagnosis.simulator_failure;
            fail(verdict, diagnosis.reason, join(diagnosis.clauses, "; "), diagnosis.tensor);
            return false;
        }
        if (trial + 1 < trials.size() && trials[trial + 1].data_set == trials[trial].data_set) {
            continue;  // The same roundings again are no new evidence.
        }
        for (const Observation::Output& output : seen.outputs) {
            rounding.add(output.comparison.rounding);
        }
        if (const auto bias = rounding.bias(); bias && verdict.liberties.error_factor <= 1) {
            dump_tensors(job, fixture, seen);
            fail(verdict, Reason::mismatch, *bias, fixture.problem().output().name);
            return false;
        }
    }
    return true;
}

/// Why passing these trials proves nothing, if it does not.
std::optional<std::string> find_empty_pass(const KernelFixture& fixture, const Job& job,
                                           const std::vector<Trial>& trials) {
    const Allowance allowance = fixture.allowance();
    bool empty = false;
    for (size_t output = 0; output < job.problem.outputs().size() && !empty; ++output) {
        // The last set comes first, since streamed data has just been drawn for it.
        Strength best = Strength::zeros_are_right;
        for (auto trial = trials.rbegin(); trial != trials.rend() && best != Strength::real; ++trial) {
            best = std::max(best, job.data->strength(trial->data_set, output, allowance));
        }
        empty = best == Strength::empty;
    }
    if (!empty) {
        return std::nullopt;
    }
    const Liberties& liberties = allowance.liberties;
    const std::string bound = job.tolerance                      ? "the case's tolerance"
                              : liberties.error_factor > 1       ? "the declared error_factor"
                              : is_narrow(liberties.accumulator) ? "the declared accumulator"
                                                                 : "the error that rounding allows";
    return fmt::format("a pass would prove nothing: on this data, {} lets zeros or half of each result through", bound);
}

/// See `threads_for_audit`.
bool passes_thread_audit(WorkerContext& context, const Operator& op, Job job, Verdict& verdict) {
    job.problem.threads = threads_for_audit;
    std::optional<KernelFixture> fixture;
    try {
        {
            const CallMark call(context.activity, Activity::Call::validate);
            require(context.backend.validate(job.problem_at_configure(), job.variant));
        }
        fixture.emplace(context, job);
    } catch (const Refusal&) {
        return true;  // It takes only one thread, so its windows never run together.
    }
    return passes_trials(context, op, job, *fixture, plan_thread_audit(*fixture, context).trials, verdict,
                         fmt::format("for this audit it was configured for {} threads", threads_for_audit));
}

void run_checks(WorkerContext& context, const Operator& op, const Job& job, CheckResult& result) {
    Verdict& verdict = result.verdict;
    std::optional<std::string> empty_pass;
    {
        KernelFixture fixture(context, job);
        verdict.liberties = fixture.requirements().liberties;
        for (const TensorDesc& tensor : fixture.problem().tensors) {
            verdict.tensors.push_back({tensor.name, tensor.strides, tensor.offset, tensor.format_tag()});
        }
        if (Precision::of(verdict.liberties) != job.layout.precision) {
            verdict.status = CaseStatus::skipped;  // The supervisor makes the right data, and asks again.
            verdict.detail = "the precision that it declares changes from one configure to the next";
            return;
        }
        TrialPlan plan = plan_trials(fixture, job, context, op);
        verdict.omitted_checks = std::move(plan.omitted);
        const bool passed = passes_trials(context, op, job, fixture, plan.trials, verdict);
        result.times = fixture.times();
        std::ranges::copy(fixture.omitted_checks(), std::back_inserter(verdict.omitted_checks));
        if (!passed) {
            return;
        }
        empty_pass = find_empty_pass(fixture, job, plan.trials);
    }
    if (job.problem.threads == 1 && context.device.info().capabilities.splits_windows &&
        !passes_thread_audit(context, op, job, verdict)) {
        return;
    }
    for (size_t index = job.problem.input_count();
         context.backend.checks_descriptors() && index < job.problem.tensors.size(); ++index) {
        if (const auto accepted = find_accepted_breakage(context, job, index)) {
            return fail(verdict, Reason::accepts_invalid, *accepted, job.problem.tensors[index].name);
        }
    }
    if (empty_pass) {
        verdict.status = CaseStatus::skipped;
        verdict.detail = *empty_pass;
    }
}

std::string first_error_line(const std::string& log) {
    const size_t error = log.find("error");
    const size_t start = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
    return log.substr(start, std::min<size_t>(log.find('\n', start) - start, 300));
}

}  // namespace

CheckResult check_job(WorkerContext& context, const Operator& op, const Job& job) {
    CheckResult result;
    Verdict& verdict = result.verdict;
    const auto set_aside = [&](CaseStatus status, const std::string& why) {
        verdict.status = status;
        verdict.detail = why;
        verdict.accuracy.reset();
    };
    try {
        run_checks(context, op, job, result);
    } catch (const InputError&) {
        throw;
    } catch (const Refusal& refusal) {
        if (verdict.tensors.empty()) {
            set_aside(CaseStatus::unsupported, refusal.what());
        } else {
            fail(verdict, Reason::error, fmt::format("accepted, then refused to run: {}", refusal.what()));
        }
    } catch (const LateRefusal& refusal) {
        set_aside(CaseStatus::unsupported, refusal.what());
    } catch (const OutOfMemory& shortage) {
        set_aside(CaseStatus::skipped, shortage.what());
    } catch (const BuildError& error) {
        result.build_log = error.what();
        fail(verdict, Reason::error, "the program does not build: " + first_error_line(result.build_log));
    } catch (const std::exception& error) {
        fail(verdict, Reason::error,
             fmt::format("accepted, then failed to {}: {}", verdict.tensors.empty() ? "configure" : "run",
                         error.what()));
    }
    context.device.take_findings();  // Those of a diagnosis must not be charged to the next case.
    return result;
}

}  // namespace aclbench

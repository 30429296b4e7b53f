#include "check/checker.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "check/diagnosis.h"
#include "check/dump.h"
#include "check/fault_map.h"
#include "op/opencl_device.h"

namespace aclbench {
namespace {

using Edge = BufferRequest::Edge;

/// Each audited window costs a pass over the output, so a large one gets fewer unless the case names their number.
int64_t affordable_windows(const Rig& rig, const Job& job, const Bench& bench, int64_t wanted) {
    const TensorDesc& output = rig.problem().output();
    if (bench.backend.uses_opencl() || StagedTensor::is_sparse(output, bench.device.info())) {
        return 0;
    }
    const bool forced = job.schedule.windows > 0;
    const int64_t passes = std::max<int64_t>(3, (int64_t{1} << (forced ? 33 : 24)) / output.buffer_bytes());
    const int64_t windows = std::min({forced ? job.schedule.windows : wanted, passes, rig.requirements().grid.cells()});
    return windows > 1 ? windows : 0;
}

/// An algorithm such as Winograd mixes neighbours, whose error an output with only zero terms has no room for.
bool lacks_room_for_mixing(const DataSet& set, const Rig& rig) {
    return set.zero_rich && rig.requirements().liberties.error_factor > 1;
}

/// In an accumulator as narrow as the kernel has declared, a long sum of one sign stops growing, and no bound holds.
bool stagnates(const DataSet& set, const Rig& rig, const Operator& op) {
    const DType accumulator = rig.requirements().liberties.accumulator;
    const double steps_per_output = op.flops(rig.problem()) / static_cast<double>(rig.problem().output().count());
    return set.one_signed && is_float(accumulator) && precision_bits(accumulator) < 24 &&
           steps_per_output > std::ldexp(1.0, precision_bits(accumulator) - 2);
}

/// The runs that one configured kernel goes through. Each changes several things at once, so that few are needed; the
/// diagnosis separates them afterwards.
std::vector<Conditions> plan_trials(const Rig& rig, const Job& job, const Bench& bench, const Operator& op) {
    std::vector<Conditions> trials;
    const size_t sets = job.data.sets.size();
    const auto add = [&](size_t set, Poison poison, Edge edge, int64_t windows) {
        Conditions conditions = Conditions::poisoned(rig.problem(), poison);
        const DataSet& data = job.data.sets[set % sets];
        conditions.data_set = stagnates(data, rig, op) || lacks_room_for_mixing(data, rig) ? 0 : set % sets;
        conditions.edge = edge;
        conditions.audited_windows = windows > 0 ? affordable_windows(rig, job, bench, windows) : 0;
        trials.push_back(std::move(conditions));
    };
    const auto surround_output_with_ordinary_numbers = [&] {
        StagedTensor::Poisons& output = trials.back().poisons.back();
        output.padding = output.bands = Poison::ordinary;
    };

    // Where a run takes seconds, the decoy and the repeats go; the poisons and both edges stay.
    if (bench.device.info().simulated || job.data.bytes > (int64_t{1} << 27)) {
        add(0, Poison::nan, Edge::front, 0);
        add(1, Poison::high, Edge::back, job.schedule.windows);
        if (job.data.sets.front().slack >= 0) {
            add(2, Poison::low, Edge::back, 0);
            if (!job.problem.in_place) {
                surround_output_with_ordinary_numbers();
            }
        }
        return trials;
    }
    add(0, Poison::nan, Edge::front, 0);
    trials.back().decoy = true;
    add(0, Poison::nan, Edge::front, 0);
    trials.back().prepare = false;
    add(0, Poison::high, Edge::back, 66);
    trials.back().prepare = false;
    add(1, Poison::low, Edge::back, 0);
    for (size_t set = 2; set < std::max<size_t>(sets, 3); ++set) {
        add(set, set == 2 ? Poison::high : Poison::nan, Edge::back,
            set == 2 ? std::max<int64_t>(3, rig.planned_windows()) : 0);
        if (set == 2) {
            surround_output_with_ordinary_numbers();
        }
    }
    // Last, since a write that leaves a trace gets a fuller diagnosis from any run before.
    trials.back().read_only_inputs = !bench.backend.uses_opencl() && !rig.requirements().liberties.input_padding_write;
    return trials;
}

/// A backend that claims to check descriptors must refuse an output of the wrong shape or type.
std::optional<std::string> find_accepted_breakage(Bench& bench, const Job& job) {
    Problem broken = job.problem;
    broken.in_place = false;
    const TensorDesc& right = job.problem.output();
    const auto accepts = [&](const Dims& shape, DType dtype) {
        broken.tensors.back() = TensorDesc::dense(right.name, right.role, dtype, shape, right.memory_order);
        broken.tensors.back().quant = right.quant;
        const CallMark call(bench.activity, Activity::Call::validate);
        return bench.backend.validate(broken, job.variant).ok();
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

void run_trials(Bench& bench, const Operator& op, const Job& job, CheckResult& result) {
    Verdict& verdict = result.verdict;
    Rig rig(bench, job);
    verdict.liberties = rig.requirements().liberties;
    verdict.tensors.clear();
    for (const TensorDesc& tensor : rig.problem().tensors) {
        verdict.tensors.push_back({tensor.name, tensor.strides, tensor.offset});
    }

    const std::vector<Conditions> trials = plan_trials(rig, job, bench, op);
    Accuracy accuracy;
    RoundingTally rounding;
    std::optional<Observation> decoy_failure;
    for (size_t trial = 0; trial < trials.size(); ++trial) {
        Observation seen = rig.run(trials[trial]);
        result.times = rig.times();
        if (trials[trial].decoy && !is_clean(seen)) {
            // The next run has the same poison and real data, and so gives the fuller story, if it fails as well.
            decoy_failure = std::move(seen);
            continue;
        }
        if (decoy_failure && is_clean(seen)) {
            seen = std::move(*decoy_failure);
        }
        // Absolute errors on the other sets' huge or whole numbers would drown those on ordinary data.
        const bool ordinary = trials[trial].data_set == 0 || !is_clean(seen);
        merge_accuracy(accuracy,
                       ordinary ? seen.comparison.accuracy : Accuracy{0, 0, 0, seen.comparison.accuracy.bound_used});
        verdict.accuracy = accuracy;
        if (!is_clean(seen)) {
            if (job.data.sets.front().slack < 0 && !seen.comparison.wrong.empty()) {
                verdict.accuracy.reset();  // Bits that differ have no size of error, and 0 would read as exact.
            }
            verdict.maps = draw_fault_maps(rig.problem(), seen);
            dump_tensors(job, rig, seen);
            const Diagnosis diagnosis = diagnose({bench, op, job, rig, {trials.data(), trial + 1}, seen});
            return fail(verdict, diagnosis.reason, join(diagnosis.clauses, "; "), diagnosis.tensor);
        }
        if (trial + 1 < trials.size() && trials[trial + 1].data_set == trials[trial].data_set) {
            continue;  // The same roundings again are no new evidence.
        }
        rounding.add(seen.comparison.rounding);
        if (const auto bias = rounding.bias(); bias && verdict.liberties.error_factor <= 1) {
            dump_tensors(job, rig, seen);
            return fail(verdict, Reason::mismatch, *bias, rig.problem().output().name);
        }
    }
    if (bench.backend.checks_descriptors()) {
        if (const auto accepted = find_accepted_breakage(bench, job)) {
            fail(verdict, Reason::accepts_invalid, *accepted, job.problem.output().name);
        }
    }
}

std::string first_error_line(const std::string& log) {
    const size_t error = log.find("error");
    const size_t start = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
    return log.substr(start, std::min<size_t>(log.find('\n', start) - start, 300));
}

}  // namespace

bool is_clean(const Observation& seen) {
    const auto harmless = [](const Damage& damage) {
        return damage.padding.empty() && damage.modified.empty() && damage.before.count + damage.after.count == 0;
    };
    return seen.findings.empty() && !seen.overlap && !seen.shared_workspace_byte && seen.comparison.wrong.empty() &&
           std::all_of(seen.damage.begin(), seen.damage.end(), harmless);
}

CheckResult check_job(Bench& bench, const Operator& op, const Job& job) {
    CheckResult result;
    Verdict& verdict = result.verdict;
    const auto set_aside = [&](CaseStatus status, const std::string& why) {
        verdict.status = status;
        verdict.detail = why;
        verdict.accuracy.reset();
    };
    try {
        run_trials(bench, op, job, result);
    } catch (const InputError&) {
        throw;
    } catch (const Refusal& refusal) {
        if (verdict.tensors.empty()) {
            set_aside(CaseStatus::unsupported, refusal.what());
        } else {
            fail(verdict, Reason::error, fmt::format("accepted, then refused to run: {}", refusal.what()));
        }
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
    bench.device.take_findings();  // Those of a diagnosis must not be charged to the next case.
    return result;
}

}  // namespace aclbench

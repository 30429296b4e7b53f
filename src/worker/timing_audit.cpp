#include "worker/timing_audit.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <thread>

#include "base/arithmetic.h"
#include "base/text.h"
#include "check/checker.h"
#include "check/strided.h"
#include "measure/statistics.h"
#include "measure/threads.h"

namespace aclbench {
namespace {

constexpr int64_t watched_elements = 64;
constexpr int64_t most_calls_in_trial = 16;
/// A pause is nothing beside a call this long, and further calls would lengthen the run.
constexpr double slow_call_ns = 20e6;

double ns_since(int64_t start_ns) {
    return static_cast<double>(Activity::now_ns() - start_ns);
}

std::unique_ptr<GuardedMemory> gather_elements(StagedTensor& tensor) {
    std::unique_ptr<GuardedMemory> elements = scratch_memory(tensor.desc().count() * tensor.desc().item_bytes());
    gather(tensor.desc(), tensor.buffer().map(Buffer::Access::read), elements->data());
    tensor.buffer().unmap();
    return elements;
}

/// In each of several equal parts of the tensor where two copies differ, a position at which they differ much.
std::vector<int64_t> differing_positions(const TensorDesc& tensor, const std::byte* first, const std::byte* second) {
    const int64_t item = tensor.item_bytes();
    std::vector<int64_t> positions;
    for (int64_t part = 0; part < watched_elements; ++part) {
        const int64_t begin = tensor.count() * part / watched_elements * item;
        const int64_t end = tensor.count() * (part + 1) / watched_elements * item;
        if (std::memcmp(first + begin, second + begin, end - begin) == 0) {
            continue;
        }
        const int64_t start = (std::mismatch(first + begin, first + end, second + begin).first - first) / item;
        std::vector<double> gaps(std::min<int64_t>(end / item - start, 1024));
        std::vector<double> others(gaps.size());
        decode(tensor.dtype, first + start * item, std::ssize(gaps), gaps.data());
        decode(tensor.dtype, second + start * item, std::ssize(gaps), others.data());
        std::transform(gaps.begin(), gaps.end(), others.begin(), gaps.begin(),
                       [](double a, double b) { return std::fabs(a - b); });
        positions.push_back(start + (std::max_element(gaps.begin(), gaps.end()) - gaps.begin()));
    }
    return positions;
}

/// They include the last, which unfinished work most likely lacks.
ElementSample elements_to_watch(StagedTensor& output, Random& random) {
    std::vector<int64_t> positions = ElementSample::spread(output, watched_elements, random).positions();
    positions.back() = output.desc().count() - 1;
    return {output, positions};
}

void await_late_work() {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    await_idle_threads();
}

AuditFinding late_work(const TensorDesc& output) {
    return {Reason::race,
            output.name +
                " was still being written after the clock had stopped, by a thread or queue that the call does not "
                "wait for",
            {}};
}

}  // namespace

TimingAudit::TimingAudit(WorkerContext& context, Meter& meter, KernelFixture& fixture, const TimedCall& call,
                         Random& random)
    : context_(context),
      meter_(meter),
      fixture_(fixture),
      call_(call),
      random_(random),
      few_inputs_(context.device, meter, fixture, 16, most_calls_in_trial, random),
      many_inputs_(context.device, meter, fixture, 4096, 1, random),
      watched_(elements_to_watch(fixture.staged_output(), random)),
      poison_(context.device, meter, watched_, 1),
      affected_(fixture.staged_output(), {}) {
    Bytes poison(watched_.size() * fixture.problem().output().item_bytes());
    fixture.staged_output().pattern(Poison::nan).fill(poison.data(), std::ssize(poison));
    poison_.load(poison);
    few_inputs_.write(InputChanges::staged);  // A driver may compile the patches' kernel when it is first launched.
}

void TimingAudit::learn_answers() {
    StagedTensor& output = fixture_.staged_output();
    const auto on_staged = gather_elements(output);
    call_after([] {},
               [&] {
                   few_inputs_.write(InputChanges::altered);
                   context_.device.finish();
               });
    const auto on_altered = gather_elements(output);
    few_inputs_.write(InputChanges::staged);
    context_.device.finish();

    watched_answer_ = watched_.pick(on_staged->data());
    affected_ = {output, differing_positions(output.desc(), on_staged->data(), on_altered->data())};
    altered_answer_ = affected_.pick(on_altered->data());
    if (affected_.size() == 0) {
        // Either those elements do not count, or the kernel already gives an old answer.
        std::vector<Bytes> inputs;
        std::vector<const std::byte*> altered;
        altered.reserve(fixture_.problem().input_count());
        for (size_t index = 0; index < fixture_.problem().input_count(); ++index) {
            altered.push_back(inputs.emplace_back(few_inputs_.altered_elements(fixture_, index)).data());
        }
        CaseData& data = fixture_.data();
        OwnAnswers answers;
        std::vector<Bytes> outputs;
        std::vector<const std::byte*> starts;
        for (const Answer& answer : answers.compute(data.op(), fixture_.problem(),
                                                    data.layout().sets[fixture_.staged_set()], {}, altered, {})) {
            starts.push_back(outputs.emplace_back(stored_answer(answer)).data());
        }
        const Bytes& expected = outputs.front();
        const std::vector<int64_t> changed = data.compare(fixture_.staged_set(), starts, fixture_.allowance())[0].wrong;
        std::vector<int64_t> positions;
        for (int64_t index = 0; index < std::ssize(changed); index += ceil_div(std::ssize(changed), watched_elements)) {
            positions.push_back(changed[index]);
        }
        affected_ = {output, positions};
        altered_answer_ = affected_.pick(expected.data());
    }
    staged_answer_ = affected_.pick(on_staged->data());
}

bool TimingAudit::note_samples(const std::vector<double>& times, int64_t calls) {
    samples_.insert(samples_.end(), times.begin(), times.end());
    batch_ = calls;
    ++requests_;
    // A fault may last for some of the samples only. Ever rarer checks find that, and leave the median alone.
    return requests_ >= 8 && std::has_single_bit(static_cast<uint64_t>(requests_)) && typical_ns() < 1e6 &&
           fixture_.problem().output().buffer_bytes() <= (int64_t{1} << 22);
}

/// The first samples were the warm-up.
double TimingAudit::typical_ns() const {
    return estimate_median({samples_.begin() + std::ssize(samples_) / 3, samples_.end()}).median;
}

/// What a lone call may take beyond its share of a batch.
double TimingAudit::launch_ns() const {
    return meter_.queues_work() ? 100e3 : 1e3;
}

/// A batch like a sample's, of a length that a kernel cannot foresee.
Work TimingAudit::calls_as_sampled() {
    const double typical = typical_ns();
    const int64_t calls = typical > slow_call_ns ? 0 : batch_ + (typical < 1e6 ? random_.between(0, 2) : 0);
    return [this, calls] {
        // The size of the batch was chosen for calls that may have done no work.
        const int64_t start = Activity::now_ns();
        for (int64_t made = 0; made < calls && ns_since(start) < slow_call_ns; ++made) {
            if (call_.restore) {
                call_.restore();
                context_.device.finish();
            }
            call_.launch();
        }
    };
}

/// Returns at the moment at which a sample's clock would stop.
void TimingAudit::call_after(const Work& lead, const Work& change) {
    const CallMark mark(context_.activity, Activity::Call::run, 2);
    lead();
    if (call_.restore) {
        call_.restore();
    }
    change();
    if (call_.restore || waits_for_patches_) {
        context_.device.finish();
    }
    call_.launch();
    context_.device.finish();
    fixture_.copy_results();
}

/// `at_stop` is what the watched elements held when the call had just ended.
std::optional<AuditFinding> TimingAudit::inspect_output(const Bytes& at_stop) {
    const TensorDesc& output = fixture_.problem().output();
    Observation seen = fixture_.inspect();
    bool still_written = watched_.pick(seen.outputs[0].elements->data()) != at_stop;
    if (seen.is_clean() && !still_written) {
        return std::nullopt;
    }
    if (!still_written && !seen.has_right_values()) {
        await_late_work();
        still_written = std::memcmp(gather_elements(fixture_.staged_output())->data(), seen.outputs[0].elements->data(),
                                    output.count() * output.item_bytes()) != 0;
    }
    AuditFinding finding{Reason::stale_state, {}, {}};
    if (still_written) {
        finding = late_work(output);
    } else if (affected_.size() > 0 && affected_.pick(seen.outputs[0].elements->data()) == altered_answer_) {
        finding.clause = "the call left the old answer, which belongs to the input values of an earlier call";
    }
    if (!seen.is_clean()) {
        finding.seen = std::move(seen);
    }
    return finding;
}

std::optional<AuditFinding> TimingAudit::check_whole_output() {
    // A call that was interrupted gave other threads time to finish its work, so it proves nothing about the samples.
    const double as_quick_ns = 2 * typical_ns() + launch_ns();
    const int quick_calls_wanted = typical_ns() < 1e6 ? 3 : 1;
    const int64_t start = Activity::now_ns();
    for (int made = 0, quick = 0; made == 0 || (quick < quick_calls_wanted && made < 16 && ns_since(start) < 200e6);
         ++made) {
        fixture_.restage_outputs();
        int64_t called = 0;
        call_after([&] { meter_.make_ready(call_); }, [&] { called = Activity::now_ns(); });
        quick += ns_since(called) < as_quick_ns ? 1 : 0;
        if (std::optional<AuditFinding> finding = inspect_output(watched_.read())) {
            return finding;
        }
    }
    return std::nullopt;
}

std::optional<AuditFinding> TimingAudit::check_poisoned_elements(const Work& lead) {
    call_after(lead, [&] {
        if (!call_.restore) {  // In place, the input that was put back serves as the poison.
            poison_.write(0);
        }
    });
    const Bytes at_stop = watched_.read();
    std::optional<AuditFinding> finding = at_stop == watched_answer_ ? std::nullopt : inspect_output(at_stop);
    if (finding && finding->clause.empty()) {
        finding->clause = "this call came directly after others, and had to write its output again";
    }
    return finding;
}

/// `now` is what the affected elements hold after a call on the altered inputs.
std::optional<std::string> TimingAudit::find_old_answer(const Bytes& now) const {
    const TensorDesc& output = fixture_.problem().output();
    const int64_t item = output.item_bytes();
    for (int64_t index = 0; index < affected_.size(); ++index) {
        const auto holds = [&](const Bytes& answer) {
            return std::memcmp(&now[index * item], &answer[index * item], item) == 0;
        };
        const auto value_in = [&](const Bytes& answer) {
            double value = 0;
            decode(output.dtype, &answer[index * item], 1, &value);
            return value;
        };
        if (holds(altered_answer_)) {
            continue;
        }
        // A kernel may round differently from call to call, so the two results must be too far apart to both be right.
        const int64_t position = affected_.positions()[index];
        const double allowed = fixture_.data().allowed_error(fixture_.staged_set(), 0, position, fixture_.allowance());
        const double before = value_in(staged_answer_);
        const bool is_old = holds(staged_answer_) || std::fabs(value_in(now) - before) <= 2 * allowed;
        const double widest_gap = (is_float(output.dtype) ? 4 : 2) * allowed;
        if (is_old && !(std::fabs(value_in(altered_answer_) - value_in(now)) <= widest_gap)) {
            return fmt::format(
                "a call after {} had changed left the old answer in {}: [{}] is still {:.9g}, and should be about "
                "{:.9g}",
                few_inputs_.describe(), output.name, join(coordinates_of(position, output.shape), ","), value_in(now),
                value_in(altered_answer_));
        }
    }
    return std::nullopt;
}

std::optional<AuditFinding> TimingAudit::check_altered_inputs(const Work& lead) {
    call_after(lead, [&] { few_inputs_.write(InputChanges::altered); });
    const Bytes at_stop = affected_.read();
    std::optional<AuditFinding> finding;
    if (const std::optional<std::string> clause = find_old_answer(at_stop)) {
        await_late_work();
        finding = affected_.read() != at_stop ? late_work(fixture_.problem().output())
                                              : AuditFinding{Reason::stale_state, *clause, {}};
    }
    few_inputs_.write(InputChanges::staged);
    context_.device.finish();
    return finding;
}

/// A kernel may run on a queue of its own and join it properly, yet start before the harness's queue has written the
/// patch. Such a kernel fails the check even in a lone call, if the patch is held up behind other work.
bool TimingAudit::ignores_queue_order(Check check) {
    if (!meter_.queues_work() || waits_for_patches_ || call_.restore) {
        return false;
    }
    Work step;
    double step_ns = INFINITY;
    {
        const CallMark own_work(context_.activity, Activity::Call::set_up);
        step = meter_.workloads().arithmetic(DType::f32, 1, 1).front().work;
        for (int taken = 0; taken < 8; ++taken) {
            step_ns = std::min(step_ns, context_.device.time(step));
        }
    }
    const double steps = (4 * typical_ns() + 5e6) / std::max(step_ns, 20e3);
    for (int attempt = 0; attempt < 8; ++attempt) {
        call_after([] {}, [] {});
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        if ((this->*check)([&] {
                for (int64_t made = 0; static_cast<double>(made) < steps; ++made) {
                    step();
                }
            })) {
            return true;
        }
    }
    return false;
}

std::optional<AuditFinding> TimingAudit::check_without_pause(Check check) {
    std::optional<AuditFinding> finding = (this->*check)(calls_as_sampled());
    if (finding && ignores_queue_order(check)) {
        waits_for_patches_ = true;
        return (this->*check)(calls_as_sampled());
    }
    return finding;
}

/// The inputs and the output are changed in separate calls, since a kernel might watch either one.
std::optional<AuditFinding> TimingAudit::check_between_samples() {
    std::optional<AuditFinding> finding = check_without_pause(&TimingAudit::check_altered_inputs);
    if (finding || typical_ns() > slow_call_ns) {
        return finding;
    }
    return check_without_pause(&TimingAudit::check_poisoned_elements);
}

/// A call before which the inputs are rewritten, untimed.
TimedCall TimingAudit::call_on(const InputChanges& changes, int64_t version) const {
    TimedCall changed = call_;
    changed.restore = [this, &changes, version] {
        if (call_.restore) {
            call_.restore();
        }
        changes.write(version);
    };
    return changed;
}

double TimingAudit::time_each(const TimedCall& call, int64_t calls) {
    const CallMark mark(context_.activity, Activity::Call::run, calls);
    return meter_.time_calls(call, calls) / static_cast<double>(calls);
}

/// Calls the kernel on the control's values, so that one which remembers answers has that one. It goes on for up to
/// `patience_ns`, and returns whether the calls became about as quick as the samples were.
bool TimingAudit::lead_in(const InputChanges& changes, int64_t calls, double patience_ns) {
    TimedCall control = call_on(changes, InputChanges::control);
    control.cache = CacheState::warm;
    const double sampled_pace_ns = 4 * typical_ns() + launch_ns();
    const int64_t start = Activity::now_ns();
    while (time_each(control, calls) > sampled_pace_ns) {
        if (ns_since(start) > patience_ns) {
            return false;
        }
    }
    return true;
}

/// Each call of a batch gets another version of the inputs.
double TimingAudit::time_trial(const InputChanges& changes, int64_t calls) {
    if (calls == 1) {
        return time_each(call_on(changes, InputChanges::trial), 1);
    }
    TimedCall batch = call_;
    batch.launch = [&, version = int64_t{InputChanges::trial}]() mutable {
        changes.write(version++);
        call_.launch();
    };
    return time_each(batch, calls);
}

/// A kernel that keys its old answers on all of the inputs is never wrong, so only times can show it.
std::optional<AuditFinding> TimingAudit::compare_new_with_old_values(InputChanges& changes, int64_t calls) {
    const double typical = typical_ns();
    const auto is_slower = [&](double time, double than) { return time > 1.25 * than + changes.misprediction_ns(); };
    // Noise only adds time, so one trial on new values that keeps up with the samples clears the kernel.
    changes.draw_trial(true, random_);
    if (typical < slow_call_ns) {
        lead_in(changes, calls, 0);
    }
    double quickest = time_trial(changes, calls);
    // A kernel may stop remembering for a while after it has met new values.
    bool is_patient = quickest > 8 * typical + launch_ns();

    // Noise strikes either trial of a pair alike. Even if it decided every pair, the score would reach its upper end
    // once in 100,000 times.
    constexpr int cleared = -6;
    constexpr int convicted = 24;
    std::vector<double> on_new;
    std::vector<double> on_old;
    for (int score = 0; score < convicted; score += is_slower(on_new.back(), on_old.back()) ? 1 : -2) {
        if (score <= cleared || !is_slower(quickest, typical)) {
            return std::nullopt;
        }
        const bool new_first = random_.chance(0.5);
        for (const bool is_new : {new_first, !new_first}) {
            changes.draw_trial(is_new, random_);
            is_patient &= lead_in(changes, calls, is_patient ? 200e6 : 0);
            (is_new ? on_new : on_old).push_back(time_trial(changes, calls));
        }
        quickest = std::min(quickest, on_new.back());
    }
    return AuditFinding{
        Reason::stale_state,
        fmt::format("it reuses earlier work: a call takes {} when {} have new values, and {} when they are rewritten "
                    "with the same values, as the medians of {} trials each",
                    format_duration(estimate_median(on_new).median), changes.describe(),
                    format_duration(estimate_median(on_old).median), on_new.size()),
        {}};
}

std::optional<AuditFinding> TimingAudit::check_changed_values() {
    std::optional<AuditFinding> finding;
    // A kernel may skip its work in only some of its calls.
    const int64_t start = Activity::now_ns();
    for (int made = 0; !finding && made < 16 && (made == 0 || ns_since(start) < 5e6); ++made) {
        finding = check_between_samples();
    }
    if (!finding && call_.cache == CacheState::cold) {
        waits_for_patches_ = true;
        finding = check_altered_inputs([&] { meter_.make_ready(call_); });
    }
    if (!finding) {
        finding = compare_new_with_old_values(few_inputs_, std::min(batch_, most_calls_in_trial));
    }
    if (!finding) {
        few_inputs_.write(InputChanges::staged);
        finding = compare_new_with_old_values(many_inputs_, 1);
    }
    return finding;
}

}  // namespace aclbench

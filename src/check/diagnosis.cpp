#include "check/diagnosis.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "check/checker.h"
#include "check/error_location.h"

namespace aclbench {
namespace {

Reason reason_for(DeviceFinding::Kind kind) {
    switch (kind) {
        case DeviceFinding::Kind::out_of_bounds:
            return Reason::out_of_bounds;
        case DeviceFinding::Kind::race:
            return Reason::race;
        case DeviceFinding::Kind::uninitialised:
            return Reason::stale_state;
        default:
            return Reason::error;
    }
}

std::optional<Diagnosis> diagnose_damage(const Problem& problem, const Observation& seen) {
    if (!seen.findings.empty()) {
        // A stray access or a race also leaves values uninitialised, so the kinds are ranked.
        const auto worst = std::min_element(seen.findings.begin(), seen.findings.end(),
                                            [](const auto& a, const auto& b) { return a.kind < b.kind; });
        return Diagnosis{reason_for(worst->kind),
                         {},
                         {worst->message},
                         worst->kind == DeviceFinding::Kind::simulator_failure ? worst->message : ""};
    }
    if (seen.outputs[seen.first_wrong_output()].wrote_former_buffer) {
        const std::string& output = problem.output(seen.first_wrong_output()).name;
        return Diagnosis{Reason::stale_state,
                         output,
                         {fmt::format("after {} had moved, the kernel wrote to its former buffer", output)}};
    }
    for (size_t index = 0; index < problem.tensors.size(); ++index) {
        const TensorDesc& tensor = problem.tensors[index];
        if (!seen.damage[index].padding.empty()) {
            return Diagnosis{
                Reason::padding_write, tensor.name, {describe_padding_writes(tensor, seen.damage[index].padding)}};
        }
        if (const std::vector<int64_t>& lanes = seen.damage[index].nonzero_tail; !lanes.empty()) {
            return Diagnosis{Reason::padding_write,
                             tensor.name,
                             {fmt::format("{} of {} {} not zero, as zero_tail_lanes demands, the first {}",
                                          plural(std::ssize(lanes), "tail lane"), tensor.name,
                                          lanes.size() == 1 ? "is" : "are", describe_index(tensor, lanes.front()))}};
        }
    }
    for (size_t index = 0; index < seen.damage.size(); ++index) {
        const Damage& damage = seen.damage[index];
        const std::string name = index < problem.tensors.size() ? problem.tensors[index].name : "workspace";
        const bool after = damage.after.count > 0;
        if (const Damage::Band& band = after ? damage.after : damage.before; band.count > 0) {
            return Diagnosis{
                Reason::out_of_bounds,
                name,
                {fmt::format("{} written {} of {}'s buffer, the nearest {} outside it", plural(band.count, "element"),
                             after ? "past the end" : "before the start", name, band.nearest)}};
        }
        if (!damage.modified.empty()) {
            return Diagnosis{
                Reason::input_modified,
                name,
                {fmt::format("{} of the input {} changed, the first at [{}]",
                             plural(std::ssize(damage.modified), "element"), name,
                             join(coordinates_of(damage.modified.front(), problem.tensors[index].item_shape()), ","))}};
        }
    }
    if (seen.overlap) {
        const std::string& output = problem.output(seen.overlap->output).name;
        return Diagnosis{Reason::race,
                         output,
                         {fmt::format("windows {} and {} of {} both write {} {}", seen.overlap->first_window,
                                      seen.overlap->second_window, seen.windows, output,
                                      describe_index(problem.output(seen.overlap->output), seen.overlap->index))}};
    }
    if (seen.shared_workspace_byte) {
        return Diagnosis{Reason::race,
                         "workspace",
                         {fmt::format("windows of different threads overwrite each other's workspace, from byte {}",
                                      *seen.shared_workspace_byte)}};
    }
    return std::nullopt;
}

class Experiments {
public:
    explicit Experiments(const Incident& incident)
        : incident_(incident),
          problem_(incident.fixture.problem()),
          wrong_(incident.seen.first_wrong_output()),
          output_(problem_.output(wrong_)),
          failing_(incident.history.back()) {
        failing_.prepare = true;
    }

    Diagnosis find_cause() {
        if (is_right_in_turn()) {
            return {Reason::race,
                    output_.name,
                    {"it is right when its windows run one at a time, and wrong when they run together"}};
        }
        control_ = run_fresh(failing_);
        for (int repeat = 0; repeat < 2; ++repeat) {
            if (differs(run_fresh(failing_))) {
                return varying();
            }
        }
        if (control_.has_right_values()) {
            return history_repeats()
                       ? stale("it is right on a freshly configured kernel, so something is kept from an earlier call")
                       : varying();
        }
        if (auto diagnosis = vary_poisons()) {
            return *diagnosis;
        }
        return vary_what_changed_since_passing();
    }

private:
    Observation run_fresh(const Trial& trial) const {
        return KernelFixture(incident_.context, incident_.job).run(trial);
    }

    bool same_output(const Observation& a, const Observation& b) const {
        return std::memcmp(a.outputs[wrong_].elements->data(), b.outputs[wrong_].elements->data(),
                           output_.dense_bytes()) == 0;
    }

    bool differs(const Observation& other) const { return !same_output(control_, other); }

    template <class Change>
    Observation run_changed(Change change) const {
        Trial trial = failing_;
        change(trial);
        return run_fresh(trial);
    }

    Diagnosis varying() const { return {Reason::race, output_.name, {"identical runs give different results"}}; }
    Diagnosis stale(std::string clause) const { return {Reason::stale_state, output_.name, {std::move(clause)}}; }

    /// Asked first, since a race would mislead every other experiment.
    bool is_right_in_turn() const {
        const int64_t windows = incident_.fixture.planned_windows();
        if (windows == 1 || problem_.threads == 1 || failing_.audited_windows > 0 ||
            output_.buffer_bytes() > (int64_t{1} << 30) / windows) {
            return false;
        }
        KernelFixture fixture(incident_.context, incident_.job);
        Observation last;
        for (Trial trial : incident_.history) {
            trial.audited_windows = trial.audited_windows > 0 ? trial.audited_windows : windows;
            last = fixture.run(trial);
        }
        return last.has_right_values();
    }

    /// A race fails now and then; state that is carried over fails each time at the same point.
    bool history_repeats() const {
        for (int repeat = 0; repeat < 3; ++repeat) {
            KernelFixture fixture(incident_.context, incident_.job);
            Observation last;
            for (const Trial& trial : incident_.history) {
                last = fixture.run(trial);
            }
            if (last.has_right_values()) {
                return false;
            }
        }
        return true;
    }

    std::optional<Diagnosis> vary_poisons() const {
        if (!differs(run_changed([&](Trial& changed) {
                changed.poisons = Trial::poisoned(problem_, Poison::zero).poisons;
                changed.workspace = Poison::zero;
            }))) {
            return std::nullopt;
        }
        const Observation zeroed = run_changed(
            [&](Trial& changed) { changed.poisons[problem_.input_count() + wrong_].elements = Poison::zero; });
        if (differs(zeroed)) {
            return diagnose_old_output(zeroed);
        }
        // With several poisons reaching one output, removing one may change nothing; so each is tried alone among
        // zeros.
        Trial benign = failing_;
        benign.poisons = Trial::poisoned(problem_, Poison::zero).poisons;
        benign.workspace = Poison::zero;
        const Observation baseline = run_fresh(benign);
        const auto matters = [&](auto restore) {
            Trial changed = benign;
            restore(changed);
            return !same_output(baseline, run_fresh(changed));
        };
        for (size_t index = 0; index < problem_.tensors.size(); ++index) {
            if (matters([&](Trial& changed) { changed.poisons[index].padding = failing_.poisons[index].padding; })) {
                const std::string& name = problem_.tensors[index].name;
                return Diagnosis{
                    Reason::padding_read, name, {fmt::format("the result depends on what {}'s padding holds", name)}};
            }
        }
        for (size_t index = 0; index < problem_.tensors.size(); ++index) {
            if (matters([&](Trial& changed) { changed.poisons[index].bands = failing_.poisons[index].bands; })) {
                const std::string& name = problem_.tensors[index].name;
                return Diagnosis{Reason::out_of_bounds,
                                 name,
                                 {fmt::format("the result depends on memory outside {}'s buffer", name)}};
            }
        }
        if (matters([&](Trial& changed) { changed.workspace = failing_.workspace; })) {
            return Diagnosis{Reason::stale_state,
                             "workspace",
                             {"the result depends on workspace memory that the kernel never wrote"}};
        }
        return std::nullopt;
    }

    Diagnosis diagnose_old_output(const Observation& zeroed) const {
        const int64_t item = output_.item_bytes();
        const PoisonPattern first_prefill =
            incident_.fixture.staged_output(wrong_).pattern(failing_.poisons[problem_.input_count() + wrong_].elements);
        const PoisonPattern second_prefill = incident_.fixture.staged_output(wrong_).pattern(Poison::zero);
        int64_t unwritten = 0;
        for (int64_t position = 0; position < output_.count(); ++position) {
            const std::byte* first = control_.outputs[wrong_].elements->data() + position * item;
            const std::byte* second = zeroed.outputs[wrong_].elements->data() + position * item;
            if (first_prefill.covers(first, item) && second_prefill.covers(second, item)) {
                ++unwritten;
            } else if (std::memcmp(first, second, item) != 0) {
                return stale(fmt::format("the result depends on what {} held before the run", output_.name));
            }
        }
        Diagnosis diagnosis{Reason::unwritten,
                            output_.name,
                            {fmt::format("{} of {} never written", plural(unwritten, "element"), output_.name)}};
        note_windows(diagnosis);
        return diagnosis;
    }

    bool note_windows(Diagnosis& diagnosis) const {
        const int64_t windows = failing_.audited_windows > 0 ? control_.windows : incident_.fixture.planned_windows();
        if (windows == 1) {
            return false;
        }
        Job unsplit = incident_.job;
        unsplit.schedule.windows = 1;
        Trial trial = failing_;
        trial.audited_windows = 0;
        if (!KernelFixture(incident_.context, unsplit).run(trial).has_right_values()) {
            return false;
        }
        diagnosis.clauses.push_back(fmt::format("it is right as one window, and wrong as {}", windows));
        return true;
    }

    Diagnosis vary_what_changed_since_passing() const {
        Diagnosis diagnosis{Reason::mismatch, output_.name, {}};
        if (note_windows(diagnosis)) {
            return diagnosis;
        }
        if (failing_.edge == BufferRequest::Edge::back &&
            run_changed([](Trial& changed) { changed.edge = BufferRequest::Edge::front; }).has_right_values()) {
            diagnosis.clauses.emplace_back("it is right when each buffer starts on a page, so an alignment is assumed");
            return diagnosis;
        }
        const auto earlier = incident_.history.first(incident_.history.size() - 1);
        if (std::any_of(earlier.begin(), earlier.end(),
                        [&](const Trial& passed) { return !passed.decoy && passed.data_set == failing_.data_set; })) {
            return stale("the same data gave the right result in an earlier call, so something outlives that call");
        }
        return diagnosis;
    }

    const Incident& incident_;
    const Problem& problem_;
    /// The output whose values are wrong.
    size_t wrong_;
    const TensorDesc& output_;
    Trial failing_;
    Observation control_;
};

}  // namespace

Diagnosis diagnose(const Incident& incident) {
    const Observation& seen = incident.seen;
    const Problem& problem = incident.fixture.problem();
    const std::vector<std::string> values = seen.has_right_values() ? std::vector<std::string>{"all values are right"}
                                                                    : describe_wrong_values(incident.fixture, seen);
    std::optional<Diagnosis> diagnosis = diagnose_damage(problem, seen);
    if (!diagnosis) {
        diagnosis = Experiments(incident).find_cause();
    }
    // A plain mismatch leads with the values; any other reason with its cause.
    const auto place = diagnosis->reason == Reason::mismatch ? diagnosis->clauses.begin() : diagnosis->clauses.end();
    diagnosis->clauses.insert(place, values.begin(), values.end());
    return *diagnosis;
}

}  // namespace aclbench

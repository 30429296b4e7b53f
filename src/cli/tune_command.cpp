#include <algorithm>

#include "base/text.h"
#include "cli/selection_options.h"
#include "cli/timing_options.h"
#include "device/host/processors.h"
#include "measure/machine.h"
#include "ops/catalogue.h"
#include "session/progress.h"
#include "tune/tuning_report.h"
#include "tune/variants.h"
#include "worker/interruption.h"

namespace aclbench {
namespace {

struct TuneOptions {
    SelectionOptions selection;
    CheckOptions check;
    TimingOptions timing{.max_seconds = 0.1};
    double budget_seconds = 60;
    std::string out = "tuning.yaml";
};

/// Replaces what was known of the implementations that were searched.
void note_winners(const Case& tuned, const std::vector<Search>& searches, const Target& target, TunedCase& known) {
    for (const Search& search : searches) {
        const std::string impl = impl_meant(target, tuned, search.best());
        const auto earlier = known.find(impl);
        // Only a search of all implementations can say which is preferred.
        const bool preferred = searches.size() > 1
                                   ? search.lead_over_choice > 0
                                   : earlier != known.end() && earlier->second.preferred && search.winner;
        if (search.winner || preferred) {
            known[impl] = {search.best().variant.tuning, preferred, search.winner ? search.speedup : 0,
                           tuned.mapping.to_yaml()};
        } else if (search.untuned.verdict.status != CaseStatus::skipped) {
            known.erase(impl);
        }
    }
}

class TuningRun {
public:
    TuningRun(const TuneOptions& options, const std::vector<Target>& targets, const CheckSettings& settings)
        : options_(options),
          targets_(targets),
          settings_(settings),
          timing_(options.timing.settings()),
          path_(tuning_file_path(options.out)),
          recorder_(options.check.make_recorder(targets, settings.seed, options.timing.rerun_options())),
          runner_(targets, settings) {
        // Also shows at once that the file can be read and written.
        update_tuning(path_, [&](const Tuning& tuning) { known_ = tuning; });
    }

    void tune(CaseStream& cases) {
        for (total_ = cases.size(); progress_.elapsed_seconds() < options_.budget_seconds || done_ == 0; ++done_) {
            const std::optional<Case> next = cases.next();
            if (!next) {
                break;
            }
            if (next->timed && next->expected_status == ExpectedStatus::runs) {
                tune_case(*next);
            }
        }
    }

    int finish() {
        progress_.clear();
        Document document = report_.document();
        if (done_ < total_) {
            document.emplace_back(Phrase{fmt::format("{} not reached{}.", plural(total_ - done_, "case"),
                                                     stop_signal() != 0 ? "" : ": give a longer --budget"),
                                         Tone::warning});
        }
        // What was found for one implementation applies only where that one runs.
        const std::string named_impl =
            settings_.impl.empty() || settings_.impl == "all" ? "" : " --impl " + shell_quote(settings_.impl);
        document.emplace_back(
            Phrase{fmt::format("Improved {} of {}, and rejected {}.{}", report_.improved(),
                               plural(report_.searched(), "kernel"), plural(report_.rejected(), "candidate"),
                               report_.improved() > 0 ? " Apply with --tuning " + shell_quote(path_) + named_impl : ""),
                   Tone::strong});
        if (report_.searched() == 0) {
            document.back() = Phrase{
                "Nothing was searched. The built-in OpenCL kernels have parameters, as do manifests with `tune` and "
                "plugins with `tunables`.",
                Tone::warning};
        }
        print_document(document);
        if (report_.failed_defaults() > 0) {
            return exit_failed;
        }
        return report_.searched() > 0 ? exit_ok : exit_no_verdict;
    }

private:
    double show_progress() {
        const double now = progress_.elapsed_seconds();
        if (progress_.due()) {
            progress_.show(
                std::max(now / options_.budget_seconds, static_cast<double>(done_) / static_cast<double>(total_)),
                fmt::format("{}/{} cases, {} improved, {} rejected", done_, total_, report_.improved(),
                            report_.rejected()));
        }
        return now;
    }

    bool has_parameters(const Case& tuned, size_t target) {
        const std::string impl =
            impl_meant(targets_[target], tuned, runner_.offer(target, tuned, settings_.impl).front());
        return settings_.impl == "all" ||
               (tuned.validity.ok() && !impl.empty() && !tunables_of(runner_, target, tuned, impl).empty());
    }

    /// Each case gets an equal share of the time that is left, and divides it among the targets that can use it.
    void tune_case(const Case& tuned) {
        const double start = show_progress();
        const double end = start + (options_.budget_seconds - start) / static_cast<double>(total_ - done_);
        std::vector<bool> tunable;
        tunable.reserve(targets_.size());
        for (size_t target = 0; target < targets_.size(); ++target) {
            tunable.push_back(has_parameters(tuned, target));
        }
        for (size_t target = 0; target < targets_.size(); ++target) {
            const auto sharing =
                std::max<int64_t>(1, std::count(tunable.begin() + static_cast<int64_t>(target), tunable.end(), true));
            const double now = show_progress();
            const TuningKey key = TuningKey::of(targets_[target], tuned, settings_.threads);
            CaseTuner tuner(runner_, tuned, target, settings_, timing_, [this] { return show_progress(); });
            const std::vector<Search> searches =
                tuner.tune(known_[key], now + (end - now) / static_cast<double>(sharing));
            for (const Search& search : searches) {
                report_.add(tuned, search);
            }
            const bool had_entries = !known_[key].empty();
            note_winners(tuned, searches, targets_[target], known_[key]);
            if (had_entries || !known_[key].empty()) {
                update_tuning(path_, [&](Tuning& tuning) { tuning[key] = known_[key]; });
            }
            settle_worker(runner_, tuned, target);
        }
    }

    const TuneOptions& options_;
    const std::vector<Target>& targets_;
    const CheckSettings& settings_;
    TimingSettings timing_;
    std::string path_;
    Tuning known_;
    Recorder recorder_;
    TuningReport report_{recorder_};
    CaseRunner runner_;
    Progress progress_{"tune"};
    int64_t done_ = 0;
    int64_t total_ = 0;
};

int tune_sweeps(const TuneOptions& options) {
    const SweepSelection selection = options.selection.selection();
    options.check.limit_references();
    CaseStream cases(selection, built_in_catalogue());
    keep_to_one_kind_of_core();
    std::vector<Target> targets = options.check.find_targets();
    CheckSettings settings = options.check.settings(selection.seed, "");
    settings.will_time = true;
    RunRecord run = options.check.describe_run(targets, settings);
    run.machine = describe_machine();
    options.timing.describe(targets, run);
    std::for_each(run.warnings.begin(), run.warnings.end(), warn_once);
    std::erase_if(targets, [](const Target& target) { return target.device.simulated; });
    if (targets.empty()) {
        return exit_no_verdict;
    }

    TuningRun tuning(options, targets, settings);
    stop_gently_on_signals();
    try {
        tuning.tune(cases);
    } catch (const Interrupted&) {
        tuning.finish();
        return 128 + stop_signal();
    }
    return tuning.finish();
}

}  // namespace

void add_tune_command(CLI::App& program) {
    static TuneOptions options;
    Command command(program, "tune", "Find a kernel's fastest parameters among those that pass",
                    {"aclbench tune configs/matmul.yaml --backend opencl:gpu --budget 5m",
                     "aclbench tune layers.yaml --backend my-kernel.yaml --out my-tuning.yaml",
                     "aclbench run layers.yaml --backend my-kernel.yaml --tuning my-tuning.yaml"});
    options.selection.declare(command);
    options.check.declare_targets(command);
    command.heading("The search");
    command.seconds("--budget", options.budget_seconds, "The time for the whole search (default: 60s)");
    command.text("--out,--tuning", "FILE", options.out, "The tuning file to create or add to (default: tuning.yaml)");
    options.timing.declare_sampling(command);
    command.on_run([] { return tune_sweeps(options); });
}

}  // namespace aclbench

#include "base/text.h"
#include "cli/check_options.h"
#include "cli/recorded_run.h"
#include "cli/selection_options.h"
#include "cli/timing_options.h"
#include "device/host/processors.h"
#include "measure/machine.h"
#include "ops/catalogue.h"
#include "worker/interruption.h"

namespace aclbench {
namespace {

struct RunOptions {
    SelectionOptions selection;
    CheckOptions check;
    TimingOptions timing;
    std::string tuning;
    bool strict = false;
    bool resume = false;
    bool no_time = false;
};

int run_sweeps(const RunOptions& options) {
    if (options.resume && options.check.out.empty()) {
        throw InputError("--resume needs --out with the folder of the run to complete");
    }
    const bool will_time = !options.no_time && !options.check.oclgrind && !options.check.sanitize;
    options.timing.require_sense(will_time);
    options.check.limit_references();
    const SweepSelection selection = options.selection.selection();
    CaseStream cases(selection, built_in_catalogue());
    const auto tuning = options.tuning.empty() ? nullptr : std::make_unique<AppliedTuning>(options.tuning);
    if (will_time) {
        keep_to_one_kind_of_core();
    }
    std::vector<Target> targets = options.check.find_targets();
    const std::optional<Baseline> baseline =
        targets.empty() ? std::nullopt : options.timing.find_baseline(options.check, targets);
    if (!baseline) {
        return exit_no_verdict;
    }
    Recorder recorder = options.check.make_recorder(targets, selection.seed, options.timing.rerun_options());
    const std::string folder = options.check.choose_folder();
    CheckSettings settings = options.check.settings(selection.seed, folder);
    settings.will_time = will_time;

    RunRecord header = options.check.describe_run(targets, settings);
    header.sweep_hash = fmt::format("{:016x}", cases.hash());
    header.shard_index = cases.shard_index();
    header.shard_count = cases.shard_count();
    header.settings.set("timed", settings.will_time).set("strict", options.strict);
    header.machine = describe_machine();
    if (will_time) {
        options.timing.describe(targets, header);
        TimingOptions::describe_roles(targets, *baseline, header);
    }

    if (tuning) {
        header.settings.set("tuning", tuning->fingerprint());
    }
    const SweepRun::Tuner tuner = tuner_of(tuning.get(), targets, settings);

    Timer timer(settings, *baseline, options.timing.settings(), cases.size());
    SweepRun run(targets, *baseline, settings, recorder);
    stop_gently_on_signals();
    ResultsWriter writer = options.resume
                               ? ResultsWriter::resume(folder, header, [&](const CaseRecord& kept) { run.keep(kept); })
                               : ResultsWriter::start(folder, header);
    const RunEnding ending =
        run_and_report(folder, writer, recorder, [&] { run.run(cases, writer, tuner, will_time ? &timer : nullptr); });
    if (ending.was_interrupted) {
        fmt::print(stderr, "aclbench: interrupted; to complete the run, repeat the command with --out {} --resume\n",
                   shell_quote(folder));
        return ending.status;
    }
    if (cases.size() == 0 && cases.shard_count() > 1) {
        fmt::print(stderr, "aclbench: shard {}/{} is empty: the sweep has too few cases for so many shards\n",
                   cases.shard_index(), cases.shard_count());
    }
    if (run.baseline_failures() > 0 && run.baseline_failures() == recorder.counts().failures()) {
        fmt::print(
            stderr,
            "aclbench: only the baseline failed; to excuse it, give --known-failures an entry with `backend: {}`\n",
            options.timing.baseline);
    }
    if (tuning) {
        fmt::print(stderr, "aclbench: --tuning applied to {}\n", plural(tuning->applied(), "result"));
    }
    if (!options.timing.baseline.empty() && run.uncompared() > 0) {
        fmt::print(stderr, "aclbench: no ratio for {}, where the baseline did not pass\n",
                   plural(run.uncompared(), "result"));
    }
    return ending.status;
}

}  // namespace

void add_run_command(CLI::App& program) {
    static RunOptions options;
    Command command(program, "run", "Check the cases of a sweep, and time those that pass",
                    {"aclbench run configs/resnet50.yaml --backend cpu --threads 1",
                     "aclbench run --case '{op: permute, shape: [2, 3, 1..17], perm: all, padding: edge}' --no-time",
                     "aclbench run layers.yaml --backend ./libnew.so --baseline ./libold.so --threshold 5%"});
    options.selection.declare(command);
    options.check.declare_targets(command);
    options.check.declare_checks(command);
    command.flag("--strict", options.strict, "Also fail if a case is invalid, unsupported or skipped");
    options.timing.declare_sampling(command);
    options.timing.declare_comparison(command);
    command.flag("--no-time", options.no_time, "Check the cases without timing them");
    command.heading("Backends");
    command.text("--tuning", "FILE", options.tuning,
                 "Use the parameters in a file that `tune` wrote, or in a mapping such as '{TILE: 16}'");
    command.heading("Results");
    command.flag("--resume", options.resume, "Finish the interrupted run in the folder that --out names");
    command.on_run([] { return run_sweeps(options); });
}

}  // namespace aclbench

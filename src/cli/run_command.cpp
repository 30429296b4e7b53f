#include "base/text.h"
#include "cli/check_options.h"
#include "cli/selection_options.h"
#include "ops/catalogue.h"
#include "report/run_report.h"
#include "run/interruption.h"
#include "run/sweep_run.h"

namespace aclbench {
namespace {

struct RunOptions {
    SelectionOptions selection;
    CheckOptions check;
    bool strict = false;
    bool resume = false;
    bool no_time = false;
};

int exit_status_of(const Recorder& recorder, bool strict) {
    const int64_t refused = recorder.count_of(CaseStatus::invalid) + recorder.count_of(CaseStatus::unsupported);
    if (strict && refused > 0) {
        fmt::print(stderr, "aclbench: --strict: {} invalid or unsupported\n", refused);
        return exit_failed;
    }
    if (recorder.failures() + recorder.regressions() > 0) {
        return exit_failed;
    }
    if (recorder.count_of(CaseStatus::pass) + recorder.count_of(CaseStatus::known_failure) == 0) {
        fmt::print(stderr, "aclbench: nothing passed or failed\n");
        return exit_nothing_ran;
    }
    return exit_ok;
}

int run_sweeps(const RunOptions& options) {
    if (options.resume && options.check.out.empty()) {
        throw InputError("--resume needs --out with the folder of the run to complete");
    }
    const SweepSelection selection = options.selection.selection();
    CaseStream cases(selection, built_in_catalogue());
    const std::vector<Target> targets = options.check.find_targets();
    if (targets.empty()) {
        return exit_nothing_ran;
    }
    Recorder recorder = options.check.make_recorder(targets, selection.seed);
    const std::string folder = options.check.choose_folder();
    CheckSettings settings = options.check.settings(selection.seed, folder);
    settings.will_time = !options.no_time && !options.check.oclgrind;

    RunRecord header = options.check.describe_run(targets, settings);
    header.sweep_hash = fmt::format("{:016x}", cases.hash());
    header.shard_index = cases.shard_index();
    header.shard_count = cases.shard_count();
    header.settings.set("timed", settings.will_time).set("strict", options.strict);

    SweepRun run(targets, settings, recorder);
    stop_gently_on_signals();
    ResultsWriter writer = options.resume
                               ? ResultsWriter::resume(folder, header, [&](const CaseRecord& kept) { run.keep(kept); })
                               : ResultsWriter::start(folder, header);
    try {
        run.run(cases, writer, {}, {});
    } catch (const Interrupted&) {
        report_run(folder);
        fmt::print(stderr, "aclbench: interrupted; to complete the run, repeat the command with --out {} --resume\n",
                   shell_quote(folder));
        return 128 + stop_signal();
    }
    writer.finish();
    report_run(folder);
    for (const std::string& sentence : recorder.outdated_known_failures()) {
        fmt::print(stderr, "aclbench: {}\n", sentence);
    }
    return exit_status_of(recorder, options.strict);
}

}  // namespace

void add_run_command(CLI::App& program) {
    static RunOptions options;
    Command command(program, "run", "Validate, check against the scalar reference, time, and write tables",
                    {"aclbench run configs/resnet50.yaml --backend cpu --threads 1",
                     "aclbench run --case '{op: permute, shape: [2, 3, 1..17], perm: all, padding: edge}' --no-time",
                     "aclbench run layers.yaml --backend ./libnew.so --baseline ./libold.so --threshold 5%"});
    options.selection.declare(command);
    options.check.declare_targets(command);
    options.check.declare_checks(command);
    command.flag("--strict", options.strict, "An invalid or unsupported case fails the run");
    command.flag("--resume", options.resume, "Complete the interrupted run in --out");
    command.flag("--no-time", options.no_time, "Check only");
    command.on_run([] { return run_sweeps(options); });
}

}  // namespace aclbench

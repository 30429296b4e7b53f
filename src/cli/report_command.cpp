#include <filesystem>
#include <memory>

#include "base/status.h"
#include "cli/command.h"
#include "report/merge.h"
#include "report/run_report.h"

namespace aclbench {
namespace {

struct ReportOptions {
    std::vector<std::string> runs;
    std::string out;
    bool partial = false;
    bool check = false;
};

bool rebuilds_in_place(const ReportOptions& options) {
    std::error_code ignored;
    return options.runs.size() == 1 && std::filesystem::is_directory(options.runs[0], ignored) &&
           (options.out.empty() || std::filesystem::equivalent(options.runs[0], options.out, ignored));
}

int run_report_command(const ReportOptions& options) {
    const bool in_place = rebuilds_in_place(options);
    if (!in_place && options.out.empty()) {
        throw InputError(options.runs.size() > 1
                             ? "merging needs --out DIR"
                             : options.runs[0] + " is not a run's folder; for a file, give --out DIR");
    }
    if (!in_place) {
        merge_runs(options.runs, options.out, options.partial);
    }
    const ReportedRun run = report_run(in_place ? options.runs[0] : options.out);
    return options.check ? run.conclusion.status : exit_ok;
}

}  // namespace

void add_report_command(CLI::App& program) {
    const auto options = std::make_shared<ReportOptions>();
    Command command(program, "report", "Rebuild every table from one run, or merge shards or devices",
                    {"aclbench report results/nightly", "aclbench report shards/* --out merged --check",
                     "aclbench report laptop server --out both"});
    command.texts("runs", "RUN", options->runs, "Runs' folders, or their results.jsonl files");
    command.required("runs");
    command.text("--out", "DIR", options->out, "A new folder; without it, one run's tables are rebuilt in its own");
    command.flag("--partial", options->partial, "Merge despite missing or interrupted shards, and mark the result so");
    command.flag("--check", options->check, "Exit with the status of the run's verdict");
    command.on_run([options] { return run_report_command(*options); });
}

}  // namespace aclbench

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
    Command command(program, "report", "Merge stored runs, or write one run's reports again",
                    {"aclbench report results/nightly", "aclbench report shards/* --out merged --check",
                     "aclbench report laptop server --out both"});
    command.texts("runs", "RUN", options->runs, "The folders of the runs, or their results.jsonl files");
    command.required("runs");
    command.text("--out", "DIR", options->out, "A new folder for the merged run. A single run needs none");
    command.flag("--partial", options->partial,
                 "Merge even if shards are missing or interrupted. The merged run counts as interrupted");
    command.flag("--check", options->check, "Exit as the run itself would: with 1 if a case failed, for example");
    command.on_run([options] { return run_report_command(*options); });
}

}  // namespace aclbench

#include "report/run_report.h"

#include <filesystem>

#include "base/status.h"
#include "report/csv_file.h"
#include "report/html_file.h"
#include "report/junit_file.h"
#include "report/run_summary.h"

namespace aclbench {

ReportedRun write_run_files(const std::string& folder) {
    const auto path_of = [&folder](const char* name) { return (std::filesystem::path(folder) / name).string(); };
    JudgedRun judged_run(results_path(folder));
    const RunRecord& run = judged_run.run();
    RunSummary summary(judged_run);
    CsvFile csv(path_of("results.csv"));
    JunitFile junit(path_of("junit.xml"), run);
    HtmlFile html(path_of("report.html"), run);
    while (const std::optional<JudgedRecord> judged = judged_run.next()) {
        summary.add(*judged);
        csv.add(judged->record);
        junit.add(*judged);
        html.add(*judged);
    }
    const Evaluation evaluation = judged_run.evaluate();
    const Conclusion conclusion = conclude(evaluation);
    csv.finish();
    junit.finish(conclusion);

    Document document = summary.describe(conclusion);
    html.finish(judged_run.targets(), conclusion.headline, summary.caveats(), document);
    const Document preamble{Heading{"aclbench " + run.version + ", " + run.started}, Phrase{run.command, Tone::faint}};
    write_whole_file(path_of("summary.md"), render_markdown(preamble) + '\n' + render_markdown(document));
    return {conclusion, evaluation.doubts, summary.caveats(), std::move(document)};
}

ReportedRun report_run(const std::string& folder) {
    ReportedRun run = write_run_files(folder);
    print_document(run.summary);
    print_document({Phrase{"Report: " + (std::filesystem::path(folder) / "report.html").string(), Tone::faint}});
    return run;
}

void write_run_files_after_error(const std::string& folder) {
    try {
        write_run_files(folder);
    } catch (const InputError&) {
        return;
    }
}

}  // namespace aclbench

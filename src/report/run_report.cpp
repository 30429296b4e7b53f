#include "report/run_report.h"

#include <filesystem>

#include "report/csv_file.h"
#include "report/html_file.h"
#include "report/junit_file.h"
#include "report/run_summary.h"
#include "report/wording.h"
#include "results/results_reader.h"

namespace aclbench {

ReportedRun write_run_files(const std::string& folder) {
    const auto path_of = [&folder](const char* name) { return (std::filesystem::path(folder) / name).string(); };
    ResultsReader reader(results_path(folder));
    const RunRecord& run = reader.run();
    Targets targets(run);
    RunSummary summary(run);
    CsvFile csv(path_of("results.csv"));
    JunitFile junit(path_of("junit.xml"), run);
    HtmlFile html(path_of("report.html"), run);
    while (const std::optional<CaseRecord> record = reader.next()) {
        const size_t target = targets.index_of(*record);
        summary.add(*record, target);
        csv.add(*record);
        junit.add(*record);
        html.add(*record, target);
    }
    csv.finish();
    junit.finish(reader.complete());

    Document document = summary.describe(targets, reader.complete());
    html.finish(targets, summary.conclusion(reader.complete()), document);
    const Document preamble{Heading{"aclbench " + run.version + ", " + run.started}, Phrase{run.command, Tone::faint}};
    write_whole_file(path_of("summary.md"), render_markdown(preamble) + '\n' + render_markdown(document));
    return {summary.counts(), summary.faults(), reader.complete(), std::move(document)};
}

ReportedRun report_run(const std::string& folder) {
    ReportedRun run = write_run_files(folder);
    print_document(run.summary);
    print_document({Phrase{"Report: " + (std::filesystem::path(folder) / "report.html").string(), Tone::faint}});
    return run;
}

std::string format_failure(const CaseRecord& record) {
    return render_terminal({describe_failure(record)}, false);
}

}  // namespace aclbench

#include <cstdio>
#include <memory>

#include "cli/command.h"
#include "report/compare/comparison_output.h"
#include "report/output_file.h"
#include "results/results_file.h"

namespace aclbench {
namespace {

struct CompareOptions {
    std::string base;
    std::string next;
    double threshold = 0;
    std::string format = "terminal";
    bool json = false;
    std::string out;
};

void save_comparison(RunComparison& comparison, const std::string& folder) {
    create_folder(folder);
    write_whole_file(folder + "/comparison.md", render_markdown(describe_comparison(comparison)));
    OutputFile json(folder + "/comparison.json");
    write_comparison_json(comparison, [&json](std::string_view text) { json.write(text); });
    json.commit();
}

int run_compare_command(const CompareOptions& options) {
    RunComparison comparison(options.base, options.next,
                             options.threshold > 0 ? std::optional(options.threshold) : std::nullopt);
    const auto print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
    if (options.json || options.format == "json") {
        write_comparison_json(comparison, print);
    } else if (options.format == "markdown") {
        print(render_markdown(describe_comparison(comparison)));
    } else {
        print_document(describe_comparison(comparison));
    }
    if (!options.out.empty()) {
        save_comparison(comparison, options.out);
    }
    if (comparison.is_gate) {
        return conclude(comparison.evaluate()).status;
    }
    return comparison.counts.joined > 0 ? exit_ok : exit_no_verdict;
}

}  // namespace

void add_compare_command(CLI::App& program) {
    const auto options = std::make_shared<CompareOptions>();
    Command command(program, "compare", "Compare two stored runs, or two backends of one run",
                    {"aclbench compare baseline results/new --threshold 5%",
                     "aclbench compare baseline results/new --format markdown > comment.md",
                     "aclbench compare results/both@cpu results/both@opencl:gpu"});
    command.text("base", "RUN[@BACKEND[:DEVICE]]", options->base,
                 "The folder of the run to compare against. @ picks one of its backends");
    command.text("new", "RUN[@BACKEND[:DEVICE]]", options->next, "The folder of the run to judge");
    command.required("base");
    command.required("new");
    command.percentage("--threshold", options->threshold,
                       "Act as a gate. Exit with 1 if a case fails, no longer passes, or is more than this much "
                       "slower. Exit with 3 if the times are too noisy to tell");
    command.choice("--format", {"terminal", "markdown", "json"}, options->format,
                   "The format to print (default: terminal)");
    command.flag("--json", options->json, "The same as --format json");
    command.text("--out", "DIR", options->out, "Also write comparison.md and comparison.json to this folder");
    command.on_run([options] { return run_compare_command(*options); });
}

}  // namespace aclbench

#include <fmt/core.h>

#include <cstdio>
#include <memory>

#include "base/console.h"
#include "base/visible_text.h"
#include "cli/selection_options.h"
#include "op/user_operator.h"
#include "ops/catalogue.h"

namespace aclbench {
namespace {

struct ListOptions {
    SelectionOptions cases;
    bool count = false;
    bool details = false;
};

/// A YAML comment, so that the line is still a `--case`.
std::string details_of(const Case& listed) {
    return visible_text(fmt::format("  # id {:016x}, count {}{}{}", listed.id, listed.count,
                                    listed.name.empty() ? "" : ", name " + Value(listed.name).to_yaml(),
                                    listed.validity.ok() ? "" : ", invalid: " + listed.validity.reason()));
}

int list_cases(const ListOptions& options) {
    CaseStream stream(options.cases.selection(), built_in_catalogue());
    if (options.count) {
        fmt::print("{}\n", stream.size());
    } else {
        while (const std::optional<Case> listed = stream.next()) {
            std::puts(
                (with_operator_file(listed->mapping).to_yaml() + (options.details ? details_of(*listed) : "")).c_str());
            if (standard_output_error() != 0) {
                break;
            }
        }
    }
    return exit_ok;
}

}  // namespace

void add_list_command(CLI::App& program) {
    Command command(program, "list", "Print the cases of a sweep, without running them",
                    {"aclbench list configs/padding.yaml --count",
                     "aclbench list --case '{op: permute, shape: [2, 3, 1..4], perm: all}' --details"});
    const auto options = std::make_shared<ListOptions>();
    options->cases.declare(command);
    command.heading("Output");
    command.flag("--count", options->count, "Print only the number of cases");
    command.flag("--details", options->details,
                 "Also print each case's id, count and name, and the reason if it is invalid");
    command.on_run([options] { return list_cases(*options); });
}

}  // namespace aclbench

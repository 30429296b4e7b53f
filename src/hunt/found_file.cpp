#include "hunt/found_file.h"

#include "base/status.h"
#include "base/visible_text.h"
#include "op/user_operator.h"

namespace aclbench {
namespace {

/// Names and messages come from the kernel under test, and must not end the comment.
std::string comment_line(const std::string& text) {
    return "  # " + visible_text(text) + "\n";
}

}  // namespace

std::string found_sweep(const std::vector<FoundCase>& faults) {
    std::string text = "# The smallest case of each fault that `aclbench hunt` found.\nversion: 1\nsweeps:\n";
    for (const auto& [fault, earlier] : faults) {
        const Verdict& verdict = fault.verdict;
        const std::string kind =
            verdict.reason == Reason::none ? status_name(verdict.status) : reason_name(verdict.reason);
        text += comment_line(
            fmt::format("{} {} on {}: {}: {}", fault.backend, fault.impl, fault.device, kind, verdict.detail));
        text += comment_line(fault.repro);
        if (!earlier.is(Value::Kind::null)) {
            text += fmt::format(
                "  - {}\n",
                with_operator_file(earlier, true).set("name", "before " + kind).set("time", false).to_yaml());
        }
        text += fmt::format("  - {}\n",
                            with_operator_file(fault.mapping, true).set("name", kind).set("time", false).to_yaml());
    }
    return text;
}

}  // namespace aclbench

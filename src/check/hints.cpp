#include "check/hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"

namespace aclbench {
namespace {

/// The liberties under which this run's values would be right, each of them alone.
std::vector<std::string> liberties_for_errors(const Answer& answer, const Observation& seen) {
    if (answer.set.slack < 0 || answer.tolerance) {
        return {};
    }
    const auto compare_with = [&](DType accumulator, double error_factor) {
        Answer freer = answer;
        freer.liberties.accumulator = accumulator;
        freer.liberties.error_factor = error_factor;
        return compare(freer, seen.output->data());
    };
    const Liberties& declared = answer.liberties;
    std::vector<std::string> fitting;
    for (const DType narrow : {DType::f16, DType::bf16}) {
        if (fitting.empty() && !is_narrow(declared.accumulator) &&
            compare_with(narrow, declared.error_factor).wrong.empty()) {
            fitting.push_back("accumulator: " + dtype_name(narrow));
        }
    }
    // Errors far beyond the bound are mistakes. One case shows less than the worst, so the factor is given room.
    const double most = declared.error_factor * (is_float(answer.output.dtype) ? 32 : 2);
    if (const Comparison widest = compare_with(declared.accumulator, most); widest.wrong.empty()) {
        const double wanted =
            std::max(2.0, (is_float(answer.output.dtype) ? 4 : 1) * most * widest.accuracy.bound_used);
        fitting.push_back(fmt::format("error_factor: {}", std::bit_ceil(static_cast<uint64_t>(std::ceil(wanted)))));
    }
    return fitting;
}

std::vector<std::string> fitting_liberties(Reason reason, const Rig& rig, const Observation& seen) {
    if (!seen.comparison.wrong.empty()) {
        return reason == Reason::mismatch ? liberties_for_errors(rig.answer(), seen) : std::vector<std::string>();
    }
    if (reason == Reason::race && seen.overlap && seen.overlap->equal_values) {
        return {"overlapping_writes: true"};
    }
    if (reason == Reason::padding_write) {
        const bool in_output = !seen.damage[rig.problem().tensors.size() - 1].padding.empty();
        return {in_output ? "padding_write: true" : "input_padding_write: true"};
    }
    return {};
}

}  // namespace

std::vector<std::string> hints_for(Reason reason, const Rig& rig, const Observation& seen) {
    std::vector<std::string> hints;
    if (const std::vector<std::string> fitting = fitting_liberties(reason, rig, seen); !fitting.empty()) {
        hints.push_back(fmt::format("if this is by design, declare the liberty `{}`", join(fitting, "` or `")));
    }
    if (const Values values = rig.answer().set.values; values != Values::usual) {
        hints.push_back(fmt::format("this data comes with `values: {}`, and --set values=usual leaves it out",
                                    values == Values::wide ? "wide" : "special"));
    }
    return hints;
}

}  // namespace aclbench

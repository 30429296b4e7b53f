#include "check/hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"

namespace aclbench {
namespace {

/// Whether the results are near enough to the right ones for their errors to come from rounding. Under a wide bound
/// even zeros fit, and no liberty should be offered for those.
bool resembles_answer(const Answer& answer, const std::byte* actual) {
    const TensorDesc& output = answer.output;
    double squared_errors = 0;
    double squared_results = 0;
    for (int64_t position = 0; position < output.count(); ++position) {
        double value = 0;
        decode(output.dtype, actual + position * output.item_bytes(), 1, &value);
        const double expected = reinterpret_cast<const double*>(answer.block + answer.set.answer)[position];
        if (std::isfinite(expected)) {
            squared_errors += std::pow(value - expected, 2);
            squared_results += std::pow(expected - output.quant.zero_point, 2);
        }
    }
    return 16 * squared_errors <= squared_results;
}

/// The liberties under which this run's values would be right, each of them alone.
std::vector<std::string> liberties_for_errors(const Answer& answer, const Observation& seen) {
    if (answer.set.error_bound < 0 || answer.tolerance || !resembles_answer(answer, seen.output->data())) {
        return {};
    }
    const auto compare_with = [&](DType accumulator, double error_factor) {
        Answer freer = answer;
        freer.liberties.accumulator = accumulator;
        freer.liberties.error_factor = error_factor;
        return compare(freer, seen.output->data());
    };
    const Liberties& declared = answer.liberties;
    const bool is_real = is_float(answer.output.dtype);
    std::vector<std::string> fitting;
    // Errors far beyond the bound are mistakes. A shrunk case only just fails, so the factor is given much room.
    const double most = declared.error_factor * (is_real ? 32 : 2);
    if (const Comparison widest = compare_with(declared.accumulator, most); widest.wrong.empty()) {
        const double wanted = std::max(is_real ? 16.0 : 2.0, (is_real ? 4 : 1) * most * widest.accuracy.bound_used);
        fitting.push_back(fmt::format("error_factor: {}", std::bit_ceil(static_cast<uint64_t>(std::ceil(wanted)))));
    }
    // A narrow accumulator would show in an f32 output as an error of thousands of steps.
    if (is_narrow(declared.accumulator) || (!fitting.empty() && !is_narrow(answer.output.dtype))) {
        return fitting;
    }
    for (const DType narrow : {DType::f16, DType::bf16}) {
        if (compare_with(narrow, declared.error_factor).wrong.empty()) {
            fitting.insert(fitting.begin(), "accumulator: " + dtype_name(narrow));
            break;
        }
    }
    return fitting;
}

std::vector<std::string> fitting_liberties(Reason reason, const KernelFixture& fixture, const Observation& seen) {
    if (!seen.comparison.wrong.empty()) {
        return reason == Reason::mismatch ? liberties_for_errors(fixture.answer(), seen) : std::vector<std::string>();
    }
    if (reason == Reason::race && seen.overlap && seen.overlap->equal_values) {
        return {"overlapping_writes: true"};
    }
    if (reason == Reason::padding_write) {
        const bool in_output = !seen.damage[fixture.problem().tensors.size() - 1].padding.empty();
        return {in_output ? "padding_write: true" : "input_padding_write: true"};
    }
    return {};
}

}  // namespace

std::vector<std::string> hints_for(Reason reason, const KernelFixture& fixture, const Observation& seen) {
    std::vector<std::string> hints;
    if (const std::vector<std::string> fitting = fitting_liberties(reason, fixture, seen); !fitting.empty()) {
        hints.push_back(fmt::format("if this is by design, declare the liberty `{}`", join(fitting, "` or `")));
    }
    if (const Values values = fixture.answer().set.values; values != Values::usual) {
        hints.push_back(fmt::format("this data comes with `values: {}`, and --set values=usual leaves it out",
                                    values == Values::wide ? "wide" : "special"));
    }
    return hints;
}

}  // namespace aclbench

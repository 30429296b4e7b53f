#include "check/hints.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "check/input_rounding.h"
#include "check/strided.h"

namespace aclbench {
namespace {

/// Whether the root mean square of the errors is at most this share of that of the results. A wide bound passes even an
/// output of zeros, and no liberty should be offered for such an output.
bool resembles_answer(const Answer& answer, const std::byte* actual, double share) {
    const TensorDesc& output = answer.output;
    double squared_errors = 0;
    double squared_results = 0;
    for (int64_t position = 0; position < output.count(); ++position) {
        double value = 0;
        decode(output.dtype, actual + position * output.item_bytes(), 1, &value);
        const double expected = answer.exact()[position];
        if (std::isfinite(expected)) {
            squared_errors += std::pow(value - expected, 2);
            squared_results += std::pow(expected - output.quant.zero_point, 2);
        }
    }
    return squared_errors <= share * share * squared_results;
}

/// A rounding is suggested only where kernels are known to use it. Elsewhere its wide bound would hide real faults.
bool is_plausible_rounding(DType rounding, const KernelFixture& fixture) {
    const std::vector<TensorDesc>& tensors = fixture.problem().tensors;
    if (rounding == DType::tf32) {
        // Attention and users' operators hold products too. The bounds of other operators do not change.
        return fixture.device().vendor.starts_with("NVIDIA") &&
               std::ranges::count(fixture.problem().inputs(), DType::f32, &TensorDesc::dtype) > 0;
    }
    if (!fixture.data().op().is_product) {
        return false;
    }
    return is_float(rounding) ? tensors[1].dtype == rounding
                              : std::ranges::any_of(tensors, is_block_type, &TensorDesc::dtype);
}

/// The first rounding of its operands under which a product's values would be right, if there is one.
std::optional<DType> fitting_input_rounding(const KernelFixture& fixture, const std::byte* actual) {
    CaseData& data = fixture.data();
    for (const DType rounding : {DType::f16, DType::bf16, DType::tf32, DType::q8_0}) {
        if (!is_plausible_rounding(rounding, fixture) || data.layout().precision.input_rounding != DType::f32) {
            continue;
        }
        OwnAnswers freer;
        Precision precision = data.layout().precision;
        precision.input_rounding = rounding;
        const DataSet& set = data.layout().sets[fixture.staged_set()];
        if (compare(freer.compute(data.op(), fixture.problem(), set, precision, data.inputs(fixture.staged_set()),
                                  fixture.allowance())[0],
                    actual)
                .wrong.empty()) {
            return rounding;
        }
    }
    return std::nullopt;
}

/// The liberties under which this run's values would be right, each of them alone.
std::vector<std::string> liberties_for_errors(const KernelFixture& fixture, const Observation& seen) {
    if (fixture.data().layout().is_streamed || fixture.allowance().tolerance) {
        return {};
    }
    const Answer answer = fixture.data().answers(fixture.staged_set(), fixture.allowance())[seen.first_wrong_output()];
    const std::byte* actual = seen.outputs[seen.first_wrong_output()].elements->data();
    if (answer.is_stored() || answer.kind == Expectation::indices || !resembles_answer(answer, actual, 1.0 / 4)) {
        return {};
    }
    if (const std::optional<DType> rounding = fitting_input_rounding(fixture, actual)) {
        return {"input_rounding: " + dtype_name(*rounding)};
    }
    // A narrow accumulator's bound is so wide that a sum without its last terms may fit it. Real sums in f16 are off
    // by about 1% after thousands of terms.
    const bool is_coarse = answer.output.dtype == DType::bf16 || answer.output.item_bytes() == 1;
    if (!is_coarse && !resembles_answer(answer, actual, 1.0 / 32)) {
        return {};
    }
    const auto compare_with = [&](DType accumulator, double error_factor) {
        Answer freer = answer;
        freer.allowance.liberties.accumulator = accumulator;
        freer.allowance.liberties.error_factor = error_factor;
        return compare(freer, actual);
    };
    const Liberties& declared = answer.allowance.liberties;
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

/// Whether the tensors have tail lanes, and no other padding was written.
bool may_want_zero_tails(const Problem& problem, const Observation& seen) {
    bool has_tails = false;
    bool only_tails = true;
    for (size_t index = 0; index < problem.tensors.size(); ++index) {
        const std::vector<int64_t>& written = seen.damage[index].padding;
        int64_t in_tails = 0;
        for_each_tail(problem.tensors[index], [&](int64_t begin, int64_t end) {
            has_tails = true;
            in_tails += std::ranges::lower_bound(written, end) - std::ranges::lower_bound(written, begin);
        });
        only_tails &= in_tails == std::ssize(written);
    }
    return has_tails && only_tails;
}

std::vector<std::string> fitting_liberties(Reason reason, const KernelFixture& fixture, const Observation& seen) {
    const Problem& problem = fixture.problem();
    const bool has_blocks =
        !std::ranges::all_of(problem.tensors, [](const TensorDesc& tensor) { return tensor.inner_blocks.empty(); });
    std::vector<std::string> fitting;
    if ((reason == Reason::padding_write || reason == Reason::padding_read) && has_blocks &&
        !fixture.requirements().liberties.zero_tail_lanes && may_want_zero_tails(problem, seen)) {
        fitting.emplace_back("zero_tail_lanes: true");
    }
    if (!seen.has_right_values()) {
        return reason == Reason::mismatch ? liberties_for_errors(fixture, seen) : fitting;
    }
    if (reason == Reason::race && seen.overlap && seen.overlap->equal_values) {
        return {"overlapping_writes: true"};
    }
    const auto written = std::ranges::find_if(seen.damage.rbegin(), seen.damage.rend(),
                                              [](const Damage& damage) { return !damage.padding.empty(); });
    if (reason == Reason::padding_write && written != seen.damage.rend()) {
        const bool in_output = problem.tensors[seen.damage.rend() - written - 1].role == Role::output;
        fitting.emplace_back(in_output ? "padding_write: true" : "input_padding_write: true");
    }
    return fitting;
}

}  // namespace

std::vector<std::string> hints_for(Reason reason, const KernelFixture& fixture, const Observation& seen) {
    std::vector<std::string> hints;
    if (const std::vector<std::string> fitting = fitting_liberties(reason, fixture, seen); !fitting.empty()) {
        hints.push_back(fmt::format("if this is by design, declare the liberty `{}`", join(fitting, "` or `")));
        const Operator& op = fixture.data().op();
        if (op.user && reason == Reason::mismatch && is_narrow(fixture.problem().dtype())) {
            hints.emplace_back("a cast in the reference allows a rounding at that step alone");
        }
    }
    if (const Values values = fixture.data().layout().sets[fixture.staged_set()].values; values != Values::usual) {
        hints.push_back(fmt::format("this data comes with `values: {}`, and --set values=usual leaves it out",
                                    values == Values::wide ? "wide" : "special"));
    }
    return hints;
}

}  // namespace aclbench

#include "model/output_comparison.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text.h"
#include "check/answers.h"

namespace aclbench {
namespace {

/// Whether the node rounds real numbers to integers, where either neighbour may be right.
bool quantizes(const Graph& graph, const Node& node) {
    if (is_float(graph.tensor(node.outputs.front()).dtype)) {
        return false;
    }
    const Case computed = graph.case_of(node);
    return expectation_of(*computed.op, computed.problem, 0) == Expectation::quantized &&
           item_size(computed.problem.output().dtype) < 4;
}

Tolerance usual_tolerance(const Graph& graph, TensorId output, const std::vector<double>& expected) {
    const DType dtype = graph.tensor(output).dtype;
    const auto quantizing =
        std::ranges::count_if(graph.nodes(), [&](const Node& node) { return quantizes(graph, node); });
    if (!is_float(dtype)) {
        const bool holds_steps = quantizing > 0 && item_size(dtype) < 4 && dtype != DType::boolean;
        return {!holds_steps ? 0.0 : quantizing == 1 ? 1.0 : 4.0, 0};
    }
    Tolerance tolerance{1e-4, 1e-3};
    const auto widen = [&](double absolute, double relative) {
        tolerance = {std::max(tolerance.absolute, absolute), std::max(tolerance.relative, relative)};
    };
    double largest = 0;
    for (const double value : expected) {
        largest = std::isfinite(value) ? std::max(largest, std::fabs(value)) : largest;
    }
    for (const Node& node : graph.nodes()) {
        const DType stored = graph.tensor(node.outputs.front()).dtype;
        if (is_float(stored) && item_size(stored) < 4) {
            // Errors of deep sums scale with the largest output, and not with each one.
            const double spacing = std::ldexp(1, 1 - precision_bits(stored));
            widen(is_f8(stored) ? 0 : 4 * spacing * largest, is_f8(stored) ? spacing : 8 * spacing);
        }
    }
    // A value on the edge between two steps may go either way, and later layers spread that step.
    constexpr double four_steps = 4.0 / 128;
    widen(quantizing > 1 ? four_steps * largest : 0, 0);
    return tolerance;
}

std::vector<double> numbers_in(const GraphTensor& tensor, const Items& items) {
    std::vector<double> numbers(tensor.count());
    decode(tensor.dtype, items.data(), std::ssize(numbers), numbers.data());
    return numbers;
}

}  // namespace

std::optional<std::string> find_output_difference(const Graph& graph, size_t output, const Items& actual,
                                                  const Items& expected, const std::optional<Tolerance>& tolerance) {
    if (actual == expected) {
        return std::nullopt;
    }
    const TensorId id = graph.outputs()[output];
    const GraphTensor& tensor = graph.tensor(id);
    const std::vector<double> got = numbers_in(tensor, actual);
    const std::vector<double> wanted = numbers_in(tensor, expected);
    const Tolerance allowed = tolerance ? *tolerance : usual_tolerance(graph, id, wanted);
    // Doubles cannot tell large 64-bit integers apart.
    const bool compares_bytes = !is_float(tensor.dtype) && allowed == Tolerance();
    const auto size = static_cast<size_t>(item_size(tensor.dtype));
    int64_t wrong = 0;
    size_t first = 0;
    double largest_error = 0;
    for (size_t at = 0; at < got.size(); ++at) {
        const double error = std::fabs(got[at] - wanted[at]);
        const bool is_right = compares_bytes ? std::memcmp(&actual[at * size], &expected[at * size], size) == 0
                              : std::isfinite(wanted[at])
                                  ? error <= allowed.absolute + allowed.relative * std::fabs(wanted[at])
                                  : got[at] == wanted[at] || (std::isnan(got[at]) && std::isnan(wanted[at]));
        if (!is_right) {
            first = wrong++ == 0 ? at : first;
            largest_error = std::max(largest_error, error);
        }
    }
    if (wrong == 0) {
        return std::nullopt;
    }
    return fmt::format(
        "{} of {} elements of {} differ, the first at [{}]: expected {:.7g}, got {:.7g}; the largest difference is "
        "{:.3g}, and the tolerance is {{abs: {:.3g}, rel: {:.3g}}}",
        wrong, got.size(), tensor.name, join(coordinates_of(static_cast<int64_t>(first), tensor.shape), ","),
        wanted[first], got[first], largest_error, allowed.absolute, allowed.relative);
}

}  // namespace aclbench

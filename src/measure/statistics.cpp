#include "measure/statistics.h"

#include <algorithm>
#include <cmath>

namespace aclbench {
namespace {

/// The largest k for which fewer than k of `count` fair coins show heads with a probability of at most `tail`.
size_t binomial_rank(size_t count, double tail) {
    double log_term = -static_cast<double>(count) * std::log(2.0);
    double cumulative = 0;
    for (size_t heads = 0;; ++heads) {
        cumulative += std::exp(log_term);
        if (cumulative > tail) {
            return heads;
        }
        log_term += std::log(static_cast<double>(count - heads) / static_cast<double>(heads + 1));
    }
}

}  // namespace

double Estimate::relative_error() const {
    return median > 0 ? std::max(high - median, median - low) / median : 0;
}

Estimate estimate_median(std::vector<double> values, double alpha) {
    std::sort(values.begin(), values.end());
    const size_t count = values.size();
    const size_t rank = binomial_rank(count, alpha / 2);
    const size_t outside = std::max<size_t>(rank, 1) - 1;
    return {(values[(count - 1) / 2] + values[count / 2]) / 2, values[outside], values[count - 1 - outside], rank > 0};
}

std::vector<double> paired_ratios(const std::vector<double>& numerators, const std::vector<double>& denominators) {
    std::vector<double> ratios(std::min(numerators.size(), denominators.size()));
    for (size_t index = 0; index < ratios.size(); ++index) {
        ratios[index] = numerators[index] / denominators[index];
    }
    return ratios;
}

double ratio_of_times(double median_ns, double baseline_median_ns) {
    return median_ns / baseline_median_ns;
}

void set_ratio_of_times(double median_ns, double baseline_median_ns, BaselineRatio& versus) {
    versus.ratio = ratio_of_times(median_ns, baseline_median_ns);
    versus.ci_low = std::min(versus.ci_low, versus.ratio);
    versus.ci_high = std::max(versus.ci_high, versus.ratio);
}

}  // namespace aclbench

#pragma once

#include <vector>

#include "measure/timing.h"

namespace aclbench {

/// A median with its confidence interval.
struct Estimate {
    double median = 0;
    double low = 0;
    double high = 0;
    /// False if there were too few values for the confidence asked. The interval is then their whole range.
    bool confident = false;

    /// The interval's longer arm, as a share of the median.
    double relative_error() const;
};

/// The interval lies between two of the sorted values, so it assumes no distribution and ignores outliers. It misses
/// the true median with a probability of at most `alpha`. `values` must not be empty.
Estimate estimate_median(std::vector<double> values, double alpha = 0.05);

/// Each numerators[i] / denominators[i]. Samples taken side by side share the machine's drift, which cancels.
std::vector<double> paired_ratios(const std::vector<double>& numerators, const std::vector<double>& denominators);

/// One median time over another. Every ratio that is stored or shown is this one, so it agrees with the two times.
double ratio_of_times(double median_ns, double baseline_median_ns);

/// Sets `versus.ratio` to that ratio, and widens its interval to hold it.
void set_ratio_of_times(double median_ns, double baseline_median_ns, BaselineRatio& versus);

}  // namespace aclbench

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace aclbench {

enum class CacheState { warm, cold };

/// This implementation's time over the baseline's, from samples taken in turn. Above 1 is slower.
struct BaselineRatio {
    std::string baseline;
    double ratio = 1;
    double ci_low = 1;
    double ci_high = 1;
    /// Slower than `--threshold` allows, and confirmed by measuring again.
    bool regression = false;
};

/// The steady-state time of one call, and what it took to get there.
struct Timing {
    double median_ns = 0;
    /// The 95% confidence interval of the median.
    double ci_low_ns = 0;
    double ci_high_ns = 0;
    double min_ns = 0;
    std::vector<double> samples_ns;
    /// The interval was still wide at the time cap.
    bool noisy = false;

    /// Compilation aside.
    double configure_ns = 0;
    double compile_ns = 0;
    double prepare_ns = 0;
    double first_run_ns = 0;

    double gflops = 0;
    double gbps = 0;
    /// The share of the device's limit that was reached, and the two limits that it comes from. 0 if not measured.
    double roofline = 0;
    double peak_gflops = 0;
    double peak_gbps = 0;
    /// What the C library's `memcpy` reaches under the same terms as `peak_gbps`. On the host only.
    double memcpy_gbps = 0;

    /// Medians of fixed arithmetic and memory probes, sampled between this case's samples on the same device. They
    /// tell a slower machine from a slower kernel. 0 if not measured.
    double compute_probe_ns = 0;
    double memory_probe_ns = 0;

    std::optional<BaselineRatio> versus;
};

}  // namespace aclbench

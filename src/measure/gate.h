#pragma once

#include <cstdint>
#include <vector>

#include "measure/statistics.h"

namespace aclbench {

/// Decides whether a kernel is slower than its baseline by more than a threshold, from one measurement after another.
///
/// An interval only covers the noise from turn to turn. Physical pages and the scheduler's habits can slow a process
/// for a whole measurement, so most measurements, each made afresh, must agree as well.
class Gate {
public:
    enum class Ruling { open, cleared, regression };

    /// `comparisons` is how many the whole run makes. They share one chance of a false alarm.
    Gate(double threshold, int64_t comparisons);

    /// Whether these ratios, the kernel's time over the baseline's in each turn, lie clearly on one side.
    bool is_clear_cut(const std::vector<double>& ratios) const;
    /// The first measurement can only clear a kernel: it is why the others are made, so it is no evidence against it.
    void add_measurement(const std::vector<double>& ratios);

    Ruling ruling() const { return ruling_; }
    /// Whether to measure again. Noise can put `shown_ratio`, the ratio of the two median times, on the other side of
    /// the threshold from the ruling. Further measurements then steady those times, and leave the ruling as it is.
    bool wants_measurement(double shown_ratio) const;

private:
    Ruling weigh() const;

    double limit_;
    double alpha_;
    Ruling ruling_ = Ruling::open;
    int measurements_ = 0;
    /// Of those after the first.
    int beyond_threshold_ = 0;
    int within_threshold_ = 0;
    std::vector<double> evidence_;
};

}  // namespace aclbench

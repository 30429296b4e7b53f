#include "measure/gate.h"

#include <algorithm>

namespace aclbench {
namespace {

/// One run's chance of a false alarm on kernels that lie exactly at the threshold.
constexpr double false_alarm_chance = 0.05;
/// A lucky few turns must not clear a slower kernel.
constexpr double clearing_alpha = 0.01;
constexpr int most_measurements = 24;
constexpr int least_lead = 3;
constexpr int most_extra_lead = 3;

/// Turns that scatter across the limit mean a busy machine, where a whole measurement can be off by more than its
/// interval says.
bool is_steadily_within(const std::vector<double>& ratios, double limit) {
    const Estimate ratio = estimate_median(ratios, clearing_alpha);
    const auto beyond = std::count_if(ratios.begin(), ratios.end(), [&](double each) { return each > limit; });
    return ratio.confident && ratio.high <= limit && 5 * beyond <= std::ssize(ratios);
}

}  // namespace

// Only the interval's lower end raises alarms, and it has half of the interval's chance to miss.
Gate::Gate(double threshold, int64_t comparisons)
    : limit_(1 + threshold),
      alpha_(2 * false_alarm_chance / most_measurements / static_cast<double>(std::max<int64_t>(comparisons, 1))) {}

bool Gate::is_clear_cut(const std::vector<double>& ratios) const {
    const Estimate ratio = estimate_median(ratios);
    return ratio.confident && (ratio.high <= limit_ || ratio.low > limit_);
}

bool Gate::wants_measurement(double shown_ratio) const {
    const bool contradicts = (shown_ratio > limit_) != (ruling_ == Ruling::regression);
    return ruling_ == Ruling::open || (contradicts && measurements_ <= most_measurements);
}

void Gate::add_measurement(const std::vector<double>& ratios) {
    ++measurements_;
    if (ruling_ != Ruling::open) {
        return;
    }
    if (measurements_ == 1) {
        ruling_ = is_steadily_within(ratios, limit_) ? Ruling::cleared : Ruling::open;
        return;
    }
    ++(estimate_median(ratios).median > limit_ ? beyond_threshold_ : within_threshold_);
    evidence_.insert(evidence_.end(), ratios.begin(), ratios.end());
    ruling_ = weigh();
}

Gate::Ruling Gate::weigh() const {
    const int lead = beyond_threshold_ - within_threshold_;
    // Measurements that disagree show how little each is worth.
    const int deciding_lead = least_lead + std::min({beyond_threshold_, within_threshold_, most_extra_lead});
    // Over that many measurements luck has evened out, and a bare majority will do.
    const bool is_last = measurements_ > most_measurements;
    const Estimate ratio = estimate_median(evidence_, alpha_);
    if (lead >= (is_last ? 1 : deciding_lead) && ratio.confident && ratio.low > limit_) {
        return Ruling::regression;
    }
    const bool is_plain = beyond_threshold_ == 0 && within_threshold_ > 1 && is_steadily_within(evidence_, limit_);
    return is_plain || lead <= -deciding_lead || is_last ? Ruling::cleared : Ruling::open;
}

}  // namespace aclbench

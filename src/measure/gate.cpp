#include "measure/gate.h"

#include <algorithm>

namespace aclbench {
namespace {

/// One run's chance of a false alarm on kernels that lie exactly at the threshold.
constexpr double false_alarm_chance = 0.05;
/// A lucky few turns must not clear a slower kernel.
constexpr double clearing_alpha = 0.01;
constexpr int most_measurements = 16;
constexpr int deciding_lead = 3;

}  // namespace

// Only the interval's lower end raises alarms, and it has half of the interval's chance to miss.
Gate::Gate(double threshold, int64_t comparisons)
    : limit_(1 + threshold),
      alpha_(2 * false_alarm_chance / most_measurements / static_cast<double>(std::max<int64_t>(comparisons, 1))) {}

bool Gate::is_clear_cut(const std::vector<double>& ratios) const {
    const Estimate ratio = estimate_median(ratios);
    return ratio.confident && (ratio.high <= limit_ || ratio.low > limit_);
}

void Gate::hear(const std::vector<double>& ratios) {
    if (ruling_ != Ruling::open) {
        return;
    }
    const Estimate ratio = estimate_median(ratios, clearing_alpha);
    if (measurements_++ == 0) {
        ruling_ = ratio.confident && ratio.high <= limit_ ? Ruling::cleared : Ruling::open;
        return;
    }
    last_was_slower_ = ratio.median > limit_;
    lead_ += last_was_slower_ ? 1 : -1;
    evidence_.insert(evidence_.end(), ratios.begin(), ratios.end());
    ruling_ = weigh();
}

Gate::Ruling Gate::weigh() const {
    const Estimate ratio = estimate_median(evidence_, alpha_);
    // Over that many measurements luck has evened out, and a bare majority will do.
    const bool is_last = measurements_ > most_measurements;
    if (lead_ >= (is_last ? 1 : deciding_lead) && ratio.confident && ratio.low > limit_) {
        return Ruling::regression;
    }
    const Estimate lenient = estimate_median(evidence_, clearing_alpha);
    const bool within = lenient.high <= limit_ && lead_ <= (lenient.confident ? -1 : -2);
    return within || lead_ <= -deciding_lead || is_last ? Ruling::cleared : Ruling::open;
}

}  // namespace aclbench

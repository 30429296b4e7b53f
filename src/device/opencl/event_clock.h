#pragma once

#include <algorithm>

namespace aclbench {

/// Chooses between a device's event times and the host's clock. Some drivers invent their profiling times, or count in
/// a unit other than nanoseconds.
class EventClock {
public:
    /// Two commands ended `event_ns` apart, and the host paused for `pause_ns` between them.
    void note_pause(double event_ns, double pause_ns) { runs_slow_ = event_ns * clock_skew < pause_ns; }
    /// On an idle queue, a small copy ends this long after the marker before it.
    void note_usual_lag(double lag_ns) { usual_lag_ns_ = std::max(lag_ns, 0.0); }

    bool seems_right() const { return !runs_slow_ && (corroborated_ || long_waits_ <= unexplained_waits_allowed); }

    /// The length of a span that a marker ends. Some drivers stamp a marker before the work ahead of it is done. No
    /// driver can run a copy that early, so a small one follows the marker, and a long gap between the two shows it.
    double until_marker_ns(double marker_ns, double copy_ns, double host_ns) const {
        constexpr double jitter_ns = 20e3;
        const bool is_early = copy_ns - marker_ns > 2 * usual_lag_ns_ + jitter_ns && copy_ns <= host_ns * clock_skew;
        return is_early ? copy_ns - usual_lag_ns_ : marker_ns;
    }

    /// `event_ns` runs from the first command's start to the last one's end, and `host_ns` encloses that.
    double believed_ns(double event_ns, double host_ns) {
        constexpr double quickest_command_ns = 50;
        if (runs_slow_ || event_ns < quickest_command_ns || event_ns > host_ns * clock_skew) {
            return host_ns;
        }
        // One long wait may be a busy host or a compilation. Events that never account for a long wait are wrong.
        constexpr double long_wait_ns = 500e3;
        if (!corroborated_ && host_ns > long_wait_ns) {
            corroborated_ = event_ns > host_ns / 4;
            ++long_waits_;
        }
        return seems_right() ? event_ns : host_ns;
    }

private:
    static constexpr double clock_skew = 1.05;
    static constexpr int unexplained_waits_allowed = 16;

    bool runs_slow_ = false;
    double usual_lag_ns_ = 0;
    bool corroborated_ = false;
    int long_waits_ = 0;
};

}  // namespace aclbench

#pragma once

namespace aclbench {

/// Chooses between a device's event times and the host's clock. Some drivers invent their profiling times, or count in
/// a unit other than nanoseconds.
class EventClock {
public:
    /// `event_ns` runs from the first command's start to the last one's end, and `host_ns` encloses that.
    double believed_ns(double event_ns, double host_ns) {
        constexpr double quickest_command_ns = 50;
        constexpr double clock_skew = 1.05;
        if (event_ns < quickest_command_ns || event_ns > host_ns * clock_skew) {
            return host_ns;
        }
        // One long wait may be a busy host or a compilation. Events that never account for a long wait are wrong.
        constexpr double long_wait_ns = 500e3;
        constexpr int unexplained_waits_allowed = 16;
        if (!corroborated_ && host_ns > long_wait_ns) {
            corroborated_ = event_ns > host_ns / 4;
            ++long_waits_;
        }
        return corroborated_ || long_waits_ <= unexplained_waits_allowed ? event_ns : host_ns;
    }

private:
    bool corroborated_ = false;
    int long_waits_ = 0;
};

}  // namespace aclbench

#include "session/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/console.h"
#include "base/visible_text.h"

namespace aclbench {
namespace {

constexpr std::chrono::milliseconds bar_interval{100};
constexpr std::chrono::milliseconds line_interval{10000};

std::string clock_time(double seconds) {
    const auto whole = std::llround(std::min(seconds, 1e9));
    return whole >= 3600 ? fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
                         : fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace

Progress::Progress(const std::string& label)
    : label_(visible_text(label)),
      terminal_(isatty(STDERR_FILENO) != 0),
      next_(start_ + (terminal_ ? bar_interval : line_interval)) {}

void Progress::show(double share, const std::string& counts) {
    if (!due()) {
        return;
    }
    next_ = Clock::now() + (terminal_ ? bar_interval : line_interval);
    share = std::clamp(share, 0.0, 1.0);
    const std::string remaining =
        share > 0 ? fmt::format(", {} left", clock_time(elapsed_seconds() * (1 - share) / share)) : "";
    if (!terminal_) {
        fmt::print(stderr, "{}: {}{}\n", label_, counts, remaining);
        return;
    }
    constexpr int bar_width = 24;
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const std::string line =
        fmt::format("{} [{:<{}}] {}{}", label_, std::string(static_cast<size_t>(share * bar_width), '#'), bar_width,
                    counts, remaining);
    print_with_terminal_codes(stderr,
                              fmt::format("\r{}\x1b[K", line.substr(0, window.ws_col > 0 ? window.ws_col - 1 : 79)));
    drawn_ = true;
}

void Progress::clear() {
    if (std::exchange(drawn_, false)) {
        print_with_terminal_codes(stderr, "\r\x1b[K");
    }
}

}  // namespace aclbench

#pragma once

#include <map>

#include "measure/meter.h"
#include "session/case_runner.h"

namespace aclbench {

/// The limits of each device, measured once a run, when a case first needs them.
class Rooflines {
public:
    /// Adds the limits, and the share of them that was reached, to a timed outcome.
    void complete(CaseRunner& runner, const Case& checked, Outcome& outcome, CacheState cache);
    /// Says which limit a timed outcome exceeds, if it does so by more than any kernel that does the work could.
    std::optional<std::string> find_impossible_time(CaseRunner& runner, const Case& checked, const Outcome& outcome);

private:
    /// A limit, and how often it has been measured.
    template <class Limit>
    using Measured = std::pair<Limit, int>;

    std::map<std::tuple<DeviceAddress, DType, int>, Measured<double>> peaks_;
    std::map<std::pair<DeviceAddress, StreamQuery>, Measured<StreamRates>> streams_;
};

}  // namespace aclbench

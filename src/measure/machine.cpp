#include "measure/machine.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <cmath>
#include <cstdlib>
#include <thread>

#include "base/system_limits.h"
#include "base/text.h"
#include "device/host/host_device.h"

namespace aclbench {

Value describe_machine() {
    utsname system{};
    uname(&system);
    const HostDevice host;
    Value machine = Value::mapping({{"cpu", host.info().name},
                                    {"cores", host.info().compute_units},
                                    {"architecture", system.machine},
                                    {"kernel", system.release}});
    const std::string governor = labelled_text("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    if (!governor.empty()) {
        machine.set("governor", governor);
    }
    double load = 0;
    getloadavg(&load, 1);
    machine.set("load", std::round(load * 100) / 100);
    machine.set("emulated", is_emulated());
    return machine;
}

std::vector<std::string> timing_warnings(const Value& machine, const std::string& build_type, int threads) {
    std::vector<std::string> warnings;
    if (lowercase(build_type) == "debug") {
        warnings.emplace_back("this is a debug build, so the built-in CPU kernels and the rooflines are slow");
    }
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    warnings.emplace_back("this build has a sanitizer, so the built-in CPU kernels and the rooflines are slow");
#endif
    if (machine.at("emulated").boolean()) {
        warnings.emplace_back("the processor is emulated, so times say nothing about real hardware");
    }
    if (const Value* governor = machine.find("governor"); governor != nullptr && !governor->is_word("performance")) {
        warnings.push_back(
            fmt::format("the CPU governor is '{}', not 'performance', so the clock may vary", governor->text()));
    }
    const int64_t cores = machine.at("cores").integer();
    if (threads > cores) {
        warnings.push_back(fmt::format("{} threads share {}", threads, plural(cores, "core")));
    }
    // The load counts the whole machine, not only the cores that this process may use.
    const auto all_cores = std::max<int64_t>(cores, std::thread::hardware_concurrency());
    if (const double load = machine.at("load").real(); load > std::max(1.0, static_cast<double>(all_cores) / 2)) {
        warnings.push_back(fmt::format("the machine is busy (load {:.1f} on {}), so times may be long and noisy", load,
                                       plural(all_cores, "core")));
    }
    return warnings;
}

}  // namespace aclbench

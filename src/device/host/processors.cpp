#include "device/host/processors.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "base/system_limits.h"
#include "base/text.h"

namespace aclbench {
namespace {

/// From the fields of the register MIDR_EL1. A part that is not listed is still told from all others by its number.
std::string arm_core_name(int64_t implementer, int64_t part) {
    static const std::map<int64_t, const char*> implementers{
        {0x41, "Arm"},    {0x42, "Broadcom"}, {0x43, "Cavium"},  {0x46, "Fujitsu"}, {0x48, "HiSilicon"},
        {0x4e, "NVIDIA"}, {0x51, "Qualcomm"}, {0x53, "Samsung"}, {0x61, "Apple"},   {0xc0, "Ampere"}};
    static const std::map<int64_t, const char*> parts_by_arm{
        {0xd03, "Cortex-A53"},  {0xd04, "Cortex-A35"},  {0xd05, "Cortex-A55"},  {0xd07, "Cortex-A57"},
        {0xd08, "Cortex-A72"},  {0xd09, "Cortex-A73"},  {0xd0a, "Cortex-A75"},  {0xd0b, "Cortex-A76"},
        {0xd0c, "Neoverse-N1"}, {0xd0d, "Cortex-A77"},  {0xd40, "Neoverse-V1"}, {0xd41, "Cortex-A78"},
        {0xd44, "Cortex-X1"},   {0xd46, "Cortex-A510"}, {0xd47, "Cortex-A710"}, {0xd48, "Cortex-X2"},
        {0xd49, "Neoverse-N2"}, {0xd4d, "Cortex-A715"}, {0xd4e, "Cortex-X3"},   {0xd4f, "Neoverse-V2"},
        {0xd80, "Cortex-A520"}, {0xd81, "Cortex-A720"}, {0xd82, "Cortex-X4"}};
    const auto maker = implementers.find(implementer);
    const auto core = implementer == 0x41 ? parts_by_arm.find(part) : parts_by_arm.end();
    return fmt::format("{} {}",
                       maker != implementers.end() ? maker->second : fmt::format("implementer {:#x}", implementer),
                       core != parts_by_arm.end() ? core->second : fmt::format("part {:#05x}", part));
}

std::map<int, std::string> names_by_processor(const std::string& root) {
    std::map<int, std::string> names;
    std::ifstream file(root + "/proc/cpuinfo");
    int processor = 0;
    int64_t implementer = 0;
    for (std::string line; std::getline(file, line);) {
        const std::string value = line.substr(std::min(line.find_first_not_of(": ", line.find(':')), line.size()));
        const int64_t number = std::strtoll(value.c_str(), nullptr, 0);
        if (line.starts_with("processor")) {
            processor = static_cast<int>(number);
        } else if (line.starts_with("model name")) {
            names[processor] = value;
        } else if (line.starts_with("CPU implementer")) {
            implementer = number;
        } else if (line.starts_with("CPU part")) {
            // This line follows any model name and replaces it, since on Arm that name is the same for every core.
            names[processor] = arm_core_name(implementer, number);
        }
    }
    return names;
}

std::vector<int> allowed_processors() {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::vector<int> processors;
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
        processors.insert(processors.end(), CPU_ISSET(processor, &allowed) ? 1 : 0, processor);
    }
    return processors;
}

}  // namespace

std::vector<CoreKind> core_kinds(const std::vector<int>& processors, const std::string& root) {
    std::map<int, std::string> names = names_by_processor(root);
    std::vector<CoreKind> kinds;
    for (const int processor : processors) {
        const auto known = std::ranges::find(kinds, names[processor], &CoreKind::name);
        (known != kinds.end() ? *known : kinds.emplace_back(CoreKind{names[processor], {}}))
            .processors.push_back(processor);
    }
    // Where the kernel gives neither figure, the big cores usually have the higher numbers.
    std::ranges::stable_sort(kinds, std::greater(), [&](const CoreKind& kind) {
        const std::string folder = fmt::format("{}/sys/devices/system/cpu/cpu{}/", root, kind.processors.back());
        return std::tuple(labelled_number(folder + "cpu_capacity"),
                          labelled_number(folder + "cpufreq/cpuinfo_max_freq"), kind.processors.back());
    });
    return kinds;
}

std::string processor_name() {
    std::vector<std::string> names;
    for (const CoreKind& kind : core_kinds(allowed_processors())) {
        names.insert(names.end(), kind.name.empty() ? 0 : 1, kind.name);
    }
    utsname system{};
    uname(&system);
    return names.empty() ? system.machine : join(names, " + ");
}

void keep_to_one_kind_of_core() {
    if (const std::vector<CoreKind> kinds = core_kinds(allowed_processors()); kinds.size() > 1) {
        cpu_set_t fastest;
        CPU_ZERO(&fastest);
        for (const int processor : kinds.front().processors) {
            CPU_SET(processor, &fastest);
        }
        sched_setaffinity(0, sizeof fastest, &fastest);
    }
}

}  // namespace aclbench

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "base/system_limits.h"
#include "device/host/processors.h"

namespace aclbench {
namespace {

/// A made-up /proc and /sys.
class MadeUpMachine : public testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(root_); }

    void write(const std::string& path, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
        std::ofstream(root_ + path) << text << '\n';
    }

    std::string root_ = testing::TempDir() + "machine-" + std::to_string(getpid());
};

TEST_F(MadeUpMachine, LimitsAboveTheLeafCountInVersion2) {
    write("/proc/self/cgroup", "0::/job/step/task");
    write("/sys/fs/cgroup/job/step/task/memory.max", "max");
    write("/sys/fs/cgroup/job/step/task/cpu.max", "max 100000");
    EXPECT_EQ(cgroup_memory_left(root_), std::nullopt);
    EXPECT_EQ(cgroup_processor_quota(root_), std::nullopt);

    write("/sys/fs/cgroup/job/step/memory.max", "5000");
    write("/sys/fs/cgroup/job/memory.max", "6000");
    write("/sys/fs/cgroup/job/memory.stat", "anon 2000\nfile 3000\nshmem 500");
    write("/sys/fs/cgroup/job/cpu.max", "250000 100000");
    EXPECT_EQ(cgroup_memory_left(root_), 3500);
    EXPECT_EQ(cgroup_processor_quota(root_), 2);

    write("/sys/fs/cgroup/job/memory.stat", "anon 9223372036854775807\nshmem 9223372036854775807");
    EXPECT_EQ(cgroup_memory_left(root_), 0);
}

TEST_F(MadeUpMachine, AContainerOfVersion1SeesOnlyTheTopOfItsPath) {
    write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f\n0::/");
    write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "4096");
    write("/sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 1000\ntotal_shmem 96");
    write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
    EXPECT_EQ(cgroup_memory_left(root_), 3000);
    EXPECT_EQ(cgroup_processor_quota(root_), std::nullopt);
    write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
    EXPECT_EQ(cgroup_processor_quota(root_), 1);
}

TEST_F(MadeUpMachine, ArmCoresAreNamedAndTheFastestKindComesFirst) {
    std::string text;
    const std::vector<std::pair<std::string, std::string>> cores{
        {"0x41", "0xd0b"}, {"0x41", "0xd05"}, {"0x41", "0xd05"}, {"0x51", "0x001"}};
    for (size_t index = 0; index < cores.size(); ++index) {
        text += "processor\t: " + std::to_string(index) + "\nCPU implementer\t: " + cores[index].first +
                "\nCPU part\t: " + cores[index].second + "\n\n";
    }
    write("/proc/cpuinfo", text);
    write("/sys/devices/system/cpu/cpu0/cpu_capacity", "1024");
    write("/sys/devices/system/cpu/cpu2/cpu_capacity", "414");

    const std::vector<CoreKind> kinds = core_kinds({0, 1, 2, 3}, root_);
    ASSERT_EQ(kinds.size(), 3);
    EXPECT_EQ(kinds[0].name, "Arm Cortex-A76");
    EXPECT_EQ(kinds[1].name, "Arm Cortex-A55");
    EXPECT_EQ(kinds[1].processors, (std::vector{1, 2}));
    EXPECT_EQ(kinds[2].name, "Qualcomm part 0x001");
    EXPECT_EQ(core_kinds({1, 2}, root_).size(), 1);
}

}  // namespace
}  // namespace aclbench

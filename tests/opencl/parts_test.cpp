#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "device/accelerator/binary_cache.h"
#include "device/opencl/event_clock.h"
#include "device/opencl/oclgrind_log.h"

namespace aclbench {
namespace {

TEST(BinaryCache, ReturnsOnlyWhatWasStoredUnderThatKeyAndIsWhole) {
    const std::string folder = testing::TempDir() + "aclbench-cache-" + std::to_string(getpid());
    const BinaryCache cache(folder);
    const std::string binary("a\nb\0c", 5);
    EXPECT_FALSE(cache.load("key"));
    cache.store("key", binary);
    EXPECT_EQ(cache.load("key"), binary);
    EXPECT_FALSE(cache.load("other key"));

    const std::filesystem::path file = *std::filesystem::directory_iterator(folder);
    for (auto size = std::filesystem::file_size(file); size-- > 0;) {
        std::filesystem::resize_file(file, size);
        EXPECT_FALSE(cache.load("key")) << size;
    }
    std::filesystem::remove_all(folder);
}

TEST(BinaryCache, RemovesWhatWasUsedLongestAgoAndNothingForeign) {
    const std::string folder = testing::TempDir() + "aclbench-full-cache-" + std::to_string(getpid());
    const std::string binary(100'000, 'b');
    const BinaryCache cache(folder, 250'000);
    const auto let_an_hour_pass = [&] {
        for (const auto& file : std::filesystem::directory_iterator(folder)) {
            std::filesystem::last_write_time(file, file.last_write_time() - std::chrono::hours(1));
        }
    };
    cache.store("first", binary);
    std::ofstream(folder + "/notes.txt") << binary;
    let_an_hour_pass();
    cache.store("second", binary);
    let_an_hour_pass();
    EXPECT_TRUE(cache.load("first"));
    cache.store("third", binary);
    EXPECT_TRUE(cache.load("first"));
    EXPECT_FALSE(cache.load("second"));
    EXPECT_TRUE(cache.load("third"));
    EXPECT_TRUE(std::filesystem::exists(folder + "/notes.txt"));
    std::filesystem::remove_all(folder);
}

TEST(BinaryCache, SurvivesAFolderThatCannotBeMade) {
    const BinaryCache cache("/dev/null/programs");
    cache.store("key", "binary");
    EXPECT_FALSE(cache.load("key"));
}

TEST(EventClock, PrefersEventsUnlessTheHostContradictsThem) {
    EventClock clock;
    EXPECT_EQ(clock.believed_ns(6e3, 30e3), 6e3);
    EXPECT_EQ(clock.believed_ns(1, 30e3), 30e3);
    EXPECT_EQ(clock.believed_ns(-5e3, 30e3), 30e3);
    EXPECT_EQ(clock.believed_ns(90e3, 30e3), 30e3);
}

TEST(EventClock, GivesUpOnEventsInAnotherUnitButNotOnABusyHost) {
    EventClock in_ticks;
    EventClock busy;
    busy.believed_ns(0.9e6, 1e6);
    for (int wait = 0; wait < 20; ++wait) {
        in_ticks.believed_ns(24e3, 1e6);
        busy.believed_ns(24e3, 1e6);
    }
    EXPECT_EQ(in_ticks.believed_ns(24e3, 1e6), 1e6);
    EXPECT_EQ(busy.believed_ns(24e3, 1e6), 24e3);
}

TEST(OclgrindLog, QuotesEachFilesOwnLineOnce) {
    const std::string message =
        "\nInvalid read of size 4 at global memory address 0x1000000000010\n\tKernel: k\n"
        "\tEntity: Global(2,0,0) Local(2,0,0) Group(0,0,0)\n\t  %1 = load i32\n"
        "\tAt line 2 (column 8) of b.cl:\n\t  the wrong line\n\t\n";
    std::istringstream log(message + message + "\nSomething new\n\tKernel: k\n");
    const std::vector<DeviceFinding> findings =
        parse_oclgrind_log(log, {{"b.cl", "#line 1 \"a.cl\"\na1\na2\n#line 1 \"b.cl\"\nb1\n  b2\r\n", ""}});
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_EQ(findings[0].kind, DeviceFinding::Kind::out_of_bounds);
    EXPECT_EQ(findings[0].message,
              "Invalid read of size 4 at global memory in kernel k, work-item (2,0,0), at b.cl:2 `b2`");
    EXPECT_EQ(findings[1].kind, DeviceFinding::Kind::other);
}

}  // namespace
}  // namespace aclbench

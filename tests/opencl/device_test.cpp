// Runs on the first OpenCL device. tests/e2e/test_opencl.py runs it again on Intel's runtime and under Oclgrind.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "device/devices.h"
#include "op/launcher.h"

namespace aclbench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

const ProgramSource test_program{"cases.cl", R"(
kernel void add(global float* out, global const float* in, float amount, int count) {
    const int i = get_global_id(0);
    if (i < count) out[i] = (in ? in[i] : 0) + amount;
}
__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void reverse(global float* data, local float* shared) {
    shared[get_local_id(0)] = data[get_local_id(0)];
    data[get_local_id(0)] = shared[3 - get_local_id(0)];
}
)",
                                 ""};

class OnDevice : public testing::Test {
protected:
    static Device& device() {
        static Device* const opened =
            open_device({DeviceApi::opencl, 0}).release();  // Drivers abort if released at exit.
        return *opened;
    }

    static Launch add(Argument out, Argument in, int count) {
        return {test_program, "add", {out, in, ValueArgument::of(1.5F), ValueArgument::of(count)}, {count}, {4}};
    }

    static std::unique_ptr<Kernel> instantiate(std::vector<Launch> launches) {
        return device().launcher()->instantiate({std::move(launches), {}});
    }

    /// Holds 0, 1, 2 and so on.
    static std::unique_ptr<Buffer> counting(int64_t count, int64_t alignment = 1) {
        std::unique_ptr<Buffer> buffer = device().allocate({count * 4, alignment, BufferRequest::Edge::back});
        auto* values = reinterpret_cast<float*>(buffer->map(Buffer::Access::overwrite));
        std::iota(values, values + count, 0.0F);
        buffer->unmap();
        return buffer;
    }

    static std::vector<float> contents(Buffer& buffer, int64_t count) {
        const auto* values = reinterpret_cast<float*>(buffer.map(Buffer::Access::read));
        std::vector<float> copy(values, values + count);
        buffer.unmap();
        return copy;
    }
};

TEST_F(OnDevice, RunsOnceLaunchesInPrepareOnlyAndRoundsTheRangeUp) {
    Launch packing = add(WorkspaceArgument{}, TensorArgument{0}, 3);
    packing.once = true;
    const auto kernel = instantiate({packing, add(TensorArgument{0}, WorkspaceArgument{}, 3)});
    const auto data = counting(3);
    const auto workspace = counting(3);
    const TensorPack pack{{{nullptr, data->handle()}}, workspace->handle()};
    kernel->prepare(pack);
    kernel->run(pack, {}, 0);
    kernel->run(pack, {}, 0);
    EXPECT_THAT(contents(*data, 3), testing::ElementsAre(3, 4, 5));
    EXPECT_TRUE(device().take_findings().empty());
}

TEST_F(OnDevice, PassesNullForAnAbsentTensor) {
    const auto data = counting(2);
    instantiate({add(TensorArgument{0}, TensorArgument{-1}, 2)})->run({{{nullptr, data->handle()}}}, {}, 0);
    EXPECT_THAT(contents(*data, 2), testing::ElementsAre(1.5, 1.5));
}

TEST_F(OnDevice, ShowsAStorePastTheEnd) {
    const auto data = counting(3);
    const auto kernel = instantiate({add(TensorArgument{0}, TensorArgument{-1}, 4)});
    kernel->run({{{nullptr, data->handle()}}}, {}, 0);
    device().finish();
    if (device().info().simulated) {
        const std::vector<DeviceFinding> findings = device().take_findings();
        ASSERT_EQ(findings.size(), 1U);
        EXPECT_EQ(findings[0].kind, DeviceFinding::Kind::out_of_bounds);
        EXPECT_THAT(findings[0].message, HasSubstr("cases.cl:4 `if (i < count) out[i]"));
    } else {
        ASSERT_GE(data->band_after(), 4);
        EXPECT_EQ(contents(*data, 4).back(), 1.5);
    }
}

TEST_F(OnDevice, TheSimulatorFindsARaceEvenAfterThousandsOfFindings) {
    if (!device().info().simulated) {
        GTEST_SKIP() << "needs Oclgrind";
    }
    const auto data = counting(4);
    const TensorPack pack{{{nullptr, data->handle()}}};
    instantiate({add(TensorArgument{0}, TensorArgument{-1}, 2000)})->run(pack, {}, 0);
    device().finish();
    EXPECT_EQ(device().take_findings().size(), 1U);
    instantiate({{test_program, "reverse", {TensorArgument{0}, LocalArgument{16}}, {4}, {4}}})->run(pack, {}, 0);
    device().finish();
    EXPECT_THAT(device().take_findings(),
                testing::Contains(testing::Field(&DeviceFinding::kind, DeviceFinding::Kind::race)));
}

TEST_F(OnDevice, KeepsThePromisedAlignmentAgainstAGuardPage) {
    if (device().info().kind != DeviceInfo::Kind::cpu) {
        GTEST_SKIP() << "needs a CPU device";
    }
    ASSERT_TRUE(device().info().has_guard_pages);
    const auto data = counting(3);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(data->host_address()) % device().info().base_alignment_bytes, 0U);
    EXPECT_EQ(data->band_after(), device().info().base_alignment_bytes - 12);
}

TEST_F(OnDevice, NamesWhatIsWrongWithALaunch) {
    const auto with = [](auto change) {
        return [change] {
            Launch launch = add(TensorArgument{0}, TensorArgument{0}, 4);
            change(launch);
            instantiate({launch});
        };
    };
    EXPECT_THAT(with([](Launch& launch) { launch.entry = "ad"; }), ThrowsMessage<SignatureError>(HasSubstr("'add'")));
    EXPECT_THAT(with([](Launch& launch) { launch.arguments.pop_back(); }),
                ThrowsMessage<SignatureError>(HasSubstr("takes 4 arguments, but is given 3")));
    EXPECT_THAT(with([](Launch& launch) { launch.arguments[1] = ValueArgument::of(int64_t{1}); }),
                ThrowsMessage<SignatureError>(HasSubstr("in', takes a buffer, but is given a value")));
    EXPECT_THAT(with([](Launch& launch) { launch.arguments[3] = ValueArgument::of(int64_t{1}); }),
                ThrowsMessage<SignatureError>(HasSubstr("'int count', does not take a value of 8 bytes")));
    EXPECT_THAT(with([](Launch& launch) { launch.local = {1 << 20}; }),
                ThrowsMessage<Refusal>(HasSubstr("local size of 1048576")));
    EXPECT_THAT(with([](Launch& launch) {
                    launch = {test_program, "reverse", {TensorArgument{0}, LocalArgument{16}}, {4}, {2}};
                }),
                ThrowsMessage<Refusal>(HasSubstr("requires a local size of 4x1x1")));
    EXPECT_THAT(with([](Launch& launch) {
                    launch = {test_program, "reverse", {TensorArgument{0}, LocalArgument{1 << 30}}, {4}, {4}};
                }),
                ThrowsMessage<Refusal>(HasSubstr("local memory")));
    EXPECT_THROW(device().allocate({int64_t{1} << 50}), OutOfMemory);
}

TEST_F(OnDevice, RemembersAFailedBuild) {
    const ProgramSource broken{"broken.cl", "\nkernel void f() { undeclared = 1; }", ""};
    EXPECT_FALSE(device().launcher()->can_build(broken));
    const double spent = device().compile_ns();
    EXPECT_GT(spent, 0);
    const auto attempt = [&] { instantiate({{broken, "f", {}, {1}, {}}}); };
    const char* place = device().info().simulated ? "broken.cl" : "broken.cl:2";  // Oclgrind's log ignores #line.
    EXPECT_THAT(attempt, ThrowsMessage<BuildError>(AllOf(HasSubstr(place), HasSubstr("undeclared"))));
    EXPECT_EQ(device().compile_ns(), spent);
}

TEST_F(OnDevice, TimeWaitsForAllLaunches) {
    const auto data = counting(1);
    const auto kernel = instantiate({add(TensorArgument{0}, TensorArgument{0}, 1)});
    const double time = device().time([&] {
        for (int call = 0; call < 20; ++call) {
            kernel->run({{{nullptr, data->handle()}}}, {}, 0);
        }
    });
    EXPECT_GT(time, 0);
    const auto* in_place = reinterpret_cast<const float*>(data->host_address());
    EXPECT_EQ(in_place != nullptr ? *in_place : contents(*data, 1)[0], 30);
}

TEST_F(OnDevice, ReadsABufferAsAnImageOrSaysWhyNot) {
    const ProgramSource reader{"image.cl", R"(
kernel void pick(global float4* out, read_only image2d_t image) {
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    *out = read_imagef(image, nearest, (int2)(1, 1));
})",
                               ""};
    const int64_t row = 4 * std::max<int64_t>(device().info().image_pitch_alignment_pixels, 2);
    const auto make = [&] {
        return instantiate({{reader, "pick", {TensorArgument{1}, ImageArgument{0, 2, 2, row * 4}}, {1}, {}}});
    };
    if (!device().info().has_image_from_buffer) {
        EXPECT_THAT(make, ThrowsMessage<Refusal>(HasSubstr("cl_khr_image2d_from_buffer")));
        return;
    }
    const auto kernel = make();
    const TensorDesc desc = TensorDesc::dense("weights", Role::constant, DType::f32, {2 * row + 1});
    for (int move = 0; move < 2; ++move) {
        const auto pixels = counting(desc.count(), kernel->requirements().alignment);
        const auto out = counting(4);
        kernel->run({{{&desc, pixels->handle()}, {nullptr, out->handle()}}}, {}, 0);
        EXPECT_THAT(contents(*out, 4), testing::ElementsAre(row + 4, row + 5, row + 6, row + 7));
    }
}

}  // namespace
}  // namespace aclbench

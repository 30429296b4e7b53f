#include <algorithm>
#include <array>
#include <bit>

#include "base/arithmetic.h"
#include "device/accelerator/launch_limits.h"
#include "measure/workloads.h"
#include "op/embedded_program.h"

namespace aclbench {
namespace {

/// How roofline.cl's streams divide their chunks: `run` for each item, in work-groups of `group`.
struct StreamShape {
    int64_t group;
    int32_t run;
};

int64_t power_of_two_up_to(int64_t limit) {
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(limit, 1))));
}

class DeviceWorkloads final : public Workloads {
public:
    explicit DeviceWorkloads(Device& device)
        : device_(device),
          on_cpu_(device.info().kind == DeviceInfo::Kind::cpu),
          group_(on_cpu_ ? 1 : power_of_two_up_to(std::min<int64_t>(256, device.info().max_work_group_size / 2))),
          chunk_bytes_(on_cpu_ ? 64 : 16),
          stream_program_(program(on_cpu_ ? "-DCHUNK=uint16 -DHAS_NONTEMPORAL_STORE" : "-DCHUNK=uint4")) {
        if (on_cpu_ && !device.launcher()->can_build(stream_program_)) {
            stream_program_ = program("-DCHUNK=uint16");
        }
    }

    std::vector<Arithmetic> arithmetic(DType dtype, int64_t rounds, int /*threads*/) override {
        std::vector<Arithmetic> ways;
        const auto add = [&](const std::string& options, int64_t operations_per_step, bool optional) {
            if (const ProgramSource source = program(options); !optional || device_.launcher()->can_build(source)) {
                ways.push_back(multiply_adds(source, rounds, operations_per_step));
            }
        };
        const auto add_vectors = [&](const char* lane, int width, const char* more, bool optional) {
            add(fmt::format("-DLANE={0} -DNUMBER={0}{1}{2}", lane, width > 1 ? std::to_string(width) : "", more),
                2 * width, optional);
        };
        add_vectors("float", on_cpu_ ? 8 : 1, "", false);
        if (rounds == 1) {  // A probe uses only the first, and each of the others costs a compilation.
            return ways;
        }
        if (!is_cuda()) {  // Its threads have no vectors.
            add_vectors("float", on_cpu_ ? 16 : 4, "", false);
        }
        if (dtype == DType::f16 && device_.info().extensions.find("cl_khr_fp16") != std::string::npos) {
            add_vectors("half", on_cpu_ ? 16 : 2, " -DHALF", true);
        } else if (!is_float(dtype)) {
            add_vectors("ushort", on_cpu_ ? 16 : is_cuda() ? 1 : 2, "", false);
        }
        if (item_size(dtype) <= 2 && device_.info().vendor.starts_with("NVIDIA")) {
            // A warp of 32 multiplies 16x16 by 16x8, or twice that depth in integers.
            const int kind = dtype == DType::f16 ? 0 : dtype == DType::bf16 ? 1 : 2;
            add(fmt::format("-DTENSOR_CORES={}", kind), kind == 2 ? 256 : 128, true);
        }
        return ways;
    }

    std::vector<Work> streams(Traffic traffic, Buffer& from, Buffer& to, int64_t offset, int64_t bytes,
                              int /*threads*/) override {
        constexpr std::array entries{"copy", "read", "fill", "update"};
        const char* entry = entries.at(static_cast<size_t>(traffic));
        const int64_t first = offset / chunk_bytes_;
        const int64_t count = bytes / chunk_bytes_;
        std::vector<Work> ways{stream(entry, from, to, first, count, usual_shape(count))};
        if (!on_cpu_) {
            ways.push_back(stream(entry, from, to, first, count, {group_, 1}));
            ways.push_back(stream(entry, from, to, first, count, {group_, 16}));
        } else if (traffic == Traffic::copy) {
            ways.push_back(stream("copy_past_cache", from, to, first, count, usual_shape(count)));
        }
        return ways;
    }

    Work sweep(Buffer& buffer, int64_t bytes, int threads) override {
        return streams(Traffic::read, buffer, buffer, 0, bytes, threads).front();
    }

    Work fill(Buffer& buffer, int64_t bytes) override {
        return stream("fill", buffer, buffer, 0, bytes / chunk_bytes_, usual_shape(bytes / chunk_bytes_));
    }

    Work copy(Buffer& from, Buffer& to, int64_t bytes) override {
        const int64_t chunks = bytes / chunk_bytes_;
        return [body = stream("copy", from, to, 0, chunks, usual_shape(chunks)),
                tail = stream("copy_tail", from, to, chunks * chunk_bytes_, bytes % chunk_bytes_, {1, 64})] {
            body();
            tail();
        };
    }

    Work scatter(Buffer& table, int64_t values, Buffer& to, int64_t count, int64_t item_bytes) override {
        const int32_t run = on_cpu_ ? 1024 : 1;
        const std::vector<Argument> arguments{TensorArgument{0},         TensorArgument{1},
                                              ValueArgument::of(values), ValueArgument::of(count),
                                              ValueArgument::of(run),    ValueArgument::of(item_bytes)};
        return as_work({stream_program_, "write_places", arguments, {ceil_div(count, run)}, {1}},
                       {{{nullptr, table.handle()}, {nullptr, to.handle()}}});
    }

private:
    bool is_cuda() const { return device_.info().api == DeviceApi::cuda; }

    ProgramSource program(std::string options) const {
        return embedded_program(is_cuda() ? std::vector<std::string>{"opencl_words.cuh", "roofline.cl"}
                                          : std::vector<std::string>{"roofline.cl"},
                                std::move(options));
    }

    StreamShape usual_shape(int64_t chunks) const {
        const int64_t share = ceil_div(chunks, 4 * device_.info().compute_units);
        return {group_, static_cast<int32_t>(on_cpu_ ? std::clamp<int64_t>(share, 256, 1 << 14) : 4)};
    }

    /// The kernels do the same work in groups of any size.
    Work as_work(Launch launch, TensorPack pack) {
        const std::shared_ptr<Kernel> kernel = instantiate_to_fit(device_, [&](const Device& limited) {
            const DeviceInfo& info = limited.info();
            launch.local = {power_of_two_up_to(
                std::min({launch.local[0], info.max_work_group_size, info.max_work_item_sizes.at(0)}))};
            return LaunchPlan{{launch}, {}};
        });
        return [kernel, pack = std::move(pack)] { kernel->run(pack, {}, 0); };
    }

    Arithmetic multiply_adds(const ProgramSource& source, int64_t rounds, int64_t operations_per_step) {
        constexpr int64_t chains = 12;
        const int64_t items = device_.info().compute_units * group_ * 8;
        const int64_t steps = rounds * (on_cpu_ ? 4096 : operations_per_step >= 128 ? 128 : 512);
        const std::vector<Argument> arguments{TensorArgument{-1}, ValueArgument::of(static_cast<int32_t>(steps)),
                                              ValueArgument::of(0.999F)};
        return {as_work({source, "multiply_add", arguments, {items}, {group_}}, {}),
                static_cast<double>(items * steps * chains * operations_per_step)};
    }

    Work stream(const char* entry, Buffer& from, Buffer& to, int64_t first, int64_t count, StreamShape shape) {
        const std::vector<Argument> arguments{TensorArgument{0}, TensorArgument{1}, ValueArgument::of(first),
                                              ValueArgument::of(count), ValueArgument::of(shape.run)};
        return as_work({stream_program_, entry, arguments, {ceil_div(count, shape.run)}, {shape.group}},
                       {{{nullptr, from.handle()}, {nullptr, to.handle()}}});
    }

    Device& device_;
    bool on_cpu_;
    int64_t group_;
    int64_t chunk_bytes_;
    ProgramSource stream_program_;
};

}  // namespace

std::unique_ptr<Workloads> make_device_workloads(Device& device) {
    return std::make_unique<DeviceWorkloads>(device);
}

}  // namespace aclbench

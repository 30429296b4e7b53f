#include <cstring>

#include "measure/host_loops.h"
#include "measure/workloads.h"

namespace aclbench {
namespace {

/// Lets the harness's own loops run on the threads that the kernels under test use.
class LoopKernel final : public Kernel {
public:
    explicit LoopKernel(std::function<void(int64_t, int64_t)> body) : body_(std::move(body)) {}

    Requirements requirements() const override { return {}; }
    void run(const TensorPack& /*pack*/, const Window& window, int /*thread*/) const override {
        body_(window.begin[0], window.end[0]);
    }

private:
    std::function<void(int64_t, int64_t)> body_;
};

std::byte* host_bytes(Buffer& buffer) {
    return static_cast<std::byte*>(buffer.handle());
}

class HostWorkloads final : public Workloads {
public:
    explicit HostWorkloads(Scheduler& scheduler) : scheduler_(scheduler) {}

    std::vector<Arithmetic> arithmetic(DType dtype, int64_t rounds, int threads) override {
        const int64_t steps = rounds * 40'000;
        std::vector<Arithmetic> ways;
        for (const ArithmeticLoop loop : arithmetic_loops(dtype)) {
            ways.push_back({spread(threads, threads, [=](int64_t, int64_t) { loop(steps); }),
                            loop(1) * static_cast<double>(steps * threads)});
        }
        return ways;
    }

    std::vector<Work> streams(Traffic traffic, Buffer& from, Buffer& to, int64_t offset, int64_t bytes,
                              int threads) override {
        std::vector<Work> ways;
        for (const StreamLoop loop : stream_loops(traffic)) {
            const auto part = [loop, source = host_bytes(from) + offset, target = host_bytes(to) + offset](
                                  int64_t begin, int64_t end) {
                loop(source + begin * stream_unit, target + begin * stream_unit, (end - begin) * stream_unit);
            };
            ways.push_back(spread(bytes / stream_unit, threads, part));
        }
        return ways;
    }

    /// Each thread reads it all, since they need not share a cache.
    Work sweep(Buffer& buffer, int64_t bytes, int threads) override {
        const StreamLoop loop = stream_loops(Traffic::read).front();
        return spread(threads, threads,
                      [=, first = host_bytes(buffer)](int64_t, int64_t) { loop(first, first, bytes); });
    }

    Work fill(Buffer& buffer, int64_t bytes) override {
        return [words = reinterpret_cast<uint64_t*>(host_bytes(buffer)), bytes] {
            for (int64_t index = 0; index < bytes / 8; ++index) {
                words[index] = index * 0x9e3779b97f4a7c15ULL;
            }
        };
    }

    Work copy(Buffer& from, Buffer& to, int64_t bytes) override {
        return [source = host_bytes(from), target = host_bytes(to), bytes] { std::memcpy(target, source, bytes); };
    }

    Work scatter(Buffer& table, int64_t values, Buffer& to, int64_t count, int64_t item_bytes) override {
        return [offsets = reinterpret_cast<const int64_t*>(host_bytes(table)), source = host_bytes(table) + values,
                target = host_bytes(to), count, item_bytes] {
            for (int64_t index = 0; index < count; ++index) {
                std::memcpy(target + offsets[index], source + index * item_bytes, item_bytes);
            }
        };
    }

private:
    Work spread(int64_t cells, int threads, std::function<void(int64_t, int64_t)> body) {
        return [this, threads, kernel = std::make_shared<LoopKernel>(std::move(body)),
                windows = split_grid({{cells, 1, 1}}, threads)] {
            scheduler_.run(*kernel, {}, windows, threads, Schedule::Strategy::fixed);
        };
    }

    Scheduler& scheduler_;
};

}  // namespace

std::unique_ptr<Workloads> make_host_workloads(Scheduler& scheduler) {
    return std::make_unique<HostWorkloads>(scheduler);
}

}  // namespace aclbench

#include <algorithm>
#include <cstring>
#include <functional>

#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/top_k/top_k.h"

namespace aclbench::top_k {
namespace {

/// Collects candidates that beat the k-th best so far, and thins them to k whenever there are twice as many. A
/// candidate is its key above its inverted index, so that the first of equal elements wins.
template <class Bits>
class Selection final : public Kernel {
    using Candidate = std::conditional_t<sizeof(Bits) == 8, __int128_t, uint64_t>;
    /// Holds every key, and -1.
    using Threshold = std::conditional_t<sizeof(Bits) == 8, __int128_t, int64_t>;

public:
    explicit Selection(const Problem& problem)
        : lines_(Lines::of(problem)), room_(std::max<int64_t>(2 * lines_.k, 64)), threads_(problem.threads) {}

    Requirements requirements() const override {
        Requirements wanted;
        wanted.workspace_bytes = threads_ * room_ * int64_t{sizeof(Candidate)};
        wanted.grid = {{position_count(lines_.across), 1, 1}, ceil_div(16384, lines_.along.extent)};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        Candidate* best = static_cast<Candidate*>(pack.workspace) + thread * room_;
        const PerTensor& steps = lines_.along.strides;
        const int64_t index_bytes = pack[2].desc->item_bytes();
        for (int64_t line = window.begin[0]; line < window.end[0]; ++line) {
            const PerTensor at = offsets_at(lines_.across, line);
            const Bits* src = pack[0].first<const Bits>() + at[1];
            select(src, best);
            for (int64_t rank = 0; rank < lines_.k; ++rank) {
                const int64_t index = ~static_cast<uint32_t>(best[rank]);
                pack[1].first<Bits>()[at[0] + rank * steps[0]] = src[index * steps[1]];
                std::memcpy(pack[2].first<std::byte>() + (at[2] + rank * steps[2]) * index_bytes, &index, index_bytes);
            }
        }
    }

private:
    /// Leaves the k best in order.
    void select(const Bits* src, Candidate* best) const {
        const Ranking ranking = lines_.ranking;
        const int64_t step = lines_.along.strides[1];
        int64_t held = 0;
        Threshold threshold = -1;
        for (int64_t index = 0, length = lines_.along.extent; index < length; ++index) {
            const Bits bits = src[index * step];
            if (const Threshold key = sizeof bits == 8 ? ranking.wide_key(bits) : ranking.key(bits); key > threshold) {
                best[held++] = static_cast<Candidate>(key) << 32 | ~static_cast<uint32_t>(index);
                if (held == room_) {
                    held = lines_.k;
                    std::nth_element(best, best + held - 1, best + room_, std::greater());
                    threshold = static_cast<Threshold>(best[held - 1] >> 32);
                }
            }
        }
        std::sort(best, best + held, std::greater());
    }

    Lines lines_;
    int64_t room_;
    int64_t threads_;
};

std::unique_ptr<Kernel> configure(const Problem& problem) {
    switch (item_size(problem.dtype())) {
        case 1:
            return std::make_unique<Selection<uint8_t>>(problem);
        case 2:
            return std::make_unique<Selection<uint16_t>>(problem);
        case 4:
            return std::make_unique<Selection<uint32_t>>(problem);
        default:
            return std::make_unique<Selection<uint64_t>>(problem);
    }
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"select", configure, [](const Problem& problem) { Lines::of(problem); }}};
}

}  // namespace aclbench::top_k

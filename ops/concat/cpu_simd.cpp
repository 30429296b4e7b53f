#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/concat/concat.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/concat/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/map-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::concat::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;

struct Same {
    template <class Vector>
    static HWY_INLINE Vector of(Vector words, Floats /*parameter*/) {
        return words;
    }
};

rowwise::MapRoutine copy_routine(int64_t word_bytes) {
    return word_bytes == 4   ? map_rows<Plain<uint32_t>, Same, 1>
           : word_bytes == 2 ? map_rows<Plain<uint16_t>, Same, 1>
                             : map_rows<Plain<uint8_t>, Same, 1>;
}

}  // namespace
}  // namespace aclbench::concat::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::concat {
namespace {

HWY_EXPORT(copy_routine);

/// A cell is the same share of every input. Where the inputs take turns in the output's rows, they so fill the same
/// cache lines at about the same time.
class CopyKernel final : public Kernel {
public:
    explicit CopyKernel(const Problem& problem)
        : word_bytes_(std::min<int64_t>(problem.output().item_bytes(), 4)),
          cells_(ceil_div(problem.output().count(), cell)),
          cells_per_turn_(turn_bytes / cell / problem.output().item_bytes() * std::ssize(problem.tensors)) {
        copies_ = copies_of(problem, word_bytes_);
        for (const Copy& copy : copies_) {
            maps_.push_back({copy.axes, word_bytes_, HWY_DYNAMIC_DISPATCH(copy_routine)(word_bytes_),
                             rowwise::streams_output(problem)});
        }
    }

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{cells_, 1, 1}, rowwise::elements_per_thread / cell};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        for (int64_t first = window.begin[0]; first < window.end[0]; first += cells_per_turn_) {
            for (size_t input = 0; input < maps_.size(); ++input) {
                const rowwise::Map& map = maps_[input];
                auto* dst = static_cast<std::byte*>(pack.output().buffer) + copies_[input].offsets[0] * word_bytes_;
                const auto* src = static_cast<std::byte*>(pack[copies_[input].input].buffer) +
                                  copies_[input].offsets[1] * word_bytes_;
                map.run(dst, src, src, start_of(map, first),
                        start_of(map, std::min(first + cells_per_turn_, window.end[0])));
            }
        }
        if (maps_[0].streams) {
            rowwise::end_streaming();
        }
    }

private:
    static constexpr int64_t cell = 64;
    static constexpr int64_t turn_bytes = 32768;

    /// Shares end on whole cache lines of an input, and so on whole elements.
    int64_t start_of(const rowwise::Map& map, int64_t index) const {
        const int64_t words = position_count(map.axes);
        const int64_t line = 64 / word_bytes_;
        return index == cells_ ? words : static_cast<int64_t>(__int128_t{words} * index / cells_) / line * line;
    }

    int64_t word_bytes_;
    int64_t cells_;
    int64_t cells_per_turn_;
    std::vector<Copy> copies_;
    std::vector<rowwise::Map> maps_;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows",
             [](const Problem& problem) -> std::unique_ptr<Kernel> { return std::make_unique<CopyKernel>(problem); }}};
}

}  // namespace aclbench::concat
#endif

#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/concat/concat.h"
#include "ops/kernels/cpu/map.h"

namespace aclbench::concat {
namespace {

/// A cell is the same share of every input. Where the inputs take turns in the output's rows, they so fill the same
/// cache lines at about the same time.
class CopyKernel final : public Kernel {
public:
    explicit CopyKernel(const Problem& problem)
        : word_bytes_(std::min<int64_t>(problem.output().item_bytes(), 4)),
          cells_(ceil_div(problem.output().count(), cell)),
          cells_per_turn_(turn_bytes / cell / problem.output().item_bytes() * std::ssize(problem.tensors)),
          streams_(rowwise::streams_output(problem)) {
        copies_ = copies_of(problem, word_bytes_);
        const DType word = word_bytes_ == 4 ? DType::u32 : word_bytes_ == 2 ? DType::u16 : DType::u8;
        const std::vector<TensorDesc> words(2, TensorDesc::dense("words", Role::input, word, {1}));
        for (const Copy& copy : copies_) {
            maps_.emplace_back(ElementWalk::of(copy.axes, copy.offsets), words, rowwise::MapFunction{.argument = word},
                               streams_);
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
                map.run(std::array{pack.output().buffer, pack[copies_[input].input].buffer}, start_of(map, first),
                        start_of(map, std::min(first + cells_per_turn_, window.end[0])));
            }
        }
        if (streams_) {
            rowwise::end_streaming();
        }
    }

private:
    static constexpr int64_t cell = 64;
    static constexpr int64_t turn_bytes = 32768;

    /// Shares end on whole cache lines of an input, and so on whole elements.
    int64_t start_of(const rowwise::Map& map, int64_t index) const {
        const int64_t words = map.count();
        const int64_t line = 64 / word_bytes_;
        return index == cells_ ? words : static_cast<int64_t>(__int128_t{words} * index / cells_) / line * line;
    }

    int64_t word_bytes_;
    int64_t cells_;
    int64_t cells_per_turn_;
    bool streams_;
    std::vector<Copy> copies_;
    std::vector<rowwise::Map> maps_;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows",
             [](const Problem& problem) -> std::unique_ptr<Kernel> { return std::make_unique<CopyKernel>(problem); }}};
}

}  // namespace aclbench::concat

#include "ops/softmax/cpu.h"

#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/kernels/cpu/rows.h"

namespace aclbench::softmax {
namespace {

using rowwise::widest_vector;

/// A cell is a block of lines.
class BlockKernel final : public Kernel {
public:
    explicit BlockKernel(const Problem& problem)
        : lines_(Lines::of(problem)),
          routine_(block_routine(problem.dtype(), lines_.runs_along())),
          item_bytes_(problem.output().item_bytes()),
          streams_(rowwise::streams_output(problem)),
          threads_(problem.threads) {
        const int64_t length = lines_.along.extent;
        const int64_t width = lines_.across[0].extent;
        if (lines_.runs_along()) {
            // Short lines go together, so that one's reductions overlap with the next one's.
            block_ = std::min(width, std::clamp<int64_t>(512 / length, 1, most_lines_along));
            pitch_ = round_up(length, widest_vector);
            scratch_floats_ = block_ * pitch_;
        } else {
            block_ = std::min(width, std::clamp<int64_t>(32768 / length / 32 * 32, widest_vector, 256));
            pitch_ = round_up(block_, widest_vector);
            scratch_floats_ = (length + 2) * pitch_;
        }
        blocks_per_row_ = ceil_div(width, block_);
        cells_ = position_count(lines_.across) / width * blocks_per_row_;
    }

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{cells_, 1, 1}, rowwise::elements_per_thread / 2 / (block_ * lines_.along.extent)};
        wanted.workspace_bytes = std::min(cells_, threads_) * scratch_floats_ * int64_t{sizeof(float)};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        const int64_t slot = cells_ <= threads_ ? window.begin[0] : thread;
        const int64_t width = lines_.across[0].extent;
        const std::byte* src = pack[0].first<std::byte>();
        auto* dst = pack.output().first<std::byte>();
        for (int64_t cell = window.begin[0]; cell < window.end[0]; ++cell) {
            const int64_t column = cell % blocks_per_row_ * block_;
            const PerTensor at = offsets_at(lines_.across, cell / blocks_per_row_ * width + column);
            routine_({&lines_, src + at[1] * item_bytes_, dst + at[0] * item_bytes_, std::min(block_, width - column),
                      static_cast<float*>(pack.workspace) + slot * scratch_floats_, pitch_, streams_});
        }
        if (streams_) {
            rowwise::end_streaming();
        }
    }

private:
    Lines lines_;
    BlockRoutine routine_;
    int64_t item_bytes_;
    bool streams_;
    int64_t threads_;
    int64_t block_ = 1;
    int64_t pitch_ = 1;
    int64_t scratch_floats_ = 1;
    int64_t blocks_per_row_ = 1;
    int64_t cells_ = 1;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows",
             [](const Problem& problem) -> std::unique_ptr<Kernel> { return std::make_unique<BlockKernel>(problem); }}};
}

}  // namespace aclbench::softmax

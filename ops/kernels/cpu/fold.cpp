#include "ops/kernels/cpu/fold.h"

#include <atomic>

#include "base/arithmetic.h"

namespace aclbench::rowwise {
namespace {

/// A cell is one part of the terms of a block of outputs. If there are several parts, their totals go to the
/// workspace, and whichever window ends last adds them up, always in the same order.
class FoldKernel final : public Kernel {
public:
    FoldKernel(const Problem& problem, const Fold& fold)
        : fold_(fold), routines_(fold_routines(fold, problem.dtype())), item_bytes_(problem.output().item_bytes()) {
        const int64_t terms = fold.terms();
        const int64_t width = fold.kept[0].extent;
        block_ = std::min(
            width, fold.runs_along_terms() ? std::clamp<int64_t>(65536 / fold.folded[0].extent, 1, 256) : widest_block);
        blocks_per_row_ = ceil_div(width, block_);
        blocks_ = fold.outputs() / width * blocks_per_row_;
        constexpr int64_t cells_for_all_threads = 64;
        const int64_t worthwhile = std::min(terms / 256, block_ * terms / 4096);
        parts_ = std::max(ceil_div(terms, exact_byte_terms), std::min(cells_for_all_threads / blocks_, worthwhile));
        part_terms_ = round_up(ceil_div(terms, parts_), widest_vector);
        parts_ = ceil_div(terms, part_terms_);
    }

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{blocks_, parts_, 1}, elements_per_thread / (block_ * std::min(part_terms_, fold_.terms()))};
        wanted.workspace_bytes = parts_ > 1 ? counter_bytes + blocks_ * parts_ * block_ * int64_t{sizeof(float)} : 0;
        return wanted;
    }

    void prepare(const TensorPack& pack) override {
        if (parts_ > 1) {
            cells_done(pack) = 0;
        }
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        alignas(64) float totals[widest_block];
        for (int64_t index = window.begin[0]; index < window.end[0]; ++index) {
            const Block block = block_at(index);
            for (int64_t part = window.begin[1]; part < window.end[1]; ++part) {
                add_part(pack, block, part, totals);
                if (parts_ == 1) {
                    write(pack, block, totals);
                } else {
                    std::copy_n(totals, block.outputs, partial_totals(pack, index) + part * block_);
                }
            }
        }
        if (parts_ > 1 && (cells_done(pack) += window.cells()) == blocks_ * parts_) {
            cells_done(pack) = 0;
            for (int64_t index = 0; index < blocks_; ++index) {
                const Block block = block_at(index);
                clear(block, totals);
                routines_.add_totals({reinterpret_cast<std::byte*>(partial_totals(pack, index)), block.outputs, 1,
                                      parts_, block_, 1, 0, ByteCoding{}, totals});
                write(pack, block, totals);
            }
        }
    }

private:
    /// Its totals stay in the first cache.
    static constexpr int64_t widest_block = 4096;
    static constexpr int64_t counter_bytes = 64;

    struct Block {
        PerTensor offsets;
        int64_t outputs;
    };

    Block block_at(int64_t index) const {
        const int64_t width = fold_.kept[0].extent;
        const int64_t column = index % blocks_per_row_ * block_;
        return {offsets_at(fold_.kept, index / blocks_per_row_ * width + column), std::min(block_, width - column)};
    }

    static std::atomic_ref<int64_t> cells_done(const TensorPack& pack) {
        return std::atomic_ref<int64_t>(*static_cast<int64_t*>(pack.workspace));
    }

    float* partial_totals(const TensorPack& pack, int64_t block) const {
        return static_cast<float*>(pack.workspace) + counter_bytes / sizeof(float) + block * parts_ * block_;
    }

    void clear(const Block& block, float* totals) const {
        std::fill_n(totals, round_up(block.outputs, widest_vector), routines_.identity);
    }

    void add_part(const TensorPack& pack, const Block& block, int64_t part, float* totals) const {
        clear(block, totals);
        for_each_rectangle(
            fold_.folded, part * part_terms_, std::min((part + 1) * part_terms_, fold_.terms()),
            [&](const PerTensor& at, const StridedAxis& terms, const StridedAxis& rows) {
                routines_.add_input({pack[0].first<std::byte>() + (block.offsets[1] + at[1]) * item_bytes_,
                                     block.outputs, fold_.kept[0].strides[1], terms.extent, terms.strides[1],
                                     rows.extent, rows.strides[1], fold_.src, totals});
            });
    }

    void write(const TensorPack& pack, const Block& block, const float* totals) const {
        routines_.write(
            totals, block.outputs, fold_,
            row_of(pack.output().first<std::byte>(), block.offsets[0], fold_.kept[0].strides[0], item_bytes_));
    }

    Fold fold_;
    FoldRoutines routines_;
    int64_t item_bytes_;
    int64_t block_ = 1;
    int64_t blocks_per_row_ = 1;
    int64_t blocks_ = 1;
    int64_t parts_ = 1;
    int64_t part_terms_ = 1;
};

}  // namespace

std::unique_ptr<Kernel> fold_kernel(const Problem& problem, const Fold& fold) {
    return std::make_unique<FoldKernel>(problem, fold);
}

}  // namespace aclbench::rowwise

#include "ops/norm/cpu.h"

#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/kernels/cpu/rows.h"

namespace aclbench::norm {
namespace {

/// A cell is a set.
class SetsKernel final : public Kernel {
public:
    explicit SetsKernel(const Problem& problem)
        : layout_(Layout::of(problem)),
          routine_(sets_routine(problem.dtype(), layout_.across)),
          streams_(rowwise::streams_output(problem)),
          sets_(problem.output().count() / layout_.set_size),
          slots_(std::min<int64_t>(sets_, problem.threads)),
          pitch_(layout_.across ? round_up(layout_.row.extent, rowwise::widest_vector) : 0),
          weight_bytes_(layout_.has_dense_weights ? 0 : round_up(problem.tensors[1].dense_bytes(), 64)),
          slot_bytes_(2 * weight_bytes_ + scratch_rows * pitch_ * int64_t{sizeof(float)}) {}

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{sets_, 1, 1}, rowwise::elements_per_thread / layout_.set_size};
        wanted.workspace_bytes = slots_ * slot_bytes_;
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        std::byte* slot =
            static_cast<std::byte*>(pack.workspace) + (slots_ == sets_ ? window.begin[0] : thread) * slot_bytes_;
        routine_({&layout_, pack[0].first<std::byte>(), dense(pack[1], slot),
                  layout_.has_bias ? dense(pack[2], slot + weight_bytes_) : nullptr, pack.output().first<std::byte>(),
                  window.begin[0], window.end[0], reinterpret_cast<float*>(slot + 2 * weight_bytes_), pitch_,
                  streams_});
        if (streams_) {
            rowwise::end_streaming();
        }
    }

private:
    const std::byte* dense(const PackedTensor& weights, std::byte* copy) const {
        if (layout_.has_dense_weights) {
            return weights.first<std::byte>();
        }
        const StridedAxes axes = gathering_axes(*weights.desc);
        const int64_t item = weights.desc->item_bytes();
        for (int64_t at = 0; at < position_count(axes); at += axes[0].extent) {
            rowwise::copy_spaced(weights.first<std::byte>() + offsets_at(axes, at)[1] * item, axes[0].strides[1] * item,
                                 copy + at * item, item, axes[0].extent, item);
        }
        return copy;
    }

    Layout layout_;
    SetsRoutine routine_;
    bool streams_;
    int64_t sets_;
    int64_t slots_;
    int64_t pitch_;
    int64_t weight_bytes_;
    int64_t slot_bytes_;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows",
             [](const Problem& problem) -> std::unique_ptr<Kernel> { return std::make_unique<SetsKernel>(problem); }}};
}

}  // namespace aclbench::norm

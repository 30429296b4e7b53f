#include "ops/kernels/phased_convolution.h"

#include <optional>

#include "ops/kernels/cpu/indexed_copy.h"
#include "ops/kernels/cpu/product.h"
#include "ops/kernels/cpu/rows.h"

namespace aclbench::phased {
namespace {

/// A cell is a share of every phase's work: on all images, or where there is a depth on one plane of the output.
class PhasedKernel final : public Kernel {
public:
    PhasedKernel(const Problem& problem, Convolution convolution)
        : c_(std::move(convolution)),
          tensors_(problem.tensors),
          threads_(problem.threads),
          planes_(c_.has_depth ? c_.images * c_.outputs[0] : 1),
          has_gaps_(c_.has_gaps()) {
        for (TensorDesc& tensor : tensors_) {
            tensor.offset = 0;
        }
        // Phases write between each other's outputs, so a share's part of dst should stay in the cache.
        constexpr int64_t share_bytes = 512 << 10;
        const bool interleaves = c_.phases[1].size() * c_.phases[2].size() > 1;
        shares_ = ceil_div(threads_, planes_);
        shares_ *= interleaves ? ceil_div(problem.output().dense_bytes() / planes_ / shares_ + 1, share_bytes) : 1;
        for (const Phase& depth : c_.phases[0]) {
            add_layer(problem, depth);
        }
    }

    Requirements requirements() const override {
        Requirements needs;
        needs.workspace_bytes = checked_add(packed_.bytes(), checked_mul(threads_, stack_bytes_ + scratch_bytes_));
        needs.alignment = cpu::line_bytes;
        needs.grid.extents = {planes_, shares_, 1};
        needs.packed_inputs = {1};
        return needs;
    }

    void prepare(const TensorPack& pack) override {
        for (const Layer& layer : layers_) {
            std::vector<std::byte> stacked(layer.weights ? layer.weights->positions() * c_.item_bytes : 0);
            TensorPack own = pack;
            if (layer.weights) {
                indexed::run_copy(*layer.weights, {stacked.data(), pack[1].buffer}, 0, layer.weights->positions());
                own.tensors[1].buffer = stacked.data();
            }
            for (const Part& part : layer.parts) {
                part.kernel->pack_weights(pack_of(part, own), scratch_of(pack, 0));
            }
        }
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        std::byte* scratch = scratch_of(pack, thread);
        for (int64_t plane = window.begin[0]; plane < window.end[0]; ++plane) {
            const int64_t z = plane % c_.outputs[0];
            const auto layer = std::ranges::find_if(layers_, [&](const Layer& one) { return one.depth.has_output(z); });
            if (has_gaps_) {
                fill_gaps(pack, plane, layer != layers_.end(), window);
            }
            if (layer == layers_.end()) {
                continue;
            }
            const TensorPack own = c_.has_depth ? stack_plane(pack, *layer, plane, scratch + scratch_bytes_) : pack;
            for (int64_t share = window.begin[1]; share < window.end[1]; ++share) {
                for (const Part& part : layer->parts) {
                    if (share < std::ssize(part.shares)) {
                        part.kernel->multiply(pack_of(part, own), part.shares[share], scratch);
                    }
                }
            }
        }
    }

private:
    /// One phase of each axis.
    struct Part {
        Operands operands;
        std::unique_ptr<cpu::ProductKernel> kernel;
        int64_t packed_at;
        std::vector<Window> shares;
    };

    /// The parts of one phase of the depth.
    struct Layer {
        Phase depth;
        /// `src` stacks the first plane.
        std::optional<indexed::Copy> src = {}, weights = {};
        std::vector<Part> parts = {};
    };

    cpu::ImageSteps steps_of(const View& view) const {
        const int64_t item = c_.item_bytes;
        return {view.group * item, view.image * item, view.space[1] * item, view.space[2] * item, view.channel * item};
    }

    void add_layer(const Problem& problem, const Phase& depth) {
        Layer& layer = layers_.emplace_back(Layer{depth});
        Operands operands = c_.operands;
        if (c_.has_depth) {
            Stack stack(c_, depth);
            stack.src.axes[0].extent = stack.src.axes[1].extent = 1;
            layer.src = indexed::simplified(stack.src);
            layer.weights = indexed::simplified(stack.weights);
            operands = stack.operands;
            stack_bytes_ = std::max(stack_bytes_, round_up(stack.src.positions() * c_.item_bytes, cpu::line_bytes));
        }
        for (const Phase& rows : c_.phases[1]) {
            for (const Phase& columns : c_.phases[2]) {
                const Operands seen = operands.in_phase(1, rows).in_phase(2, columns);
                auto kernel = cpu::make_direct_product(problem, {.groups = c_.groups,
                                                                 .images = c_.has_depth ? 1 : c_.images,
                                                                 .channels = seen.channels,
                                                                 .filters = c_.filters,
                                                                 .rows = rows.window,
                                                                 .columns = columns.window,
                                                                 .out_h = rows.outputs,
                                                                 .out_w = columns.outputs,
                                                                 .src = steps_of(seen.src),
                                                                 .weights = steps_of(seen.weights),
                                                                 .dst = steps_of(seen.dst),
                                                                 .filters_between_groups = c_.filters});
                scratch_bytes_ = std::max(scratch_bytes_, kernel->scratch_bytes());
                const int64_t packed_at = packed_.add(kernel->packed_bytes());
                std::vector<Window> shares = split_grid(kernel->requirements().grid, shares_);
                layer.parts.push_back({seen, std::move(kernel), packed_at, std::move(shares)});
            }
        }
    }

    std::byte* scratch_of(const TensorPack& pack, int thread) const {
        return static_cast<std::byte*>(pack.workspace) + packed_.bytes() + thread * (stack_bytes_ + scratch_bytes_);
    }

    void move(PackedTensor& tensor, int64_t elements) const {
        tensor.buffer = static_cast<std::byte*>(tensor.buffer) + elements * c_.item_bytes;
    }

    TensorPack pack_of(const Part& part, TensorPack pack) const {
        const auto start_at = [&](size_t index, const View& view) {
            pack.tensors[index].desc = &tensors_[index];
            move(pack.tensors[index], view.offset);
        };
        start_at(0, part.operands.src);
        start_at(1, part.operands.weights);
        start_at(tensors_.size() - 1, part.operands.dst);
        pack.workspace = static_cast<std::byte*>(pack.workspace) + part.packed_at;
        return pack;
    }

    /// Gives a pack in which the plane is the layer's first.
    TensorPack stack_plane(TensorPack pack, const Layer& layer, int64_t plane, std::byte* stacked) const {
        const int64_t image = plane / c_.outputs[0];
        const int64_t distance = plane % c_.outputs[0] - layer.depth.first_output;
        const int64_t slid = distance / layer.depth.output_step * layer.depth.window.stride;
        indexed::Copy copy = *layer.src;
        copy.first.src += image * c_.operands.src.image + slid * c_.operands.src.space[0];
        copy.first.mask += slid;
        indexed::run_copy(copy, {stacked, pack[0].buffer}, 0, copy.positions());
        pack.tensors[0].buffer = stacked;
        move(pack.tensors.back(), image * c_.operands.dst.image + distance * c_.operands.dst.space[0]);
        return pack;
    }

    /// Writes the bias to the window's share of the pixels that no tap reaches.
    void fill_gaps(const TensorPack& pack, int64_t plane, bool has_layer, const Window& window) const {
        const auto is_reached = [&](size_t axis, int64_t output) {
            return std::ranges::any_of(c_.phases[axis], [&](const Phase& phase) { return phase.has_output(output); });
        };
        const uint32_t zero = 0;
        const bool has_bias = tensors_.size() == 4;
        const auto* bias = has_bias ? pack[2].first<const std::byte>() : reinterpret_cast<const std::byte*>(&zero);
        const View& view = c_.operands.dst;
        const int64_t rows = (c_.has_depth ? 1 : c_.images) * c_.outputs[1];
        for (int64_t row = rows * window.begin[1] / shares_; row < rows * window.end[1] / shares_; ++row) {
            const int64_t y = row % c_.outputs[1];
            const bool row_is_reached = has_layer && is_reached(1, y);
            const int64_t start = (plane / c_.outputs[0] + row / c_.outputs[1]) * view.image +
                                  plane % c_.outputs[0] * view.space[0] + y * view.space[1];
            for (int64_t x = 0; x < c_.outputs[2]; ++x) {
                if (!row_is_reached || !is_reached(2, x)) {
                    rowwise::copy_spaced(bias, has_bias ? tensors_[2].strides[0] * c_.item_bytes : 0,
                                         pack.output().first<std::byte>() + (start + x * view.space[2]) * c_.item_bytes,
                                         view.channel * c_.item_bytes, c_.groups * c_.filters, c_.item_bytes);
                }
            }
        }
    }

    Convolution c_;
    /// Without their offsets.
    std::vector<TensorDesc> tensors_;
    int threads_;
    int64_t planes_;
    bool has_gaps_;
    int64_t shares_ = 1;
    std::vector<Layer> layers_;

    /// The workspace has all packed weights, then for each thread the products' scratch and a stacked plane.
    cpu::Layout packed_;
    int64_t scratch_bytes_ = 0;
    int64_t stack_bytes_ = 0;
};

}  // namespace

std::vector<CpuImplementation> on_cpu() {
    return {{"direct", [](const Problem& problem) -> std::unique_ptr<Kernel> {
                 return std::make_unique<PhasedKernel>(problem, convolution_of(problem));
             }}};
}

}  // namespace aclbench::phased

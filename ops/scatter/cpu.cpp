#include <cmath>

#include "base/arithmetic.h"
#include "ops/kernels/cpu/float_rows.h"
#include "ops/kernels/cpu/indexed_copy.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/scatter/scatter.h"

namespace aclbench::scatter {
namespace {

/// Evenly spaced updates and their places. Steps are in bytes.
struct Run {
    std::byte* dst;
    int64_t dst_step;
    const std::byte* updates;
    int64_t update_step;
    int64_t count;
};

/// `Sum` is a type in which arithmetic wraps around.
template <class Element, class Sum>
void combine(const Run& run, Reduction reduction) {
    for (int64_t at = 0; at < run.count; ++at) {
        auto& a = *reinterpret_cast<Element*>(run.dst + at * run.dst_step);
        const auto b = *reinterpret_cast<const Element*>(run.updates + at * run.update_step);
        if (reduction == Reduction::add) {
            a = static_cast<Element>(static_cast<Sum>(a) + static_cast<Sum>(b));
        } else if (reduction == Reduction::mul) {
            a = static_cast<Element>(static_cast<Sum>(a) * static_cast<Sum>(b));
        } else if (reduction == Reduction::none || (reduction == Reduction::max ? b > a : b < a) || std::isnan(b)) {
            a = b;
        }
    }
}

using Combine = void (*)(const Run&, Reduction);

Combine combiner(DType dtype, Reduction reduction) {
    if (is_float(dtype) && reduction != Reduction::none) {
        return combine<float, float>;
    }
    switch (item_size(dtype)) {
        case 1:
            return dtype == DType::s8 ? combine<int8_t, uint32_t> : combine<uint8_t, uint32_t>;
        case 2:
            return combine<uint16_t, uint32_t>;
        case 4:
            return combine<int32_t, uint32_t>;
        default:
            return combine<int64_t, uint64_t>;
    }
}

/// The output's outermost axis that gives each thread something, or else its longest.
size_t axis_to_cut(const Problem& problem) {
    const Dims& shape = problem.output().shape;
    const auto enough = std::ranges::find_if(shape, [&](int64_t extent) { return extent >= problem.threads; });
    return (enough != shape.end() ? enough : std::ranges::max_element(shape)) - shape.begin();
}

Dims unit_strides(const Problem& problem, size_t axis) {
    Dims strides(problem.output().rank());
    strides[axis] = 1;
    return strides;
}

/// A window is a range of one axis of the output. It copies that part, and then makes the updates that fall into it.
class ScatterKernel final : public Kernel {
public:
    explicit ScatterKernel(const Problem& problem)
        : cut_(axis_to_cut(problem)),
          whole_(indexed::copy_of(problem)),
          walk_(problem, unit_strides(problem, cut_)),
          reduction_(reduction_of(problem)),
          combine_(combiner(problem.dtype(), reduction_)) {
        if (is_float(problem.dtype()) && problem.dtype() != DType::f32 && reduction_ != Reduction::none) {
            halves_.emplace(problem.dtype());
        }
    }

    Requirements requirements() const override {
        Requirements needs;
        const int64_t extent = whole_.axes[cut_].extent;
        needs.grid = {{extent, 1, 1}, ceil_div(rowwise::elements_per_thread, whole_.positions() / extent)};
        return needs;
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        indexed::Copy part = whole_;
        indexed::Axis& cut = part.axes[cut_];
        part.first = {part.first.dst + window.begin[0] * cut.dst, part.first.src + window.begin[0] * cut.src};
        cut.extent = window.extent(0);
        indexed::run_copy(indexed::simplified(part), {pack.output().buffer, pack[0].buffer}, 0, part.positions());
        update_along(pack, window, walk_.copy.axes.size() - 1, walk_.copy.first);
    }

private:
    void update_along(const TensorPack& pack, const Window& window, size_t index, indexed::Spot spot) const {
        const indexed::Axis& axis = walk_.copy.axes[index];
        if (index == 0 && axis.indices == 0 && axis.mask == 0 && axis.src != 0) {
            return update(pack, window, spot, axis.extent);
        }
        for (int64_t step = 0; step < axis.extent; ++step) {
            index > 0 ? update_along(pack, window, index - 1, spot) : update(pack, window, spot, 1);
            spot = {spot.dst + axis.dst, spot.src + axis.src, spot.indices + axis.indices, spot.mask + axis.mask};
        }
    }

    /// So many updates along the innermost axis, which share their indices.
    void update(const TensorPack& pack, const Window& window, indexed::Spot spot, int64_t count) const {
        const indexed::Copy& copy = walk_.copy;
        for (size_t number = 0; number < copy.lookups.size(); ++number) {
            const indexed::Lookup& lookup = copy.lookups[number];
            const int64_t position =
                indexed::read_index(pack[1].buffer, spot.indices + lookup.indices, copy.index_bytes, lookup.length);
            spot.src += position * lookup.src;
            spot.mask += position * walk_.second_lookups[number].src;
        }
        if (spot.mask < window.begin[0] || spot.mask >= window.end[0]) {
            return;
        }
        const int64_t item = copy.item_bytes;
        const Run run{static_cast<std::byte*>(pack.output().buffer) + spot.src * item, copy.axes[0].src * item,
                      static_cast<const std::byte*>(pack[2].buffer) + spot.dst * item, copy.axes[0].dst * item, count};
        if (reduction_ == Reduction::none && run.dst_step == item && run.update_step == item) {
            std::memcpy(run.dst, run.updates, count * item);
        } else if (halves_) {
            combine_as_floats(*halves_, run);
        } else {
            combine_(run, reduction_);
        }
    }

    void combine_as_floats(const cpu::FloatRows& floats, const Run& run) const {
        constexpr int64_t most = 256;
        std::array<float, most> results;
        std::array<float, most> updates;
        for (int64_t done = 0; done < run.count; done += most) {
            const Run wide{cpu::bytes_of(results.data()), 4, cpu::bytes_of(updates.data()), 4,
                           std::min(most, run.count - done)};
            std::byte* dst = run.dst + done * run.dst_step;
            floats.widen({dst, 0, run.dst_step}, {wide.dst, 0, 4}, 1, wide.count);
            floats.widen({run.updates + done * run.update_step, 0, run.update_step},
                         {cpu::bytes_of(updates.data()), 0, 4}, 1, wide.count);
            combine_(wide, reduction_);
            floats.narrow({wide.dst, 0, 4}, {dst, 0, run.dst_step}, 1, wide.count);
        }
    }

    size_t cut_;
    indexed::Copy whole_;
    UpdateWalk walk_;
    Reduction reduction_;
    Combine combine_;
    std::optional<cpu::FloatRows> halves_;
};

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"ordered", [](const Problem& problem) -> std::unique_ptr<Kernel> {
                 if (!has_updates(problem)) {
                     return indexed::cpu_kernel(indexed::copy_of(problem));
                 }
                 return std::make_unique<ScatterKernel>(problem);
             }}};
}

}  // namespace aclbench::scatter

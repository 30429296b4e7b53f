#include "ops/pool2d/cpu.h"

#include "base/arithmetic.h"
#include "op/catalogue.h"
#include "ops/kernels/cpu/fold.h"

namespace aclbench::pool2d {
namespace {

AxisTaps taps_along(const WindowAxis& axis, int64_t outputs, bool counts_border, double scale) {
    AxisTaps taps{std::vector<Taps>(outputs), std::vector<float>(outputs + rowwise::widest_vector)};
    for (int64_t output = 0; output < outputs; ++output) {
        const int64_t start = axis.start(output);
        const auto taps_before = [&](int64_t index) {
            return std::min(ceil_div(std::max<int64_t>(index - start, 0), axis.dilation), axis.kernel);
        };
        const int64_t count = taps_before(axis.input) - taps_before(0);
        taps.windows[output] = {start + taps_before(0) * axis.dilation, count};
        taps.weights[output] =
            scale / static_cast<double>(counts_border ? taps_before(axis.input + axis.after) : count);
    }
    return taps;
}

/// An input row with as much border as the windows reach.
int64_t bordered_width(const Geometry& geometry) {
    const WindowAxis& columns = geometry.window.columns;
    return std::max(columns.before + columns.input, (geometry.out_w - 1) * columns.stride + columns.reach());
}

/// A cell is a row of outputs: of one plane if the kernel is planar, and else of all channels.
class SlidingKernel final : public Kernel {
public:
    SlidingKernel(const Problem& problem, const Geometry& g, bool planar)
        : plan_{g, taps_along(g.window.rows, g.out_h, g.counts_border, g.scale),
                taps_along(g.window.columns, g.out_w, g.counts_border, 1), rowwise::streams_output(problem)},
          routine_(rows_routine(problem.dtype(), g.averages, planar)),
          item_bytes_(problem.output().item_bytes()),
          cell_channels_(planar ? 1 : g.channels),
          threads_(problem.threads) {
        if (planar) {
            // A row's last vector is stored whole, from wherever the left border ends.
            const int64_t lanes = item_bytes_ == 1 && !g.averages ? 64 : rowwise::widest_vector;
            const WindowAxis& columns = g.window.columns;
            plan_.pitch = round_up(std::max(bordered_width(g), columns.before + round_up(columns.input, lanes)), lanes);
            plan_.band = std::clamp<int64_t>(1024 / plan_.pitch, 1, g.out_h);
            scratch_bytes_ = round_up((plan_.band * (plan_.pitch + g.out_w) + 2 * scratch_margin) * 4, 64);
        }
    }

    Requirements requirements() const override {
        const Geometry& g = plan_.geometry;
        Requirements wanted;
        wanted.grid = {{g.images, g.channels / cell_channels_, g.out_h},
                       rowwise::elements_per_thread / 4 / (cell_channels_ * g.out_w)};
        wanted.workspace_bytes = threads_ * scratch_bytes_;
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        const Geometry& g = plan_.geometry;
        for (int64_t image = window.begin[0]; image < window.end[0]; ++image) {
            const auto start = [&](const ImageStrides& strides) {
                return (image * strides.image + window.begin[1] * strides.channel) * item_bytes_;
            };
            routine_({&plan_, pack[0].first<std::byte>() + start(g.src),
                      pack.output().first<std::byte>() + start(g.dst), window.extent(1) * cell_channels_,
                      window.begin[2], window.end[2],
                      static_cast<std::byte*>(pack.workspace) + thread * scratch_bytes_});
        }
        if (plan_.streams) {
            rowwise::end_streaming();
        }
    }

private:
    CpuPlan plan_;
    RowsRoutine routine_;
    int64_t item_bytes_;
    int64_t cell_channels_;
    int64_t threads_;
    int64_t scratch_bytes_ = 0;
};

template <bool planar>
std::unique_ptr<Kernel> configure_sliding(const Problem& problem) {
    return std::make_unique<SlidingKernel>(problem, Geometry::of(problem), planar);
}

void require_modest_border(const Problem& problem) {
    const Geometry geometry = Geometry::of(problem);
    const int64_t width = geometry.window.columns.input;
    require(bordered_width(geometry) <= 2 * width + 4096, "the border makes a row of {} elements {} long", width,
            bordered_width(geometry));
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"global", [](const Problem& problem) { return rowwise::fold_kernel(problem, global_fold(problem)); },
             [](const Problem& problem) { global_fold(problem); }},
            {"planes", configure_sliding<true>, require_modest_border,
             [](const Problem& problem) { return !Geometry::of(problem).has_channels_innermost(); }},
            {"channels", configure_sliding<false>, [](const Problem& problem) { Geometry::of(problem); }}};
}

}  // namespace aclbench::pool2d

#pragma once

#include <span>
#include <string>
#include <vector>

#include "ops/kernels/byte_coding.h"
#include "ops/kernels/opencl/indexing.h"
#include "ops/kernels/strided_axes.h"

/// The host's side of ops/kernels/opencl/packets.cl, teams.cl and map.cl.
namespace aclbench::packets {

/// Either style runs on any device.
enum class Style {
    gpu,  ///< A work-item moves a few aligned packets of 16 bytes, and work-items share sums.
    cpu,  ///< A work-item loops over long runs of wide vectors, and needs no barrier.
};

/// How packets lie in a tensor's rows on a GPU, from the most general to the quickest. See packets.cl.
enum class Fit { spread, cut, whole };

/// How one program holds elements.
struct Packing {
    Style style;
    DType dtype;
    int64_t lanes;
    Fit fit = Fit::cut;

    static Packing of(Style style, DType dtype) {
        return {style, dtype, style == Style::cpu ? 16 : 16 / item_size(dtype)};
    }
    /// The best that suits the rows of `tensor` along `axis`, which start wherever `others` lead.
    Fit best_fit(size_t tensor, const StridedAxis& axis, std::span<const StridedAxis> others,
                 const PerTensor& offsets) const;
    /// `files` follow packets.cl. The indices cover `elements` and the problem's buffers.
    ProgramSource program(const PlanRequest& request, std::vector<std::string> files, const std::string& options,
                          int64_t elements = 0) const;
};

struct Walk {
    struct Axis {
        PerTensor strides{};
        indexing::Divisor extent;
    };
    PerTensor offsets{};
    std::array<Axis, max_rank> axes{};
    uint32_t rank = 0, unused = 0;

    static Walk of(std::span<const StridedAxis> axes, const PerTensor& offsets = {});
};

/// Where the tensors of a walk lie.
struct Placement {
    PerTensor offsets{};
    /// The elements of each input's buffer that any work-item may read: none of one that others write.
    PerTensor spans{};

    /// Of the output and the first two inputs.
    static Placement of(const Problem& problem);
};

struct Row {
    int64_t extent = 1;
    PerTensor steps{};
    PerTensor readable{};
    indexing::Divisor packets;
    uint32_t spread = 0, filled_lanes = 0, longer = 0, unused = 0;

    /// Rows along `axis`, which start wherever `others` lead. They are cut to suit tensor `lead`.
    static Row of(const Packing& packing, const StridedAxis& axis, std::span<const StridedAxis> others,
                  const Placement& placement, size_t lead);
};

struct Teams {
    indexing::Divisor groups;
    uint32_t count = 1, size_bits = 0, group_bits = 0, unused = 0;

    struct Wishes {
        /// Packets for each member.
        int64_t share;
        int64_t group;
        /// Without ALONG, the teams in a work-group: enough must read side by side to fill the memory's bursts.
        int64_t neighbours = 16;
    };

    /// Teams that each share `terms` packets. `along` is ALONG in teams.cl.
    static Teams of(const PlanRequest& request, Style style, bool along, int64_t count, int64_t terms,
                    const Wishes& wishes);
    int64_t size() const { return int64_t{1} << size_bits; }
    /// A launch that covers every team `parts` times. It adds the teams, and local memory, to the arguments.
    Launch launch(ProgramSource program, std::string entry, std::vector<Argument> arguments, int64_t parts,
                  int64_t local_bytes_per_item) const;
};

/// An elementwise function of the tensors with these indices in the problem, over merged axes.
struct MapJob {
    /// Those that define `mapped`.
    std::vector<std::string> files;
    DType dtype;
    std::vector<int> inputs;
    StridedAxes axes;
    Placement placement;
    MapConstants constants = {};
};

Launch map_launch(const PlanRequest& request, Style style, const MapJob& job);
/// The unsigned type in which copy.cl moves elements of this size; a wider one takes several.
DType word_for(int64_t item_bytes);
/// The plan of an elementwise operator with one input or two.
LaunchPlan map_plan(const PlanRequest& request, Style style, std::vector<std::string> files,
                    const MapConstants& constants);
std::vector<Tunable> map_tunables(const PlanRequest& request);

/// A plan as the implementations `PREFIXruns`, which CPUs prefer, and `PREFIXpackets`.
template <LaunchPlan (*plan)(const PlanRequest&, Style)>
std::vector<OpenClImplementation> in_both_styles(std::vector<Tunable> (*gpu_tunables)(const PlanRequest&),
                                                 const std::string& prefix = "") {
    return {{prefix + "runs", [](const PlanRequest& request) { return plan(request, Style::cpu); }, indexing::is_cpu},
            {prefix + "packets", [](const PlanRequest& request) { return plan(request, Style::gpu); }, nullptr,
             gpu_tunables}};
}

}  // namespace aclbench::packets

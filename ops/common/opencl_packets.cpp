#include "ops/common/opencl_packets.h"

#include <functional>
#include <numeric>

#include "base/arithmetic.h"
#include "op/embedded_program.h"

namespace aclbench::packets {
namespace {

using indexing::Divisor;

/// `Map` in map.cl.
struct MapArgument {
    Walk rows;
    Row row;
    uint32_t items, rounds;
};

constexpr int64_t usual_group = 256;

/// Rows with gaps end in partial packets, whose branches keep a work-item's loads from overlapping.
int64_t usual_map_held(const Problem& problem) {
    return std::all_of(problem.tensors.begin(), problem.tensors.end(), std::mem_fn(&TensorDesc::is_dense)) ? 2 : 1;
}

int64_t power_of_two_from(int64_t value) {
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(value)));
}

uint32_t bits_in(int64_t power_of_two) {
    return std::countr_zero(static_cast<uint64_t>(power_of_two));
}

int64_t gpu_group(const PlanRequest& request, int64_t usual, int64_t limit) {
    const int64_t wanted = request.tuned("group", usual);
    require(wanted >= 1, "a work-group has at least 1 item, not {}", wanted);
    return indexing::group_size(request.device.info(), std::min(wanted, limit));
}

}  // namespace

ProgramSource Packing::program(const Problem& problem, std::vector<std::string> files, const std::string& options,
                               int64_t elements) const {
    const int64_t bytes = item_size(dtype);
    const char* type = bytes == 1 ? "BYTE" : bytes == 4 ? "F32" : dtype == DType::bf16 ? "BF16" : "F16";
    files.insert(files.begin(), {"indexing.cl", "elements.cl"});
    return embedded_program(
        files, fmt::format("-D{} -DLANES={} -DWORDS={} -DFOR_CPU={:d} {} {}", type, lanes, lanes * bytes / 4,
                           style == Style::cpu, indexing::index_option(problem, elements), options));
}

Walk Walk::of(std::span<const StridedAxis> axes, const PerTensor& offsets) {
    Walk walk{offsets};
    for (const StridedAxis& axis : axes) {
        if (axis.extent > 1) {
            walk.axes.at(walk.rank++) = {axis.strides, Divisor::of(axis.extent)};
        }
    }
    return walk;
}

Placement Placement::of(const Problem& problem) {
    Placement placement{{problem.output().offset}};
    for (size_t input = 0; input < std::min<size_t>(problem.tensors.size() - 1, 2); ++input) {
        placement.offsets[input + 1] = problem.tensors[input].offset;
        placement.spans[input + 1] = problem.in_place && input == 0 ? 0 : problem.tensors[input].span;
    }
    return placement;
}

Row Row::of(const Packing& packing, const StridedAxis& axis, std::span<const StridedAxis> others,
            const Placement& placement, size_t lead) {
    Row row;
    row.extent = axis.extent;
    row.steps = axis.strides;
    for (size_t tensor = 0; tensor < row.readable.size(); ++tensor) {
        // An unaligned packet is read as five words.
        row.readable[tensor] = std::max<int64_t>(placement.spans[tensor] - packing.lanes - packing.lanes / 4 + 1, 0);
    }
    int64_t latest_phase = 0;
    if (packing.style == Style::gpu && axis.strides[lead] == 1) {
        int64_t common = packing.lanes;
        for (const StridedAxis& other : others) {
            common = other.extent > 1 ? std::gcd(common, other.strides[lead]) : common;
        }
        latest_phase = packing.lanes - common + placement.offsets[lead] % common;
        row.phase_mask = packing.lanes - 1;
    }
    row.packets = Divisor::of(ceil_div(axis.extent + latest_phase, packing.lanes));
    return row;
}

Teams Teams::of(const PlanRequest& request, Style style, bool along, int64_t count, int64_t terms, int64_t share,
                int64_t wanted_group) {
    // Each item may put two totals into local memory.
    const int64_t local_limit = request.device.info().local_memory_bytes / (along ? 8 : 128);
    const int64_t group = style == Style::cpu ? 1 : gpu_group(request, wanted_group, local_limit);
    // Enough neighbours must read together to fill the memory's bursts.
    const int64_t fewest = along ? std::min<int64_t>(power_of_two_from(terms), 4) : 1;
    const int64_t most = along ? group : group / std::min<int64_t>(power_of_two_from(count), 16);
    const int64_t size =
        std::max<int64_t>(std::min(std::max(power_of_two_from(ceil_div(terms, share)), fewest), most), 1);
    const int64_t per_group = std::min(group / size, power_of_two_from(count));
    return {Divisor::of(ceil_div(count, per_group)), indexing::counted(count, "teams"), bits_in(size),
            bits_in(per_group * size)};
}

Launch Teams::launch(ProgramSource program, std::string entry, std::vector<Argument> arguments, int64_t parts,
                     int64_t local_bytes_per_item) const {
    const int64_t group = int64_t{1} << group_bits;
    arguments.emplace_back(ValueArgument::of(*this));
    arguments.emplace_back(LocalArgument{group * local_bytes_per_item});
    const int64_t items = indexing::counted(groups.value * parts * group, "work-items");
    return {std::move(program), std::move(entry), std::move(arguments), {items}, {group}};
}

Launch map_launch(const PlanRequest& request, Style style, const MapJob& job) {
    const Packing packing = Packing::of(style, job.dtype);
    const bool for_cpu = style == Style::cpu;
    const int64_t held = for_cpu ? 1 : request.tuned("held", usual_map_held(request.problem));
    require(held >= 1 && held <= 8, "a work-item holds 1 to 8 packets, not {}", held);
    const std::span<const StridedAxis> others = std::span(job.axes).subspan(1);
    Row row = Row::of(packing, job.axes[0], others, job.placement, 0);
    const int64_t packets = row.packets.value;
    const int64_t rounds = for_cpu ? ceil_div(packets, ceil_div(packets, 128)) : 1;
    int64_t slots = ceil_div(packets, held * rounds);
    // In a long row, each of an item's places then starts a cache line if the first does.
    slots = for_cpu || slots < 256 ? slots : round_up(slots, 8);
    row.packets = Divisor::of(slots);
    const int64_t items = position_count(job.axes) / row.extent * slots;

    std::vector<std::string> files = job.files;
    files.insert(files.begin(), "packets.cl");
    files.emplace_back("map.cl");
    const Problem& problem = request.problem;
    // A wide element may be moved as several.
    const int64_t pieces = problem.output().item_bytes() / item_size(job.dtype);
    const auto largest = std::max_element(problem.tensors.begin(), problem.tensors.end(),
                                          [](const TensorDesc& a, const TensorDesc& b) { return a.span < b.span; });
    return {
        packing.program(problem, files, fmt::format("-DINPUTS={} -DHELD={}", job.inputs.size(), held),
                        largest->span * pieces),
        "map",
        {TensorArgument{problem.index_of("dst")}, TensorArgument{job.inputs.front()}, TensorArgument{job.inputs.back()},
         ValueArgument::of(MapArgument{Walk::of(others, job.placement.offsets), row,
                                       indexing::counted(items, "work-items"), static_cast<uint32_t>(rounds)}),
         ValueArgument::of(job.constants)},
        {items},
        {for_cpu ? indexing::group_size(request.device.info(), 8) : gpu_group(request, usual_group, INT32_MAX)}};
}

LaunchPlan map_plan(const PlanRequest& request, Style style, std::vector<std::string> files,
                    const MapConstants& constants) {
    const Problem& problem = request.problem;
    std::vector<int> inputs(problem.tensors.size() - 1);
    std::iota(inputs.begin(), inputs.end(), 0);
    return {{map_launch(request, style,
                        {std::move(files), problem.dtype(), inputs, elementwise_axes(problem.tensors),
                         Placement::of(problem), constants})},
            {}};
}

std::vector<Tunable> map_tunables(const PlanRequest& request) {
    return {indexing::tunable("held", usual_map_held(request.problem), {1, 2, 4}),
            indexing::tunable("group", usual_group, {64, 128, 256})};
}

}  // namespace aclbench::packets

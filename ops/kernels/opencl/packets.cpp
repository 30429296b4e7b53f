#include "ops/kernels/opencl/packets.h"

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

Fit Packing::best_fit(size_t tensor, const StridedAxis& axis, std::span<const StridedAxis> others,
                      const PerTensor& offsets) const {
    if (style == Style::cpu) {
        return Fit::cut;
    }
    if (axis.strides[tensor] != 1) {
        return Fit::spread;
    }
    const auto keeps_phase = [&](const StridedAxis& other) {
        return other.extent == 1 || other.strides[tensor] % lanes == 0;
    };
    const bool aligned = offsets[tensor] % lanes == 0 && std::all_of(others.begin(), others.end(), keeps_phase);
    return aligned && axis.extent % lanes == 0 ? Fit::whole : Fit::cut;
}

ProgramSource Packing::program(const PlanRequest& request, std::vector<std::string> files, const std::string& options,
                               int64_t elements) const {
    const int64_t bytes = item_size(dtype);
    const char* type = bytes == 1 ? "BYTE" : bytes == 4 ? "F32" : dtype == DType::bf16 ? "BF16" : "F16";
    files.insert(files.begin(), {"indexing.cl", "elements.cl"});
    return embedded_program(
        files, fmt::format("-D{} -DLANES={} -DWORDS={} -DFOR_CPU={:d} -DWHOLE={:d} -DSPREAD={:d} {} {} {}", type, lanes,
                           lanes * bytes / 4, style == Style::cpu, fit == Fit::whole, fit == Fit::spread,
                           indexing::index_option(request.problem, elements),
                           indexing::ptx_option(request.device.info()), options));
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
        placement.spans[input + 1] = problem.in_place() && input == 0 ? 0 : problem.tensors[input].span;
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
    if (packing.style == Style::gpu && packing.fit == Fit::cut) {
        int64_t common = packing.lanes;
        for (const StridedAxis& other : others) {
            common = other.extent > 1 ? std::gcd(common, other.strides[lead]) : common;
        }
        latest_phase = packing.lanes - common + placement.offsets[lead] % common;
    }
    row.packets = Divisor::of(ceil_div(axis.extent + latest_phase, packing.lanes));
    row.spread = row.packets.value;
    row.filled_lanes = axis.extent / row.spread;
    row.longer = axis.extent % row.spread;
    return row;
}

Teams Teams::of(const PlanRequest& request, Style style, bool along, int64_t count, int64_t terms,
                const Wishes& wishes) {
    // Each item may put two totals into local memory.
    const int64_t local_limit = std::max<int64_t>(request.device.info().local_memory_bytes / (along ? 8 : 128), 1);
    const int64_t group = style == Style::cpu ? 1 : gpu_group(request, wishes.group, local_limit);
    // Members that read side by side fill the memory's bursts, but each has a cost of its own.
    const int64_t fewest = along ? std::min<int64_t>(power_of_two_from(terms), terms > 8 ? 4 : 2) : 1;
    const int64_t most = along ? group : group / std::min(power_of_two_from(count), wishes.neighbours);
    const int64_t size =
        std::max<int64_t>(std::min(std::max(power_of_two_from(ceil_div(terms, wishes.share)), fewest), most), 1);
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
    Packing packing = Packing::of(style, job.dtype);
    const bool for_cpu = style == Style::cpu;
    const int64_t held = for_cpu ? 1 : request.tuned("held", usual_map_held(request.problem));
    require(held >= 1 && held <= 8, "a work-item holds 1 to 8 packets, not {}", held);
    const std::span<const StridedAxis> others = std::span(job.axes).subspan(1);
    const auto fit = [&](size_t tensor) {
        if (tensor > 0 && job.axes[0].strides[tensor] == 0) {  // It is broadcast, or absent.
            return tensor == 1 ? Fit::cut : Fit::whole;
        }
        return packing.best_fit(tensor, job.axes[0], others, job.placement.offsets);
    };
    packing.fit = std::min({fit(0), fit(1), fit(2)});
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
        packing.program(request, files, fmt::format("-DINPUTS={} -DHELD={}", job.inputs.size(), held),
                        largest->span * pieces),
        "map",
        {TensorArgument{problem.index_of("dst")}, TensorArgument{job.inputs.front()}, TensorArgument{job.inputs.back()},
         ValueArgument::of(MapArgument{Walk::of(others, job.placement.offsets), row,
                                       indexing::counted(items, "work-items"), static_cast<uint32_t>(rounds)}),
         ValueArgument::of(job.constants)},
        {items},
        {for_cpu ? indexing::group_size(request.device.info(), 8) : gpu_group(request, usual_group, INT32_MAX)}};
}

DType word_for(int64_t item_bytes) {
    return item_bytes == 1 ? DType::u8 : item_bytes == 2 ? DType::u16 : DType::u32;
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

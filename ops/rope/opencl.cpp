#include "base/arithmetic.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/kernels/opencl/packets.h"
#include "ops/rope/rope.h"

namespace aclbench::rope {
namespace {

using indexing::Divisor;
using packets::Fit;
using packets::Style;

/// `Rope` in rope.cl.
struct RopeArgument {
    std::array<std::array<int64_t, 4>, 4> places;
    packets::Row elements, angles, rest;
    int64_t partner, rest_at, src_step, dst_step;
    Divisor slots, runs, head_blocks;
    uint32_t run_length, positions, heads, items;
};

constexpr int64_t usual_group = 128;

int64_t usual_held(const Problem& problem) {
    return problem.output().shape[1] > 1 ? 2 : 1;
}

/// One packet of angles must line up with two packets of elements, so every row must be whole, aligned packets.
bool has_whole_packets(const Problem& problem, int64_t lanes) {
    return std::ranges::all_of(problem.tensors, [&](const TensorDesc& tensor) {
        bool aligned = tensor.strides.back() == 1 && tensor.shape.back() % lanes == 0 && tensor.offset % lanes == 0;
        for (int axis = 0; axis + 1 < tensor.rank(); ++axis) {
            aligned &= tensor.shape[axis] == 1 || tensor.strides[axis] % lanes == 0;
        }
        return aligned;
    });
}

LaunchPlan plan(const PlanRequest& request, Style style) {
    const Problem& problem = request.problem;
    const Dims& shape = problem.output().shape;
    const bool for_cpu = style == Style::cpu;
    const int64_t held = for_cpu ? 1 : request.tuned("held", usual_held(problem));
    const int64_t group = for_cpu ? 1 : request.tuned("group", usual_group);
    require(held >= 1 && held <= 8, "a work-item holds 1 to 8 heads, not {}", held);
    require(group >= 1, "a work-group has at least 1 item, not {}", group);
    packets::Packing packing = packets::Packing::of(style, problem.dtype());
    packing.fit = has_whole_packets(problem, packing.lanes) ? Fit::whole : for_cpu ? Fit::cut : Fit::spread;
    const bool interleaved = problem.flag("interleaved");
    const bool neighbours = interleaved && packing.fit != Fit::spread;

    RopeArgument argument{};
    std::array<int64_t, 4> steps{};
    for (size_t index = 0; index < steps.size(); ++index) {
        const auto strides = strides_of(problem.tensors[index]);
        argument.places[index] = {problem.tensors[index].offset, strides[0], strides[1], strides[2]};
        steps[index] = strides[3];
    }
    const int64_t pairs = problem.tensors[cos_index].shape[2];
    const int64_t rest = problem.in_place() ? 0 : shape[3] - 2 * pairs;
    const int64_t apart = interleaved && !neighbours ? 2 : 1;
    const packets::Placement of_elements = packets::Placement::of(problem);
    const packets::Placement of_angles{{}, {0, problem.tensors[cos_index].span, problem.tensors[sin_index].span}};
    const auto row = [&](const StridedAxis& axis, const packets::Placement& placement) {
        return packets::Row::of(packing, axis, {}, placement, 0);
    };
    argument.elements =
        row({neighbours ? 2 * pairs : pairs, {apart * steps[dst_index], apart * steps[src_index], 0}}, of_elements);
    argument.angles = row({pairs, {0, steps[cos_index], steps[sin_index]}}, of_angles);
    argument.rest = row({std::max<int64_t>(rest, 1), {steps[dst_index], steps[src_index], 0}}, of_elements);
    argument.partner = interleaved ? 1 : pairs;
    argument.rest_at = 2 * pairs;
    argument.src_step = steps[src_index];
    argument.dst_step = steps[dst_index];
    argument.run_length = for_cpu ? ceil_div(32768, shape[3]) : 1;
    argument.slots = Divisor::of(argument.angles.packets.value + ceil_div(rest, packing.lanes));
    argument.runs = Divisor::of(ceil_div(shape[2], argument.run_length));
    argument.head_blocks = Divisor::of(ceil_div(shape[1], held));
    argument.positions = indexing::counted(shape[2], "positions");
    argument.heads = indexing::counted(shape[1], "heads");
    argument.items = indexing::counted(
        shape[0] * argument.head_blocks.value * argument.runs.value * (for_cpu ? 1 : argument.slots.value),
        "work-items");
    return {{{packing.program(request, {"packets.cl", "streaming.cl", "rope.cl"},
                              fmt::format("-DHELD={} -DNEIGHBOURS={:d} -DSTREAMS={:d}", held, neighbours,
                                          for_cpu && rowwise::streams_output(problem))),
              "rope",
              {TensorArgument{dst_index}, TensorArgument{src_index}, TensorArgument{cos_index},
               TensorArgument{sin_index}, ValueArgument::of(argument)},
              {argument.items},
              {indexing::group_size(request.device.info(), group)}}},
            {}};
}

std::vector<Tunable> tunables(const PlanRequest& request) {
    return {indexing::tunable("held", usual_held(request.problem), {1, 2, 4}),
            indexing::tunable("group", usual_group, {64, 128, 256})};
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(tunables);
}

}  // namespace aclbench::rope

#include <algorithm>
#include <bit>

#include "base/arithmetic.h"
#include "op/embedded_program.h"
#include "ops/kernels/opencl/packets.h"
#include "ops/top_k/top_k.h"

namespace aclbench::top_k {
namespace {

/// `Selection` in top_k.cl.
struct SelectionArgument {
    packets::Walk lines;
    PerTensor steps;
    Ranking ranking;
    uint32_t length, k, kept, unused;
};

LaunchPlan plan(const PlanRequest& request) {
    const Problem& problem = request.problem;
    const Lines lines = Lines::of(problem);
    const int64_t widest_group = indexing::is_cpu(request) ? 1 : indexing::group_size(request.device.info(), 256);
    const auto kept = static_cast<int64_t>(
        std::bit_ceil(static_cast<uint64_t>(std::max(lines.k, std::min(lines.along.extent, widest_group)))));
    const int64_t group = std::min(kept, widest_group);
    const int64_t count = position_count(lines.across);
    const SelectionArgument argument{
        packets::Walk::of(lines.across,
                          {problem.output(0).offset, problem.tensors[0].offset, problem.output(1).offset}),
        lines.along.strides,
        lines.ranking,
        static_cast<uint32_t>(lines.along.extent),
        static_cast<uint32_t>(lines.k),
        indexing::counted(2 * kept, "candidates") / 2,
        0};
    const bool is_wide = item_size(problem.dtype()) == 8;
    const std::string options = fmt::format(
        "-DWIDE_INDEX=1 -DHAS_PTX=0 -DALONE={:d} -DMOST_AXES={} -Dbits_t={} -Dposition_t={} -DWIDE_KEYS={:d}",
        widest_group == 1, max_rank, is_wide ? "ulong" : opencl_type(packets::word_for(item_size(problem.dtype()))),
        opencl_type(problem.output(1).dtype), is_wide);
    LaunchPlan planned{
        {{embedded_program({"indexing.cl", "top_k.cl"}, options),
          "top_k",
          {TensorArgument{0}, TensorArgument{1}, TensorArgument{2}, WorkspaceArgument{}, ValueArgument::of(argument)},
          {indexing::counted(count * group, "work-items")},
          {group}}},
        {}};
    planned.requirements.workspace_bytes = checked_mul(count, 2 * kept * (is_wide ? 16 : 8));
    return planned;
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return {{"bitonic", plan}};
}

}  // namespace aclbench::top_k

#include "op/embedded_program.h"
#include "ops/kernels/opencl/indexed_copy.h"
#include "ops/kernels/opencl/packets.h"
#include "ops/scatter/scatter.h"

namespace aclbench::scatter {
namespace {

/// `Scatter` in scatter.cl.
struct ScatterArgument {
    struct Axis {
        indexed::Spot steps;
        indexing::Divisor extent;
    };
    std::array<Axis, max_rank> axes{};
    std::array<indexed::Lookup, max_rank> dst_lookups{}, claim_lookups{};
    indexed::Spot first;
    uint32_t free_axes = 0, free_count = 1, turns = 1, lookup_count, index_bytes;
    Reduction reduction;
};

/// The output's shape, with an extent of 1 wherever all elements along an axis share their indices.
Dims claims_shape(const Problem& problem) {
    Dims shape = problem.output().shape;
    const int64_t axis = problem.integer("axis");
    if (problem.params.at("mode").is_word("slices")) {
        std::fill_n(shape.begin(), axis, 1);
        std::fill(shape.begin() + axis + 1, shape.end(), 1);
    } else if (problem.params.at("mode").is_word("tuples")) {
        std::fill(shape.begin() + axis + problem.tensors[1].shape.back(), shape.end(), 1);
    }
    return shape;
}

/// With `claims_only`, it leaves out the axes along which updates share a claim.
ScatterArgument argument_of(const Problem& problem, bool claims_only) {
    const Dims shape = claims_shape(problem);
    Dims strides = dense_strides(shape);
    std::ranges::transform(strides, shape, strides.begin(),
                           [](int64_t stride, int64_t extent) { return extent > 1 ? stride : 0; });
    UpdateWalk walk(problem, strides);
    std::vector<indexed::Axis>& axes = walk.copy.axes;
    const auto is_free = [](const indexed::Axis& axis) { return axis.src != 0; };
    std::erase_if(axes, [&](const indexed::Axis& axis) { return claims_only && is_free(axis) && axis.mask == 0; });
    std::stable_partition(axes.begin(), axes.end(), is_free);
    ScatterArgument argument{.first = walk.copy.first,
                             .lookup_count = static_cast<uint32_t>(walk.copy.lookups.size()),
                             .index_bytes = static_cast<uint32_t>(walk.copy.index_bytes),
                             .reduction = reduction_of(problem)};
    indexing::counted(walk.copy.positions(), "updates");
    for (size_t index = 0; index < axes.size(); ++index) {
        const indexed::Axis& axis = axes[index];
        argument.axes.at(index) = {{axis.dst, axis.src, axis.indices, axis.mask}, indexing::Divisor::of(axis.extent)};
        argument.free_axes += is_free(axis) ? 1 : 0;
        (is_free(axis) ? argument.free_count : argument.turns) *= axis.extent;
    }
    std::ranges::copy(walk.copy.lookups, argument.dst_lookups.begin());
    std::ranges::copy(walk.second_lookups, argument.claim_lookups.begin());
    return argument;
}

Launch update_launch(const PlanRequest& request, const char* entry, const ScatterArgument& argument, int64_t items) {
    const DType dtype = request.problem.dtype();
    const bool reduces = argument.reduction != Reduction::none;
    const std::string options = fmt::format("-DMOST_AXES={} -DFLOATS={:d}", max_rank, reduces && is_float(dtype));
    const std::string stored =
        reduces && dtype != DType::boolean ? opencl_type(dtype) : indexed::word_type(item_size(dtype));
    return {reduces && is_float(dtype)
                ? packets::Packing{packets::Style::gpu, dtype, 4}.program(
                      request, {"one_element.cl", "indices.cl", "scatter.cl"}, options)
                : embedded_program(
                      {"indexing.cl", "indices.cl", "scatter.cl"},
                      fmt::format("{} -DWIDE_INDEX=1 -DHAS_PTX=0 -Dstored_t={} -Dsum_t=ulong", options, stored)),
            entry,
            {TensorArgument{3}, TensorArgument{1}, TensorArgument{2}, ValueArgument::of(argument)},
            {items},
            {indexing::group_size(request.device.info(), 64)}};
}

LaunchPlan copy_of_src(const PlanRequest& request) {
    return {{indexed::copy_launch(request, indexed::copy_of(request.problem), TensorArgument{3}, TensorArgument{0})},
            {}};
}

LaunchPlan plan_in_order(const PlanRequest& request) {
    LaunchPlan plan = copy_of_src(request);
    if (has_updates(request.problem)) {
        const ScatterArgument argument = argument_of(request.problem, false);
        plan.launches.push_back(update_launch(request, "scatter_in_order", argument, argument.free_count));
    }
    return plan;
}

LaunchPlan plan_by_claims(const PlanRequest& request) {
    const Problem& problem = request.problem;
    require(reduction_of(problem) == Reduction::none, "it takes no reduction");
    LaunchPlan plan = copy_of_src(request);
    plan.requirements.workspace_bytes = 4 * element_count(claims_shape(problem));
    for (uint32_t pass = 0; pass < 3 && has_updates(problem); ++pass) {
        const ScatterArgument argument = argument_of(problem, pass < 2);
        Launch& launch = plan.launches.emplace_back(
            update_launch(request, "scatter_by_claims", argument, int64_t{argument.free_count} * argument.turns));
        launch.arguments.insert(launch.arguments.end(),
                                {WorkspaceArgument{}, ValueArgument::of(indexing::Divisor::of(argument.free_count)),
                                 ValueArgument::of(pass)});
    }
    return plan;
}

bool has_many_turns(const PlanRequest& request) {
    return !indexing::is_cpu(request) && has_updates(request.problem) && argument_of(request.problem, false).turns > 16;
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return {{"claims", plan_by_claims, has_many_turns}, {"ordered", plan_in_order}};
}

}  // namespace aclbench::scatter

#include "ops/attention/opencl.h"

#include <numeric>

#include "base/arithmetic.h"

namespace aclbench::attention {
namespace {

using indexing::counted;
using indexing::Divisor;
using packets::Style;

/// `Attention` in attention.cl.
struct AttentionArgument {
    std::array<std::array<int64_t, 5>, 5> places;
    Divisor group, kv_heads, section, tiles, splits, slices;
    uint32_t rows, kv_len, head_dim, v_head_dim, diagonal, split_keys, has_mask;
    float scale;
};

/// Splits are worth their second launch only where most of the device would be idle for several blocks of keys.
int64_t usual_splits(const PlanRequest& request, const Method& method) {
    const DeviceInfo& device = request.device.info();
    const Geometry g = Geometry::of(request.problem);
    const int64_t work_groups = g.batch * g.kv_heads * ceil_div(g.group() * g.q_len, method.tile_rows) * method.slices;
    const int64_t blocks = ceil_div(g.keys_seen_by(g.q_len - 1), method.block_keys);
    return work_groups >= device.compute_units
               ? 1
               : std::clamp<int64_t>(std::min(method.resident * device.compute_units / work_groups, blocks / 3), 1, 64);
}

LaunchPlan plan_runs(const PlanRequest& request) {
    const Geometry g = Geometry::of(request.problem);
    const int64_t longest = std::max(g.head_dim, g.v_head_dim);
    require(longest <= 1024, "a head has {} elements, and the kernel takes up to 1024", longest);
    return plan_of(request,
                   {{"attention_runs.cl"}, longest <= 256 ? "-DLENGTH=256" : "-DLENGTH=1024", Style::cpu, 32, 1, 1, 1});
}

/// Whether the device has the work-group size and the local memory that attention_tiles.cl needs for so many rows.
bool has_room_for_tile(const DeviceInfo& device, int64_t rows) {
    const int64_t local_bytes = (rows + 64) * 144 + 8192 + rows * 40;
    return indexing::group_size(device, 128) == 128 && local_bytes <= device.local_memory_bytes;
}

Method tiles_method(const PlanRequest& request) {
    const Geometry g = Geometry::of(request.problem);
    const DeviceInfo& device = request.device.info();
    if (!has_room_for_tile(device, 16)) {
        const int64_t items = indexing::group_size(device, 32);
        return {{"attention_rows.cl"}, "-DSLICE=32", Style::gpu, items, 64, ceil_div(g.v_head_dim, 32), items, 4};
    }
    const int64_t slice = g.v_head_dim <= 64 ? 64 : 128;
    const int64_t rows = g.group() * g.q_len;
    // Small tiles waste fewer rows, and give a small problem to more of the device.
    const bool is_small = rows <= 32 || !has_room_for_tile(device, 64) ||
                          (g.batch * g.kv_heads * ceil_div(rows, 64) < device.compute_units && g.kv_len < 512);
    return {{"attention_tiles.cl"},
            fmt::format("-DSLICE={}", slice),
            Style::gpu,
            is_small ? 16 : 64,
            64,
            ceil_div(g.v_head_dim, slice),
            128,
            4};
}

LaunchPlan plan_tiles(const PlanRequest& request) {
    return plan_of(request, tiles_method(request));
}

std::vector<Tunable> tiles_tunables(const PlanRequest& request) {
    return {indexing::tunable("splits", usual_splits(request, tiles_method(request)), {1, 2, 4, 8, 16})};
}

}  // namespace

LaunchPlan plan_of(const PlanRequest& request, const Method& method) {
    const Problem& problem = request.problem;
    const Geometry g = Geometry::of(problem);
    const int64_t matrices = g.batch * g.kv_heads;
    const int64_t rows = g.group() * g.q_len;
    const int64_t tiles = ceil_div(rows, method.tile_rows);
    const int64_t whole_groups = counted(matrices * tiles * method.slices, "tiles");
    const int64_t blocks = ceil_div(g.keys_seen_by(g.q_len - 1), method.block_keys);
    const int64_t wanted_splits =
        method.style == Style::cpu ? 1 : request.tuned("splits", usual_splits(request, method));
    require(wanted_splits >= 1, "the keys are split into at least 1 part, not {}", wanted_splits);
    const int64_t split_blocks = ceil_div(blocks, wanted_splits);
    const int64_t splits = ceil_div(blocks, split_blocks);
    const int64_t matrix_bytes = g.kv_len * (g.head_dim + g.v_head_dim) * problem.output().item_bytes();
    const auto cached = std::bit_floor(static_cast<uint64_t>(std::max<int64_t>((16 << 20) / matrix_bytes, 1)));
    const bool has_sections = method.style == Style::gpu && g.diagonal < g.kv_len;

    AttentionArgument argument{{},
                               Divisor::of(g.group()),
                               Divisor::of(g.kv_heads),
                               Divisor::of(has_sections ? std::gcd(matrices, static_cast<int64_t>(cached)) : 1),
                               Divisor::of(tiles),
                               Divisor::of(splits),
                               Divisor::of(method.slices),
                               counted(rows, "queries for one head of keys"),
                               counted(g.kv_len, "keys"),
                               counted(g.head_dim, "elements in a head"),
                               counted(g.v_head_dim, "elements in a head"),
                               counted(g.diagonal, "keys"),
                               counted(split_blocks * method.block_keys, "keys"),
                               g.has_mask ? 1U : 0U,
                               g.scale};
    const int dst = problem.index_of("dst");
    const std::array<int, 5> tensors{q_index, k_index, v_index, g.has_mask ? mask_index : q_index, dst};
    std::vector<Argument> arguments;
    for (size_t at = 0; at < tensors.size(); ++at) {
        const TensorDesc& tensor = problem.tensors[tensors[at]];
        const auto strides = strides_of(tensor);
        argument.places[at] = {tensor.offset, strides[0], strides[1], strides[2], strides[3]};
        arguments.emplace_back(TensorArgument{tensors[at]});
    }
    arguments.emplace_back(WorkspaceArgument{});
    arguments.emplace_back(ValueArgument::of(argument));

    LaunchPlan plan;
    const int64_t partial_floats = splits > 1 ? checked_mul(matrices * rows * splits, g.v_head_dim + 2) : 0;
    plan.requirements.workspace_bytes = checked_mul(partial_floats, sizeof(float));
    std::vector<std::string> files{"exponential.cl", "attention.cl"};
    files.insert(files.end(), method.files.begin(), method.files.end());
    const ProgramSource program =
        packets::Packing::of(method.style, problem.dtype())
            .program(request, files,
                     fmt::format("-DROWS={} -DSPLIT={:d} {}", method.tile_rows, splits > 1, method.options),
                     partial_floats);
    const int64_t items = counted(checked_mul(whole_groups * method.group_size, splits), "work-items");
    plan.launches.push_back({program, "attention", arguments, {items}, {method.group_size}});
    if (splits > 1) {
        const uint32_t count = counted(problem.output().count(), "outputs");
        plan.launches.push_back(
            {program,
             "join_splits",
             {TensorArgument{dst}, WorkspaceArgument{}, arguments.back(), ValueArgument::of(Divisor::of(g.v_head_dim)),
              ValueArgument::of(Divisor::of(rows)), ValueArgument::of(count)},
             {count},
             {indexing::group_size(request.device.info(), 128)}});
    }
    return plan;
}

std::vector<OpenClImplementation> opencl_implementations() {
    return {{"runs", plan_runs, indexing::is_cpu},
            hopper_implementation(),
            tensor_implementation(),
            {"tiles", plan_tiles, nullptr, tiles_tunables}};
}

}  // namespace aclbench::attention

#include <algorithm>
#include <array>
#include <numeric>

#include "base/arithmetic.h"
#include "op/embedded_program.h"
#include "ops/kernels/opencl/packets.h"
#include "ops/permute/permute.h"

namespace aclbench::permute {
namespace opencl {
namespace {

using indexing::Divisor;

constexpr int64_t packet_bytes = 16;
/// In words.
constexpr int64_t longest_short_row = 64;

struct Axis {
    int64_t extent = 1, src_stride = 0, dst_stride = 0;
};

/// A permutation reduced to what matters: as few axes as possible, of words as wide as possible.
struct Move {
    int64_t word_bytes = 1;
    int64_t src_offset = 0, dst_offset = 0;
    /// Innermost in the destination first. Never empty.
    std::vector<Axis> axes;

    /// The first axis from `first` on along which the source is closest.
    size_t closest_in_src(size_t first = 0) const {
        return std::min_element(axes.begin() + first, axes.end(),
                                [](const Axis& a, const Axis& b) { return a.src_stride < b.src_stride; }) -
               axes.begin();
    }

    /// The most words that one aligned access along `axis` can take, on one side.
    int64_t lanes(size_t axis, int64_t Axis::*stride, int64_t offset) const {
        int64_t common = axes[axis].*stride == 1 ? std::gcd(packet_bytes / word_bytes, offset) : 1;
        for (size_t other = 0; other < axes.size(); ++other) {
            common = std::gcd(common, other == axis ? axes[other].extent : axes[other].*stride);
        }
        return common;
    }

    int64_t common_lanes(size_t src_axis) const {
        return std::min(lanes(src_axis, &Axis::src_stride, src_offset), lanes(0, &Axis::dst_stride, dst_offset));
    }
};

std::vector<Axis> merged(std::vector<Axis> axes) {
    std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
    std::sort(axes.begin(), axes.end(), [](const Axis& a, const Axis& b) { return a.dst_stride < b.dst_stride; });
    std::vector<Axis> fewer;
    for (const Axis& axis : axes) {
        if (!fewer.empty() && axis.src_stride == fewer.back().src_stride * fewer.back().extent &&
            axis.dst_stride == fewer.back().dst_stride * fewer.back().extent) {
            fewer.back().extent *= axis.extent;
        } else {
            fewer.push_back(axis);
        }
    }
    return fewer.empty() ? std::vector<Axis>(1) : fewer;
}

Move move_of(const Problem& problem) {
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    const Dims perm = permutation(problem);
    std::vector<Axis> axes(perm.size());
    for (size_t axis = 0; axis < perm.size(); ++axis) {
        axes[axis] = {dst.shape[axis], src.strides[perm[axis]], dst.strides[axis]};
    }
    Move move{src.item_bytes(), src.offset, dst.offset, merged(axes)};

    const int64_t lanes = move.common_lanes(0);
    move.word_bytes *= lanes;
    move.src_offset /= lanes;
    move.dst_offset /= lanes;
    move.axes[0].extent /= lanes;
    for (size_t axis = 1; axis < move.axes.size(); ++axis) {
        move.axes[axis].src_stride /= lanes;
        move.axes[axis].dst_stride /= lanes;
    }
    move.axes = merged(move.axes);
    return move;
}

// As in permute.cl.
struct KernelAxis {
    Divisor extent;
    int64_t src_stride = 0, dst_stride = 0;

    static KernelAxis of(const Axis& axis) { return {Divisor::of(axis.extent), axis.src_stride, axis.dst_stride}; }
};

struct Walk {
    std::array<KernelAxis, max_rank> axes{};
    int64_t src_offset = 0, dst_offset = 0;
    uint32_t rank = 0, count = 1;

    void add(const Axis& axis) {
        axes.at(rank++) = KernelAxis::of(axis);
        count = indexing::counted(count * axis.extent, "positions in one loop");
    }
};

const char* word_type(int64_t bytes) {
    constexpr std::array names{"uchar", "ushort", "uint", "uint2", "uint4"};
    return names.at(std::countr_zero(static_cast<uint64_t>(bytes)));
}

ProgramSource program(const PlanRequest& request, const Move& move, const std::string& macros) {
    return embedded_program(
        {"indexing.cl", "permute.cl"},
        fmt::format("{} {} -DWORD={} -DWORD_BYTES={} {}", indexing::index_option(request.problem),
                    indexing::ptx_option(request.device.info()), word_type(move.word_bytes), move.word_bytes, macros));
}

/// See WILL_WRITE.
uint32_t prefetches(const PlanRequest& request) {
    return request.tuned("prefetch", !request.problem.output().is_dense()) != 0;
}

std::vector<Tunable> with_prefetch(std::vector<Tunable> tunables, const PlanRequest& request) {
    if (indexing::takes_ptx(request.device.info()) && !request.problem.output().is_dense()) {
        tunables.push_back({"prefetch", {1, 0}});
    }
    return tunables;
}

int64_t default_run(const Move& move) {
    return move.word_bytes == packet_bytes ? 2 : move.word_bytes == 1 ? 8 : 4;
}

LaunchPlan plan_direct(const PlanRequest& request) {
    Move move = move_of(request.problem);
    const int64_t run_length = request.tuned("run", default_run(move));
    require(run_length >= 1 && run_length <= 32, "run is {}; it must be 1 to 32", run_length);

    Axis run;
    const size_t run_axis = move.axes.size() > 1 ? move.closest_in_src(1) : 1;
    if (run_axis < move.axes.size()) {
        run = move.axes[run_axis];
        move.axes[run_axis] = {ceil_div(run.extent, run_length), run.src_stride * run_length,
                               run.dst_stride * run_length};
    }
    Walk walk{.src_offset = move.src_offset, .dst_offset = move.dst_offset};
    for (const Axis& axis : move.axes) {
        walk.add(axis);
    }
    LaunchPlan plan;
    plan.launches.push_back(
        {program(request, move, fmt::format("-DRUN={}", run_length)),
         "permute_direct",
         {TensorArgument{0}, TensorArgument{1}, ValueArgument::of(walk), ValueArgument::of(KernelAxis::of(run)),
          ValueArgument::of(static_cast<uint32_t>(run_axis)), ValueArgument::of(prefetches(request))},
         {walk.count},
         {indexing::group_size(request.device.info(), request.tuned("group", 256))}});
    return plan;
}

std::vector<Tunable> direct_tunables(const PlanRequest& request) {
    return with_prefetch({indexing::tunable("run", default_run(move_of(request.problem)), {1, 2, 4, 8, 16}),
                          {"group", {256, 64, 128, 512}}},
                         request);
}

/// Made for rows that stay whole, whose packets are realigned on the way. It takes any strides, since padding that is
/// applied after `configure` can break the rows up.
LaunchPlan plan_packets(const PlanRequest& request) {
    const Problem& problem = request.problem;
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    require(src.item_bytes() <= 2, "it takes elements of 1 or 2 bytes, not {}", src.item_bytes());
    const Dims perm = permutation(problem);
    StridedAxes axes(perm.size());
    for (size_t axis = 0; axis < perm.size(); ++axis) {
        axes[axis] = {dst.shape[axis], {dst.strides[axis], src.strides[perm[axis]]}};
    }
    const packets::MapJob job{
        {"copy.cl"}, packets::word_for(src.item_bytes()), {0}, merge_axes(axes, 0), packets::Placement::of(problem)};
    return {{packets::map_launch(request, packets::Style::gpu, job)}, {}};
}

/// `direct` is as quick where the rows' alignment lets it move wider words, and quicker for short rows.
bool has_long_unaligned_rows(const PlanRequest& request) {
    const Move move = move_of(request.problem);
    const Axis& row = move.axes[0];
    return !indexing::is_cpu(request) && move.word_bytes <= 2 && row.src_stride == 1 && row.dst_stride == 1 &&
           row.extent > longest_short_row;
}

struct TileShape {
    int64_t read, write;
};

struct Tiling {
    Divisor read_tiles, write_tiles;
    uint32_t prefetches = 0;
};

/// A move cut into tiles.
struct Cut {
    Walk reads, writes, others;
    Tiling tiling{};

    int64_t tiles() const { return int64_t{tiling.read_tiles.value} * tiling.write_tiles.value * others.count; }
    /// The share of the tiles' area that holds words.
    double fill(TileShape tile) const {
        return static_cast<double>(reads.count) / tiling.read_tiles.value / tile.read * writes.count /
               tiling.write_tiles.value / tile.write;
    }
};

/// Whole packets or single words: each width between would be another program to build.
int64_t tiled_lanes(const Move& move) {
    const size_t src_axis = move.closest_in_src();
    const int64_t lanes = packet_bytes / move.word_bytes;
    return src_axis != 0 && move.common_lanes(src_axis) == lanes ? lanes : 1;
}

/// Deals the axes out to the tile's two sides. A side takes further axes while its last tile would waste much, or while
/// its short, unaligned rows would share memory sectors with tiles that run much later.
Cut cut_into_tiles(const Move& move, TileShape tile) {
    const int64_t fewest = move.word_bytes < 4 && tiled_lanes(move) == 1 ? 512 / move.word_bytes : 0;
    Cut cut{.reads{}, .writes{}, .others{.src_offset = move.src_offset, .dst_offset = move.dst_offset}};
    Move rest = move;
    const auto take = [&rest](Walk& walk, size_t axis) {
        walk.add(rest.axes[axis]);
        rest.axes.erase(rest.axes.begin() + axis);
    };
    const auto wants_more = [fewest](const Walk& walk, int64_t side) {
        return walk.count < fewest || (walk.count < 8 * side && walk.count % side != 0);
    };
    take(cut.writes, 0);
    while (!rest.axes.empty()) {
        const bool more_reads = cut.reads.rank == 0 || wants_more(cut.reads, tile.read);
        const bool more_writes = wants_more(cut.writes, tile.write);
        if (more_reads && (!more_writes || cut.reads.count <= cut.writes.count)) {
            take(cut.reads, rest.closest_in_src());
        } else {
            take(more_writes ? cut.writes : cut.others, 0);
        }
    }
    cut.tiling = {Divisor::of(ceil_div(cut.reads.count, tile.read)),
                  Divisor::of(ceil_div(cut.writes.count, tile.write))};
    return cut;
}

LaunchPlan plan_tiles(const PlanRequest& request, const Move& move, TileShape tile, const std::string& macros,
                      const char* entry, int64_t group) {
    Cut cut = cut_into_tiles(move, tile);
    cut.tiling.prefetches = prefetches(request);
    LaunchPlan plan;
    plan.launches.push_back(
        {program(request, move, fmt::format("-DTILE_READ={} -DTILE_WRITE={}{}", tile.read, tile.write, macros)),
         entry,
         {TensorArgument{0}, TensorArgument{1}, ValueArgument::of(cut.reads), ValueArgument::of(cut.writes),
          ValueArgument::of(cut.others), ValueArgument::of(cut.tiling)},
         {indexing::counted(cut.tiles(), "tiles") * group},
         {group}});
    return plan;
}

TileShape tuned_tile(const PlanRequest& request, TileShape fallback) {
    const TileShape tile{request.tuned("tile_read", fallback.read), request.tuned("tile_write", fallback.write)};
    for (const int64_t side : {tile.read, tile.write}) {
        require(side >= 16 && side <= 512 && std::has_single_bit(static_cast<uint64_t>(side)),
                "a tile's side is {}; it must be a power of two from 16 to 512", side);
    }
    return tile;
}

std::vector<Tunable> tile_tunables(TileShape tile) {
    return {indexing::tunable("tile_read", tile.read, {16, 32, 64, 128}),
            indexing::tunable("tile_write", tile.write, {16, 32, 64, 128, 256, 512})};
}

/// Whether rows of narrow words can be read four bytes at a time. The last load must stay within the buffer.
bool reads_in_bunches(const Problem& problem, const Move& move) {
    const Axis& row = move.axes[move.closest_in_src()];
    int64_t end = move.src_offset + 1;
    for (const Axis& axis : move.axes) {
        end += (axis.extent - 1) * axis.src_stride;
    }
    return move.word_bytes < 4 && move.closest_in_src() != 0 && row.src_stride == 1 &&
           row.extent * move.word_bytes % 4 == 0 &&
           round_up(end * move.word_bytes, 4) <= problem.tensors[0].buffer_bytes();
}

int64_t tile_bytes(const Move& move, TileShape tile) {
    return (tile.read + 4) * tile.write * move.word_bytes + 16 * (tile.read + tile.write);
}

int64_t largest_group(const DeviceInfo& device) {
    return indexing::has_many_registers(device) && device.max_work_group_size >= 512 ? 512 : 256;
}

/// Single words are mostly those of padded tensors, and get small tiles. The more a GPU has in flight, the more of the
/// partly written sectors leave its cache before they are complete.
TileShape preferred_tile(const DeviceInfo& device, const Move& move) {
    const bool packets = tiled_lanes(move) > 1;
    if (move.word_bytes >= 8) {
        return {32, 32};
    }
    if (move.word_bytes == 4) {
        return {packets ? 64 : 32, 64};
    }
    if (packets && move.word_bytes == 1) {
        return {128, 128};
    }
    const TileShape large =
        packets ? TileShape{128, 128} : TileShape{32, move.word_bytes == 2 ? largest_group(device) / 2 : 128};
    const TileShape small = packets ? TileShape{64, 128} : TileShape{64, 64};
    const auto fill = [&](TileShape tile) { return cut_into_tiles(move, tile).fill(tile); };
    const bool fits = tile_bytes(move, large) <= device.local_memory_bytes && large.write <= device.max_work_group_size;
    return fits && fill(large) >= 0.6 * fill(small) ? large : small;
}

int64_t default_group(const DeviceInfo& device, const Move& move, TileShape tile) {
    const int64_t lanes = tiled_lanes(move);
    const int64_t wanted = lanes == 1 && move.word_bytes > 1 ? largest_group(device) : 256;
    // Each work-item moves at least four packets.
    return std::min(std::max(wanted, tile.write), tile.read * tile.write / (4 * lanes));
}

bool has_room_for(const DeviceInfo& device, const Move& move, TileShape tile) {
    return tile_bytes(move, tile) <= device.local_memory_bytes &&
           indexing::group_size(device, 512) * tiled_lanes(move) >= std::max(tile.read, tile.write);
}

/// The preferred tile, with its longer side halved until the device has room for it, down to the smallest there is.
TileShape default_tile(const DeviceInfo& device, const Move& move) {
    const int64_t shortest = std::max<int64_t>(16, 4 * tiled_lanes(move));
    TileShape tile = preferred_tile(device, move);
    while (!has_room_for(device, move, tile) && std::max(tile.read, tile.write) > shortest) {
        (tile.read > tile.write ? tile.read : tile.write) /= 2;
    }
    return tile;
}

LaunchPlan plan_tiled(const PlanRequest& request) {
    const Move move = move_of(request.problem);
    if (const DeviceInfo& device = request.device.info();
        !has_room_for(device, move, default_tile(device, move)) && !request.tuning.has("tile_read")) {
        return plan_direct(request);
    }
    const int64_t lanes = tiled_lanes(move);
    const TileShape tile = tuned_tile(request, default_tile(request.device.info(), move));
    const int64_t group = indexing::group_size(
        request.device.info(), request.tuned("group", default_group(request.device.info(), move, tile)));
    require(group * lanes >= std::max(tile.read, tile.write) && 4 * group * lanes <= tile.read * tile.write,
            "a group of {} work-items does not divide a {}x{} tile", group, tile.read, tile.write);
    const int64_t local_bytes = tile_bytes(move, tile);
    require(local_bytes <= request.device.info().local_memory_bytes,
            "a {}x{} tile needs {} bytes of local memory, and the device has {}", tile.read, tile.write, local_bytes,
            request.device.info().local_memory_bytes);
    const bool bunched = lanes == 1 && reads_in_bunches(request.problem, move);
    return plan_tiles(request, move, tile,
                      fmt::format(" -DGROUP={} -DLANES={} -DPACKET={} -DBUNCHED_READS={:d}", group, lanes,
                                  word_type(lanes * move.word_bytes), bunched),
                      "permute_tiled", group);
}

std::vector<Tunable> tiled_tunables(const PlanRequest& request) {
    const Move move = move_of(request.problem);
    const TileShape tile = default_tile(request.device.info(), move);
    std::vector<Tunable> tunables = tile_tunables(tile);
    tunables.push_back(
        indexing::tunable("group", default_group(request.device.info(), move, tile), {64, 128, 256, 512}));
    return with_prefetch(std::move(tunables), request);
}

constexpr TileShape cpu_tile{64, 64};

LaunchPlan plan_blocked(const PlanRequest& request) {
    return plan_tiles(request, move_of(request.problem), tuned_tile(request, cpu_tile), "", "permute_blocked", 1);
}

/// Tiles pay where the two sides share no long rows, and both are long enough to fill them.
bool fills_tiles(const PlanRequest& request) {
    const Move move = move_of(request.problem);
    const bool short_rows =
        move.word_bytes <= 2 && move.axes[0].extent <= longest_short_row && !indexing::is_cpu(request);
    const Cut cut = cut_into_tiles(move, {64, 64});
    return (move.closest_in_src() != 0 || short_rows) && cut.reads.count >= 16 && cut.writes.count >= 16;
}

}  // namespace
}  // namespace opencl

std::vector<OpenClImplementation> opencl_implementations() {
    using namespace opencl;
    return {
        {"tiled", plan_tiled,
         [](const PlanRequest& request) { return !indexing::is_cpu(request) && fills_tiles(request); }, tiled_tunables},
        {"blocked", plan_blocked,
         [](const PlanRequest& request) { return indexing::is_cpu(request) && fills_tiles(request); },
         [](const PlanRequest&) { return tile_tunables(cpu_tile); }},
        {"packets", plan_packets, has_long_unaligned_rows, packets::map_tunables},
        {"direct", plan_direct, nullptr, direct_tunables},
    };
}

}  // namespace aclbench::permute

#include "ops/kernels/opencl/indexed_copy.h"

#include <array>

#include "base/arithmetic.h"
#include "op/embedded_program.h"
#include "ops/kernels/opencl/indexing.h"

namespace aclbench::indexed {
namespace {

using indexing::counted;
using indexing::Divisor;

/// `Axis` and `Copy` in indexed_copy.cl.
struct AxisArgument {
    Spot step;
    int64_t start = 0;
    Divisor extent, period;
    uint32_t length = 0;
    Edge edge = Edge::none;
};

struct CopyArgument {
    std::array<AxisArgument, max_rank + 1> axes{};
    std::array<Lookup, max_rank> lookups{};
    Spot first;
    int64_t mask_length, fill_offset;
    uint64_t fill;
    Divisor slots;
    uint32_t rank, lookup_count, index_bytes, items, run, spacing;
};

/// Joins pairs of neighbours into elements of twice the size, if the whole copy can be done in those.
bool widen(Copy& copy) {
    Axis& inner = copy.axes[0];
    if (copy.item_bytes == 16 || copy.fill_offset >= 0 || inner.edge != Edge::none || inner.dst != 1 ||
        inner.src != 1 || inner.indices != 0 || inner.mask != 0) {
        return false;
    }
    std::vector<int64_t*> distances{&inner.extent, &copy.first.dst, &copy.first.src};
    for (Axis& axis : std::span(copy.axes).subspan(1)) {
        distances.insert(distances.end(), {&axis.dst, &axis.src});
    }
    for (Lookup& lookup : copy.lookups) {
        distances.push_back(&lookup.src);
    }
    if (std::ranges::any_of(distances, [](const int64_t* distance) { return *distance % 2 != 0; })) {
        return false;
    }
    for (int64_t* distance : distances) {
        *distance /= 2;
    }
    copy.fill |= copy.item_bytes < 8 ? copy.fill << 8 * copy.item_bytes : 0;
    copy.item_bytes *= 2;
    return true;
}

}  // namespace

const char* word_type(int64_t bytes) {
    return std::array{"uchar", "ushort", "uint", "ulong", "ulong2"}.at(std::countr_zero(static_cast<uint64_t>(bytes)));
}

Launch copy_launch(const PlanRequest& request, const Copy& given, const Argument& dst, const Argument& src,
                   const Argument& second) {
    Copy copy = simplified(given);
    const bool for_cpu = indexing::is_cpu(request);
    // A CPU's compiler makes vectors of a loop by itself.
    while (!for_cpu && widen(copy)) {
    }
    // On a CPU a work-item takes a long run of a row. Elsewhere, neighbouring work-items take neighbouring words.
    const int64_t width = copy.axes[0].extent;
    const int64_t slots = ceil_div(width, for_cpu ? 4096 : copy.item_bytes < 16 ? 4 : 2);
    const int64_t items = copy.positions() / width * slots;
    CopyArgument argument{.first = copy.first,
                          .mask_length = copy.mask_length,
                          .fill_offset = copy.fill_offset,
                          .fill = copy.fill,
                          .slots = Divisor::of(slots),
                          .rank = static_cast<uint32_t>(copy.axes.size()),
                          .lookup_count = static_cast<uint32_t>(copy.lookups.size()),
                          .index_bytes = static_cast<uint32_t>(copy.index_bytes),
                          .items = counted(items, "work-items"),
                          .run = static_cast<uint32_t>(for_cpu ? ceil_div(width, slots) : 1),
                          .spacing = static_cast<uint32_t>(slots)};
    std::ranges::copy(copy.lookups, argument.lookups.begin());
    std::ranges::transform(copy.axes, argument.axes.begin(), [](const Axis& axis) {
        const bool repeats = axis.edge == Edge::wrap || axis.edge == Edge::reflect;
        counted(axis.extent + (repeats ? axis.period() : 0), "steps along one axis");
        return AxisArgument{{axis.dst, axis.src, axis.indices, axis.mask},
                            axis.start,
                            Divisor::of(axis.extent),
                            Divisor::of(repeats ? axis.period() : 1),
                            counted(axis.edge == Edge::none ? 0 : axis.length, "steps along one axis"),
                            axis.edge};
    });
    return {embedded_program({"indexing.cl", "indices.cl", "indexed_copy.cl"},
                             fmt::format("-DWIDE_INDEX=1 -DHAS_PTX=0 -DMOST_AXES={} -DFOR_CPU={:d} -Dword_t={}",
                                         max_rank, for_cpu, word_type(copy.item_bytes))),
            "indexed_copy",
            {dst, src, second, ValueArgument::of(argument)},
            {items},
            {indexing::group_size(request.device.info(), for_cpu ? 8 : 256)}};
}

LaunchPlan opencl_plan(const PlanRequest& request, const Copy& copy) {
    const int inputs = static_cast<int>(request.problem.input_count());
    return {
        {copy_launch(request, copy, TensorArgument{inputs}, TensorArgument{0}, TensorArgument{inputs > 1 ? 1 : -1})},
        {}};
}

}  // namespace aclbench::indexed

#include "base/arithmetic.h"
#include "op/embedded_program.h"
#include "ops/kernels/opencl/indexed_copy.h"
#include "ops/kernels/opencl/indexing.h"
#include "ops/nonzero/nonzero.h"

namespace aclbench::nonzero {
namespace {

/// `Search` in nonzero.cl.
struct SearchArgument {
    std::array<int64_t, max_rank> strides{};
    std::array<indexing::Divisor, max_rank> extents{};
    int64_t src_offset, dst_offset, dst_axis, dst_column;
    uint64_t bits;
    uint32_t rank, count, size, chunks, chunk_length, index_bytes;
};

LaunchPlan plan(const PlanRequest& request) {
    const TensorDesc& src = request.problem.tensors[0];
    const TensorDesc& dst = request.problem.output();
    // Each work-item adds up all the counts, so there are about as many chunks as a chunk has elements.
    const auto chunks = static_cast<int64_t>(std::sqrt(std::max(src.count(), dst.shape[1]))) + 1;
    SearchArgument argument{.src_offset = src.offset,
                            .dst_offset = dst.offset,
                            .dst_axis = dst.strides[0],
                            .dst_column = dst.strides[1],
                            .bits = value_bits(src.dtype),
                            .rank = static_cast<uint32_t>(src.rank()),
                            .count = indexing::counted(src.count(), "elements"),
                            .size = indexing::counted(dst.shape[1], "results"),
                            .chunks = static_cast<uint32_t>(chunks),
                            .chunk_length = static_cast<uint32_t>(ceil_div(src.count(), chunks)),
                            .index_bytes = static_cast<uint32_t>(dst.item_bytes())};
    for (int axis = 0; axis < src.rank() && src.count() > 0; ++axis) {
        argument.strides[src.rank() - 1 - axis] = src.strides[axis];
        argument.extents[src.rank() - 1 - axis] = indexing::Divisor::of(src.shape[axis]);
    }
    LaunchPlan planned;
    planned.requirements.workspace_bytes = 4 * chunks;
    for (const uint32_t lists : {0, 1}) {
        planned.launches.push_back(
            {embedded_program({"indexing.cl", "nonzero.cl"},
                              fmt::format("-DWIDE_INDEX=1 -DHAS_PTX=0 -DMOST_AXES={} -Dword_t={}", max_rank,
                                          indexed::word_type(src.item_bytes()))),
             "nonzero",
             {TensorArgument{0}, TensorArgument{1}, WorkspaceArgument{}, ValueArgument::of(argument),
              ValueArgument::of(lists)},
             {chunks},
             {indexing::group_size(request.device.info(), 32)}});
    }
    return planned;
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return {{"chunks", plan}};
}

}  // namespace aclbench::nonzero

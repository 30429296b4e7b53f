#include "ops/kernels/opencl/packets.h"
#include "ops/pool3d/pool3d.h"

namespace aclbench::pool3d {
namespace {

/// `Pooling` in pool3d.cl.
struct PoolingArgument {
    struct Slide {
        WindowAxis window;
        int64_t src_step, index_step;
    };
    struct OutputAxis {
        int64_t dst, indices;
        indexing::Divisor extent;
    };
    std::array<Slide, 3> slides{};
    std::array<OutputAxis, 5> axes{};
    int64_t src_offset, dst_offset, indices_offset, src_channel, src_image;
    ByteCoding coding;
    uint32_t count, channels_first, averages, counts_border, index_bytes;
};

LaunchPlan plan(const PlanRequest& request) {
    const Problem& problem = request.problem;
    const TensorDesc& src = problem.tensors[0];
    const TensorDesc& dst = problem.output();
    const bool has_indices = problem.flag("has_indices");
    const TensorDesc& indices = problem.tensors.back();
    PoolingArgument argument{.src_offset = src.offset,
                             .dst_offset = dst.offset,
                             .indices_offset = indices.offset,
                             .src_channel = src.strides[1],
                             .src_image = src.strides[0],
                             .coding = byte_coding(src),
                             .count = indexing::counted(dst.count(), "outputs"),
                             .channels_first = dst.strides[1] < dst.strides[4],
                             .averages = averages(problem),
                             .counts_border = problem.flag("count_include_pad"),
                             .index_bytes = has_indices ? static_cast<uint32_t>(indices.item_bytes()) : 0};
    const SpatialWindow window = spatial_window(problem);
    for (size_t axis = 0; axis < window.size(); ++axis) {
        argument.slides[axis] = {window[axis], src.strides[axis + 2], index_steps(problem)[axis]};
    }
    for (int axis = 0; axis < dst.rank(); ++axis) {
        argument.axes[4 - axis] = {dst.strides[axis], indices.strides[axis], indexing::Divisor::of(dst.shape[axis])};
    }
    const packets::Packing packing{packets::Style::gpu, src.dtype, 4};
    return {{{packing.program(request, {"one_element.cl", "pool3d.cl"}, ""),
              "pool3d",
              {TensorArgument{0}, TensorArgument{1}, TensorArgument{has_indices ? 2 : -1}, ValueArgument::of(argument)},
              {dst.count()},
              {indexing::group_size(request.device.info(), 128)}}},
            {}};
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return {{"windows", plan}};
}

}  // namespace aclbench::pool3d

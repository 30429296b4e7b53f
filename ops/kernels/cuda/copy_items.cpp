#include "ops/kernels/cuda/copy_items.h"

#include <array>

#include "op/embedded_program.h"
#include "ops/kernels/conversion_walk.h"
#include "tensor/boxes.h"

namespace aclbench {

std::vector<Launch> cuda_copy(const TensorConversion& conversion) {
    const DType dtype = conversion.to.dtype;
    require(conversion.from.dtype == dtype && !is_block_type(dtype), "a tensor of {} cannot change its layout on CUDA",
            dtype_name(dtype));
    const ProgramSource program = embedded_program({"copy_items.cu"}, fmt::format("-DMOST_AXES={}", max_box_rank));
    std::vector<Launch> launches;
    for (const ConversionWalk& walk : conversion_walks(conversion)) {
        std::array<std::array<int64_t, 3>, max_box_rank> axes{};
        for (size_t index = 0; index < walk.axes.size(); ++index) {
            axes.at(index) = {walk.axes[index].extent, walk.axes[index].strides[0], walk.axes[index].strides[1]};
        }
        const int64_t count = position_count(walk.axes);
        launches.push_back({program,
                            fmt::format("copy_items<uint{}_t>", 8 * item_size(dtype)),
                            {TensorArgument{0}, ValueArgument::of(walk.offsets[1]), TensorArgument{1},
                             ValueArgument::of(walk.offsets[0]), ValueArgument::of(axes), ValueArgument::of(count)},
                            {count},
                            {256}});
    }
    return launches;
}

}  // namespace aclbench

#include "ops/kernels/opencl/convert_tensor.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "op/embedded_program.h"
#include "ops/kernels/conversion_walk.h"
#include "ops/kernels/opencl/indexing.h"
#include "tensor/boxes.h"

namespace aclbench {
namespace {

/// `Conversion` in convert_tensor.cl.
struct ConversionArgument {
    struct Axis {
        int64_t to = 0;
        int64_t from = 0;
        indexing::Divisor extent;
    };
    int64_t to_offset = 0;
    int64_t from_offset = 0;
    std::array<Axis, max_box_rank> axes{};
    indexing::Divisor lanes;
    uint32_t rank = 0, count = 0;
    int32_t from_type = 0, to_type = 0;
    float zero_point = 0;
    uint32_t fills = 0;
    uint64_t filler = 0;
};

/// A type code beside the DTypes, for items that are copied as so many bytes.
constexpr int32_t plain_bytes = 200;
constexpr int64_t scales_per_launch = 128;

/// One program serves all types, since every work-item takes the same branch.
ProgramSource conversion_program() {
    std::string options = fmt::format("-DWIDE_INDEX=1 -DHAS_PTX=0 -DMOST_AXES={} -DPLAIN_BYTES={} -DSCALES={}",
                                      max_box_rank, plain_bytes, scales_per_launch);
    for (const DType dtype : all_dtypes()) {
        options += fmt::format(" -DTYPE_{}={}", dtype_name(dtype), static_cast<int>(dtype));
    }
    return embedded_program(
        {"indexing.cl", "block_reading.cl", "block_types.cl", "small_floats.cl", "convert_tensor.cl"}, options);
}

}  // namespace

std::vector<Launch> opencl_conversion(const TensorConversion& conversion, const DeviceInfo& device) {
    static const ProgramSource program = conversion_program();
    const auto& [from, to, neutral_value] = conversion;
    const bool is_empty = from.count() == 0;
    const bool copies = from.dtype == to.dtype || is_empty;
    uint64_t filler = 0;
    const double stored_neutral = neutral_value + to.quant.zero_point;
    encode(to.dtype, &stored_neutral, 1, reinterpret_cast<std::byte*>(&filler));
    const Dims group{indexing::group_size(device, 128)};
    std::vector<Launch> launches;
    for (const ConversionWalk& walk : conversion_walks(conversion)) {
        const int64_t lanes = is_empty ? 1 : item_length(from.dtype);
        ConversionArgument argument{
            .to_offset = walk.offsets[0],
            .from_offset = walk.offsets[1],
            .lanes = indexing::Divisor::of(lanes),
            .count = indexing::counted(position_count(walk.axes) * lanes, "elements to convert"),
            .from_type =
                copies ? plain_bytes + static_cast<int32_t>(to.item_bytes()) : static_cast<int32_t>(from.dtype),
            .to_type = static_cast<int32_t>(to.dtype),
            .zero_point = static_cast<float>(from.quant.zero_point),
            .fills = is_empty ? 1U : 0U,
            .filler = filler};
        for (const StridedAxis& axis : walk.axes) {
            argument.axes.at(argument.rank++) = {axis.strides[0], axis.strides[1], indexing::Divisor::of(axis.extent)};
        }
        launches.push_back({program,
                            "convert",
                            {TensorArgument{0}, TensorArgument{1}, ValueArgument::of(argument)},
                            {argument.count},
                            group});
    }

    // A plan brings no buffers of its own, so the scales travel as arguments.
    const std::vector<float>& scales = from.quant.scales;
    for (int64_t first = 0; !copies && first < std::ssize(scales); first += scales_per_launch) {
        const int64_t per_scale = to.count() / std::ssize(scales);
        const int64_t length = std::min(scales_per_launch, std::ssize(scales) - first);
        std::array<float, scales_per_launch> some{};
        std::copy_n(scales.begin() + first, length, some.begin());
        const uint32_t count = indexing::counted(length * per_scale, "elements to scale");
        launches.push_back(
            {program,
             "apply_scales",
             {TensorArgument{1}, ValueArgument::of(to.offset + first * per_scale), ValueArgument::of(some),
              ValueArgument::of(indexing::Divisor::of(per_scale)), ValueArgument::of(count)},
             {count},
             group});
    }
    return launches;
}

}  // namespace aclbench

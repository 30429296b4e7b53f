#include <numeric>

#include "base/arithmetic.h"
#include "op/embedded_program.h"
#include "ops/kernels/opencl/indexed_copy.h"
#include "ops/kernels/opencl/packets.h"
#include "ops/resize/resize.h"

namespace aclbench::resize {
namespace {

constexpr uint32_t lane_role = 4;

/// `Resize` in resize.cl.
struct ResizeArgument {
    struct Walked {
        int64_t src = 0, dst = 0;
        indexing::Divisor extent = {};
        uint32_t role = lane_role + 1, unused = 0;
    };
    struct Resized {
        int64_t step = 0;
        int32_t input = 1, taps = 1;
        float shift = 0, numerator = 1, denominator = 1, reciprocal = 1, offset = 0, sharpness = 1, radius = 0,
              unused = 0;
    };
    std::array<Walked, max_rank> walk{};
    std::array<Resized, lane_role> axes{};
    int64_t src_offset, dst_offset, src_lane = 0, dst_lane = 0;
    uint64_t fill;
    ByteCoding coding = {};
    uint32_t items = 0, lanes = 1;
    Rounding rounding;
    uint32_t crops, is_cubic, excludes_outside, normalises;
    float cubic_a;
};

ResizeArgument::Resized resized_axis(const Axis& axis, int64_t step) {
    const auto narrow = [](double number) { return static_cast<float>(number); };
    require(axis.input < 1 << 27, "it resizes axes of fewer than 2^27 elements, not {}", axis.input);
    return {step,
            static_cast<int32_t>(axis.input),
            static_cast<int32_t>(axis.taps()),
            narrow(axis.shift),
            narrow(axis.numerator),
            narrow(axis.denominator),
            1 / narrow(axis.denominator),
            narrow(axis.offset),
            narrow(axis.sharpness),
            narrow(axis.radius)};
}

LaunchPlan plan(const PlanRequest& request) {
    const TensorDesc& src = request.problem.tensors[0];
    const TensorDesc& dst = request.problem.output();
    const Geometry geometry = Geometry::of(request.problem);
    ResizeArgument argument{.src_offset = src.offset,
                            .dst_offset = dst.offset,
                            .fill = stored_fill(request.problem),
                            .rounding = geometry.rounding,
                            .crops = geometry.coordinates == Coordinates::crop,
                            .is_cubic = geometry.mode == Mode::cubic,
                            .excludes_outside = geometry.excludes_outside,
                            .normalises = geometry.normalises,
                            .cubic_a = static_cast<float>(geometry.cubic_a)};
    Dims order(dst.rank());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int64_t axis) { return dst.strides[axis]; });
    int64_t lanes = 4;
    int64_t items = 1;
    for (uint32_t place = 0, resized = 0; place < order.size(); ++place) {
        const Axis& axis = geometry.axes[order[place]];
        ResizeArgument::Walked& walked = argument.walk[place];
        walked = {src.strides[order[place]], dst.strides[order[place]], indexing::Divisor::of(axis.output)};
        if (axis.is_resized()) {
            argument.axes.at(resized) = resized_axis(axis, std::exchange(walked.src, 0));
            walked.role = resized++;
        } else if (axis.output > 1 && argument.lanes == 1) {
            const bool fills_vectors = axis.output >= 16 && walked.dst == 1;
            lanes = fills_vectors && indexing::is_cpu(request) ? 16 : 4;
            argument.lanes = walked.extent.value;
            argument.src_lane = walked.src;
            argument.dst_lane = walked.dst;
            walked = {walked.src * lanes, walked.dst * lanes, indexing::Divisor::of(ceil_div(axis.output, lanes)),
                      lane_role};
        }
        items *= walked.extent.value;
    }
    argument.items = indexing::counted(items, "work-items");

    const bool copies = geometry.mode == Mode::nearest;
    const std::string options = fmt::format("-DMOST_AXES={} -DNEAREST={:d}", max_rank, copies);
    ProgramSource program;
    if (copies) {
        program = embedded_program({"indexing.cl", "resize.cl"},
                                   fmt::format("{} -DWIDE_INDEX=1 -DHAS_PTX=0 -DLANES={} -DSTORED={}", options, lanes,
                                               indexed::word_type(dst.item_bytes())));
    } else {
        argument.coding = byte_coding(dst);
        program = packets::Packing{packets::Style::gpu, dst.dtype, lanes}.program(request, {"resize.cl"}, options);
    }
    return {{{std::move(program),
              "resize",
              {TensorArgument{0}, TensorArgument{1}, ValueArgument::of(argument)},
              {items},
              {indexing::group_size(request.device.info(), 128)}}},
            {}};
}

}  // namespace

std::vector<OpenClImplementation> opencl_implementations() {
    return {{"lanes", plan}};
}

}  // namespace aclbench::resize

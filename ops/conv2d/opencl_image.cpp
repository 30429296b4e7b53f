#include "base/arithmetic.h"
#include "ops/conv2d/conv2d.h"
#include "ops/conv2d/opencl.h"

namespace aclbench::conv2d {
namespace {

constexpr int64_t pixel_elements = 4;
constexpr int64_t pixels_per_item = 4;

/// `Placement` in conv2d_image.cl.
struct ImagePlacement {
    indexing::Divisor filter_blocks, pixel_blocks;
    uint32_t first_row, first_element, filter_rows, y_rows, count;
};

/// Padding that is already there counts towards the pitch. The buffer must also be whole rows, or its last elements
/// would lie outside any image over it.
Padding padding_for_image(const TensorDesc& weights, int64_t pitch_multiple) {
    Padding wanted = weights.padding;
    const int64_t pitch = round_up(weights.strides[3], pitch_multiple);
    wanted.right += pitch - weights.strides[3];
    const int64_t used = wanted.offset % pitch + wanted.left + weights.shape[1];
    const bool last_row_is_spare = wanted.bottom > 0 && used <= pitch;
    wanted.offset = last_row_is_spare ? wanted.offset : round_up(wanted.offset, pitch);
    return wanted;
}

LaunchPlan plan_image(const PlanRequest& request, const product::Product& conv) {
    const Problem& problem = request.problem;
    const DeviceInfo& device = request.device.info();
    require(conv.dtype == DType::f32 || conv.dtype == DType::f16, "it takes f32 and f16, not {}",
            dtype_name(conv.dtype));
    require(geometry(problem).nhwc, "it takes nhwc, not nchw");
    require(device.has_image_from_buffer, "the device cannot lay a 2-D image over a buffer");

    TensorDesc weights = problem.tensors[1];
    const int64_t pitch_multiple = pixel_elements * std::max<int64_t>(device.image_pitch_alignment_pixels, 1);
    const bool can_pad = !problem.padding_is_final && !weights.is_view;
    if (can_pad) {
        weights.grow_padding(padding_for_image(weights, pitch_multiple));
    }
    const int64_t pitch = weights.strides[3];
    require(weights.strides[1] == 1 || conv.channels == 1, "the weights' channels are {} apart, and an image needs 1",
            weights.strides[1]);
    require(pitch > 0 && pitch % pitch_multiple == 0,
            "the weights' rows are {} elements apart, the device needs an image's pitch to be a multiple of {}, and "
            "their padding can no longer grow",
            pitch, pitch_multiple);
    require(weights.strides[0] % pitch == 0 && weights.strides[2] % pitch == 0,
            "the weights' strides {} and {} are not whole rows of {} elements", weights.strides[0], weights.strides[2],
            pitch);
    const int64_t first_element = weights.offset % pitch;
    require(first_element + conv.channels <= pitch,
            "the weights start at element {} of an image row of {}, so their {} channels run over its end",
            first_element, pitch, conv.channels);
    const int64_t width = ceil_div(first_element + conv.channels, pixel_elements);
    const int64_t height = weights.index_of({weights.shape[0] - 1, 0, conv.y.taps - 1, conv.x.taps - 1}) / pitch + 1;
    require(height * pitch <= weights.span,
            "an image of {} rows of {} elements is larger than the weights' buffer of {}", height, pitch, weights.span);
    require(width <= device.max_image_width && height <= device.max_image_height,
            "the weights make an image of {}x{} pixels, and the device takes {}x{}", width, height,
            device.max_image_width, device.max_image_height);

    const int64_t filter_blocks = ceil_div(conv.columns, 4);
    const int64_t pixel_blocks = ceil_div(conv.rows(), pixels_per_item);
    const int64_t count = conv.batches * pixel_blocks * filter_blocks;
    const auto rows = [pitch](int64_t elements) { return static_cast<uint32_t>(elements / pitch); };
    const ImagePlacement placement{indexing::Divisor::of(filter_blocks),
                                   indexing::Divisor::of(pixel_blocks),
                                   rows(weights.offset),
                                   static_cast<uint32_t>(first_element),
                                   rows(weights.strides[0]),
                                   rows(weights.strides[2]),
                                   indexing::counted(count, "work-items")};

    product::PlanBuilder builder(request, conv);
    builder.add({"conv2d_image.cl"}, "", "conv2d_image",
                {conv.a.buffer, ImageArgument{1, width, height, pitch * weights.item_bytes()},
                 TensorArgument{conv.bias}, conv.dst.buffer, builder.describe(conv, 1), ValueArgument::of(placement)},
                count, indexing::group_size(device, request.tuned("group", 64)));
    LaunchPlan plan = builder.finish();
    plan.requirements.padding = {Padding{}, weights.padding};
    plan.requirements.alignment =
        std::max<int64_t>(device.image_base_alignment_pixels, 1) * pixel_elements * weights.item_bytes();
    return plan;
}

}  // namespace

const product::Method image_method{"image", plan_image,
                                   [](const PlanRequest&, const product::Product&) { return false; },
                                   [](const PlanRequest&, const product::Product&) {
                                       return std::vector<Tunable>{{"group", {64, 32, 128, 256}}};
                                   }};

}  // namespace aclbench::conv2d

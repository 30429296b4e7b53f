#include <cstring>

#include <arm_compute/runtime/NEON/functions/NEConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEDepthwiseConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEDirectConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEFFTConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEGEMMConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEWinogradConvolutionLayer.h>

#include "acl/function_kernel.h"
#include "acl/operators.h"

namespace adapter::acl {
namespace {

using arm_compute::ActivationLayerInfo;

/// A Fourier transform mixes whole rows and columns, where Winograd's mixes a tile.
constexpr double fft_error_factor = 4 * transform_error_factor;

/// What the convolution functions take, each in an order of its own.
struct Convolution {
    Operands operands;
    arm_compute::PadStrideInfo borders;
    arm_compute::Size2D dilation;
    ActivationLayerInfo activation;
    unsigned groups;
};

Convolution convolution_of(const Problem& problem) {
    using Activation = ActivationLayerInfo::ActivationFunction;
    const Window window = window_of(problem);
    return {product_operands(problem), borders_of(window), arm_compute::Size2D(window.w.dilation, window.h.dilation),
            problem.choose<ActivationLayerInfo>(
                "activation", {{"none", {}}, {"relu", {Activation::RELU}}, {"relu6", {Activation::BOUNDED_RELU, 6}}}),
            static_cast<unsigned>(problem.integer("group"))};
}

template <typename Layer, typename... Parameters>
KernelPointer convolution_kernel(const Problem& problem, const Convolution& convolution, Parameters... parameters) {
    return kernel_of(problem, convolution.operands,
                     function_of<Layer>([=, borders = convolution.borders](auto call, const auto& operands) {
                         return call(operands[0], operands[1], operands[2], operands[3], borders, parameters...);
                     }));
}

/// For a function that takes no dilation and no groups.
template <typename Layer>
KernelPointer plain_convolution(const Problem& problem) {
    const Convolution convolution = convolution_of(problem);
    require(convolution.groups == 1 && convolution.dilation.area() == 1, "this function has no groups or dilation");
    return convolution_kernel<Layer>(problem, convolution, convolution.activation);
}

KernelPointer winograd_convolution(const Problem& problem) {
    KernelPointer kernel = plain_convolution<arm_compute::NEWinogradConvolutionLayer>(problem);
    kernel->needs.error_factor = transform_error_factor;
    return kernel;
}

KernelPointer fft_convolution(const Problem& problem) {
    KernelPointer kernel = plain_convolution<arm_compute::NEFFTConvolutionLayer>(problem);
    kernel->needs.error_factor = fft_error_factor;
    return kernel;
}

KernelPointer gemm_convolution(const Problem& problem) {
    const Convolution convolution = convolution_of(problem);
    // Later versions put another parameter before the groups, which no version supports on NEON.
    require(convolution.groups == 1, "this function has no groups");
    return convolution_kernel<arm_compute::NEGEMMConvolutionLayer>(problem, convolution, arm_compute::WeightsInfo(),
                                                                   convolution.dilation, convolution.activation);
}

KernelPointer chosen_convolution(const Problem& problem) {
    using Layer = arm_compute::NEConvolutionLayer;
    const Convolution c = convolution_of(problem);
    KernelPointer kernel =
        convolution_kernel<Layer>(problem, c, arm_compute::WeightsInfo(), c.dilation, c.activation, false, c.groups);
    const auto info = [&](const char* name) { return operand_of(problem, problem.tensor(name)).info; };
    const arm_compute::TensorInfo src = info("src");
    const arm_compute::TensorInfo weights = info("weights");
    const arm_compute::TensorInfo dst = info("dst");
    const auto method = Layer::get_convolution_method(&src, &weights, &dst, c.borders, {}, c.dilation, c.activation);
    if (method == arm_compute::ConvolutionMethod::WINOGRAD) {
        kernel->needs.error_factor = transform_error_factor;
    } else if (method == arm_compute::ConvolutionMethod::FFT) {
        kernel->needs.error_factor = fft_error_factor;
    }
    return kernel;
}

/// The library's depthwise weights are one image with a channel for each filter.
Operand depthwise_weights(const Problem& problem) {
    const Tensor& weights = problem.tensor("weights");
    Tensor image = weights.transposed({1, 0, 2, 3});
    if (problem.word("layout") == "nchw") {
        return operand_of(problem, image);
    }
    // In nhwc that image has its filters innermost, where aclbench has them outermost.
    require(problem.in_layout_order("weights").is_dense(),
            "nhwc depthwise weights must be repacked, which would hide their padding");
    image.padding = {};
    Operand operand = operand_of(problem, image);
    operand.info.set_is_resizable(true);
    operand.pack = [weights](const std::byte* element, arm_compute::ITensor& packed) {
        for (int filter = 0; filter < weights.shape[0]; ++filter) {
            for (int y = 0; y < weights.shape[2]; ++y) {
                for (int x = 0; x < weights.shape[3]; ++x, element += weights.item_bytes) {
                    std::memcpy(packed.ptr_to_element({filter, x, y}), element, weights.item_bytes);
                }
            }
        }
    };
    return operand;
}

KernelPointer depthwise_convolution(const Problem& problem) {
    const Tensor& weights = problem.tensor("weights");
    require(weights.shape[1] == 1, "this function has one group for each input channel");
    Convolution convolution = convolution_of(problem);
    convolution.operands[1] = depthwise_weights(problem);
    const auto multiplier = static_cast<unsigned>(weights.shape[0] / convolution.groups);
    return convolution_kernel<arm_compute::NEDepthwiseConvolutionLayer>(problem, convolution, multiplier,
                                                                        convolution.activation, convolution.dilation);
}

}  // namespace

std::vector<Implementation> convolutions() {
    return {
        {"conv2d", "NEConvolutionLayer", chosen_convolution},
        {"conv2d", "NEGEMMConvolutionLayer", gemm_convolution},
        {"conv2d", "NEDirectConvolutionLayer", plain_convolution<arm_compute::NEDirectConvolutionLayer>},
        {"conv2d", "NEWinogradConvolutionLayer", winograd_convolution},
        {"conv2d", "NEFFTConvolutionLayer", fft_convolution},
        {"conv2d", "NEDepthwiseConvolutionLayer", depthwise_convolution},
    };
}

}  // namespace adapter::acl

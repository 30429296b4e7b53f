// Faults of the convolutions of the Arm Compute Library 20.08, shown with nothing but that library.
// docs/measurements/library-faults.md describes them.

#include <arm_compute/runtime/NEON/functions/NEDepthwiseConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEDirectConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEFFTConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEGEMMConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEWinogradConvolutionLayer.h>

#include "acl_operand.h"

namespace {

using namespace arm_compute;

constexpr DataLayout nchw = DataLayout::NCHW;
constexpr DataLayout nhwc = DataLayout::NHWC;

PadStrideInfo borders(unsigned left, unsigned right, unsigned stride = 1) {
    return {stride, 1, left, right, 0, 0, DimensionRoundingType::FLOOR};
}

/// Of f32 ones by ones, so that each output counts the terms that lie inside the image. Shapes are innermost first.
template <typename Layer>
struct Convolution {
    Convolution(DataLayout layout, const TensorShape& image, const TensorShape& filters, const TensorShape& result)
        : src(image, DataType::F32, layout),
          weights(filters, DataType::F32, layout),
          dst(result, DataType::F32, layout) {}

    void configure(const PadStrideInfo& window = {}, Operand* bias = nullptr) {
        Layer::validate(src.info(), weights.info(), bias != nullptr ? bias->info() : nullptr, dst.info(), window)
            .throw_if_error();
        layer.configure(&src, &weights, bias, &dst, window);
    }

    float output_at(const Coordinates& place) {
        src.fill(1.0F);
        weights.fill(1.0F);
        dst.fill(-1.0F);
        layer.run();
        return dst.at<float>(place);
    }

    Operand src;
    Operand weights;
    Operand dst;
    Layer layer;
};

void padded_output_rows() {
    Convolution<NEGEMMConvolutionLayer> c(nhwc, {1U, 4U, 4U}, {1U, 3U, 3U, 2U}, {2U, 2U, 2U});
    c.dst.info()->extend_padding(PaddingSize(0, 0, 3, 0));
    c.configure();
    report("padded-output-rows", c.output_at({0, 1, 1}), 9);
}

void padded_input_rows() {
    Convolution<NEGEMMConvolutionLayer> c(nhwc, {1U, 1U, 2U}, {1U}, {1U, 1U, 2U});
    c.src.info()->extend_padding(PaddingSize(0, 0, 1, 0));
    c.configure();
    report("padded-input-rows", c.output_at({0, 0, 1}), 1);
}

void one_sided_winograd() {
    Convolution<NEWinogradConvolutionLayer> c(nchw, {3U}, {3U}, {2U});
    c.configure(borders(0, 1));
    report("one-sided-winograd", c.output_at({1}), 2);
}

void wide_direct_border() {
    Convolution<NEDirectConvolutionLayer> c(nchw, {5U}, {1U}, {5U});
    c.configure(borders(0, 4, 2));
    report("wide-direct-border", c.output_at({4}), 0);
}

void direct_overflow() {
    report_crash("direct-overflow", [] {
        Convolution<NEDirectConvolutionLayer> c(nhwc, {1U}, {1U, 7U, 7U, 4300U}, {4300U});
        c.configure({1, 1, 3, 3});
        c.src.fill(1.0F);
        c.dst.fill(0.0F);
        // Nothing but the weights can be read in the 4 GiB around them.
        constexpr size_t reach = size_t{1} << 32;
        auto* space = static_cast<char*>(mmap(nullptr, 2 * reach, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mprotect(space + reach, c.weights.info()->total_size(), PROT_READ | PROT_WRITE);
        c.weights.allocator()->import_memory(space + reach).throw_if_error();
        c.layer.run();
    });
}

void depthwise_bias_offset() {
    Convolution<NEDepthwiseConvolutionLayer> c(nchw, {3U, 3U}, {3U, 3U}, {1U});
    Operand bias(TensorShape(1U));
    bias.info()->extend_padding(PaddingSize(0, 0, 0, 1));
    c.configure({}, &bias);
    bias.fill(1.0F);
    report("depthwise-bias-offset", c.output_at({0}), 10);
}

/// The first output lies wholly in the border.
void depthwise_border() {
    Convolution<NEDepthwiseConvolutionLayer> c(nhwc, {1U, 1U, 2U}, {1U}, {1U, 2U, 2U});
    c.configure(borders(1, 0));
    auto* values = reinterpret_cast<float*>(guarded_page());
    std::fill_n(values, 64, 7.0F);
    c.src.allocator()->import_memory(values + 32).throw_if_error();
    c.weights.fill(1.0F);
    c.dst.fill(-1.0F);
    c.layer.run();
    report("depthwise-border", c.dst.at<float>({0, 0, 0}), 0);
}

/// The second pixel is 2, and so should the second output be.
void depthwise_one_row() {
    Convolution<NEDepthwiseConvolutionLayer> c(nhwc, {1U, 2U}, {1U}, {1U, 2U});
    c.configure();
    c.src.fill(1.0F);
    c.src.at<float>({0, 1}) = 2;
    c.weights.fill(1.0F);
    c.dst.fill(-1.0F);
    c.layer.run();
    report("depthwise-one-row", c.dst.at<float>({0, 1}), 2);
}

/// A negative sum, which should become the output's zero point.
void depthwise_relu6() {
    Operand src(TensorShape(3U, 3U), DataType::QASYMM8);
    Operand weights(TensorShape(3U, 3U), DataType::QSYMM8_PER_CHANNEL);
    Operand dst(TensorShape(1U), DataType::QASYMM8);
    dst.info()->set_quantization_info({0.125F, 128});
    src.info()->set_quantization_info({0.1F, 0});
    weights.info()->set_quantization_info(QuantizationInfo(std::vector{0.1F}));
    NEDepthwiseConvolutionLayer layer;
    layer.configure(&src, &weights, nullptr, &dst, {}, 1, {ActivationLayerInfo::ActivationFunction::BOUNDED_RELU, 6});
    src.fill<uint8_t>(1);
    weights.fill<int8_t>(-100);
    dst.fill<uint8_t>(9);
    layer.run();
    report("depthwise-relu6", dst.at<uint8_t>({0}), 128);
}

void quantized_hang() {
    report_crash("quantized-hang", [] {
        Scheduler::get().set_num_threads(8);
        Operand src(TensorShape(4U, 2U), DataType::QASYMM8);
        Operand weights(TensorShape(1U, 1U, 1U, 13U), DataType::QASYMM8);
        Operand dst(TensorShape(4U, 2U, 13U), DataType::QASYMM8);
        src.info()->set_quantization_info({0.1F, 3});
        weights.info()->set_quantization_info({0.1F, 5});
        NEGEMMConvolutionLayer layer;
        layer.configure(&src, &weights, nullptr, &dst, {});
        for (Operand* operand : {&src, &weights, &dst}) {
            operand->fill<uint8_t>(1);
        }
        std::signal(SIGALRM, [](int) { _exit(1); });
        alarm(10);
        layer.run();
    });
}

void batched_fft() {
    Convolution<NEFFTConvolutionLayer> c(nchw, {2U, 2U, 5U, 4U}, {3U, 3U, 5U, 5U}, {2U, 2U, 5U, 4U});
    Operand bias(TensorShape(5U));
    const PadStrideInfo border(1, 1, 1, 1);
    report_throw("batched-fft",
                 NEFFTConvolutionLayer::validate(c.src.info(), c.weights.info(), bias.info(), c.dst.info(), border),
                 [&] { c.layer.configure(&c.src, &c.weights, &bias, &c.dst, border); });
}

void odd_fft() {
    Convolution<NEFFTConvolutionLayer> c(nchw, {3U, 2U, 2U}, {3U, 3U, 2U, 2U}, {3U, 2U, 2U});
    c.configure({1, 1, 1, 1});
    report("odd-fft", c.output_at({1, 0, 0}), 12);
}

void one_filter_fft() {
    Convolution<NEFFTConvolutionLayer> c(nchw, {4U, 4U, 2U}, {3U, 3U, 2U}, {4U, 4U});
    c.configure({1, 1, 1, 1});
    report("one-filter-fft", c.output_at({1, 2}), 18);
}

/// A matter of chance, so it is given many.
void threaded_fft() {
    Scheduler::get().set_num_threads(4);
    float got = 2;
    for (int attempt = 0; attempt < 50 && std::abs(got - 2) < 0.01; ++attempt) {
        Convolution<NEFFTConvolutionLayer> c(nchw, {8U, 5U, 2U}, {1U, 1U, 2U, 28U}, {8U, 5U, 28U});
        c.configure();
        got = c.output_at({0, 0, 0});
        for (int row = 0; row < 5 * 28; ++row) {
            got = std::min(got, c.dst.at<float>({0, row % 5, row / 5}));
        }
    }
    report("threaded-fft", got, 2);
}

}  // namespace

int main() {
    Scheduler::get().set_num_threads(1);  // A child process has no pool of threads.
    padded_output_rows();
    padded_input_rows();
    one_sided_winograd();
    wide_direct_border();
    direct_overflow();
    depthwise_bias_offset();
    depthwise_border();
    depthwise_one_row();
    depthwise_relu6();
    quantized_hang();
    batched_fft();
    odd_fft();
    one_filter_fft();
    threaded_fft();
}

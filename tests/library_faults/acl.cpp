// Faults of the Arm Compute Library 20.08, shown with nothing but that library. docs/library-faults.md describes them.

#include <cstdio>
#include <exception>

#include <arm_compute/core/Helpers.h>
#include <arm_compute/runtime/NEON/functions/NEFFTConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEFullyConnectedLayer.h>
#include <arm_compute/runtime/NEON/functions/NEGEMMConvolutionLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPermute.h>
#include <arm_compute/runtime/NEON/functions/NEPoolingLayer.h>
#include <arm_compute/runtime/Scheduler.h>
#include <arm_compute/runtime/Tensor.h>

#include "crashes.h"

namespace {

using namespace arm_compute;

struct Operand : Tensor {
    explicit Operand(const TensorShape& shape, DataType type = DataType::F32, DataLayout layout = DataLayout::NCHW) {
        TensorInfo info(shape, 1, type, QuantizationInfo(1, 0));
        info.set_data_layout(layout);
        allocator()->init(info);
    }

    template <typename T>
    T& at(const Coordinates& place) {
        return *reinterpret_cast<T*>(ptr_to_element(place));
    }

    template <typename T>
    void fill(T value) {
        allocator()->allocate();
        Window all;
        all.use_tensor_dimensions(info()->tensor_shape());
        execute_window_loop(all, [&](const Coordinates& place) { at<T>(place) = value; });
    }
};

void report(const char* fault, double got, double right) {
    std::printf(std::abs(got - right) < 0.01 ? "%s: absent\n" : "%s: PRESENT, got %g\n", fault, got);
}

template <typename Configure>
void report_throw(const char* fault, const Status& verdict, Configure configure) {
    try {
        if (verdict) {
            configure();
        }
        std::printf("%s: absent\n", fault);
    } catch (const std::exception& error) {
        std::printf("%s: PRESENT, %s\n", fault, error.what());
    }
}

void wide_permute() {
    Operand src(TensorShape(2U, 2U, 2U), DataType::S64);
    Operand dst(TensorShape(2U, 2U, 2U), DataType::S64);
    const PermutationVector perm(2U, 0U, 1U);
    report_throw("wide-permute", NEPermute::validate(src.info(), dst.info(), perm),
                 [&] { NEPermute().configure(&src, &dst, perm); });
}

/// The stored 11 means 8, which is exactly 2 steps of the output.
void pooling_zero_point() {
    Operand src(TensorShape(1U, 2U, 2U), DataType::QASYMM8, DataLayout::NHWC);
    Operand dst(TensorShape(1U), DataType::QASYMM8, DataLayout::NHWC);
    src.info()->set_quantization_info({1, 3});
    dst.info()->set_quantization_info({4, 0});
    NEPoolingLayer pooling;
    pooling.configure(&src, &dst, PoolingLayerInfo(PoolingType::AVG, 2, DataLayout::NHWC));
    src.fill<uint8_t>(11);
    dst.fill<uint8_t>(9);
    pooling.run();
    report("pooling-zero-point", dst.at<uint8_t>({0}), 2);
}

void batched_fft() {
    Operand src(TensorShape(2U, 2U, 5U, 4U));
    Operand weights(TensorShape(3U, 3U, 5U, 5U));
    Operand bias(TensorShape(5U));
    Operand dst(TensorShape(2U, 2U, 5U, 4U));
    const PadStrideInfo border(1, 1, 1, 1);
    report_throw("batched-fft",
                 NEFFTConvolutionLayer::validate(src.info(), weights.info(), bias.info(), dst.info(), border),
                 [&] { NEFFTConvolutionLayer().configure(&src, &weights, &bias, &dst, border); });
}

/// Ones, but for a 10 in the second image.
void batched_fft_values() {
    Operand src(TensorShape(4U, 4U, 1U, 2U));
    Operand weights(TensorShape(3U, 3U));
    Operand dst(TensorShape(4U, 4U, 1U, 2U));
    const PadStrideInfo border(1, 1, 1, 1);
    NEFFTConvolutionLayer::validate(src.info(), weights.info(), nullptr, dst.info(), border).throw_if_error();
    NEFFTConvolutionLayer convolution;
    convolution.configure(&src, &weights, nullptr, &dst, border);
    src.fill(1.0F);
    weights.fill(1.0F);
    src.at<float>({1, 1, 0, 1}) = 10;
    dst.fill(0.0F);
    convolution.run();
    report("batched-fft", dst.at<float>({1, 1, 0, 1}), 18);
}

/// One pixel of 1, so the result is the middle weight.
void narrow_fft() {
    Operand src(TensorShape(1U));
    Operand weights(TensorShape(3U, 3U));
    Operand dst(TensorShape(1U));
    const PadStrideInfo border(1, 1, 1, 1);
    NEFFTConvolutionLayer::validate(src.info(), weights.info(), nullptr, dst.info(), border).throw_if_error();
    NEFFTConvolutionLayer convolution;
    convolution.configure(&src, &weights, nullptr, &dst, border);
    src.fill(1.0F);
    weights.fill(1.0F);
    weights.at<float>({1, 1}) = 5;
    dst.fill(0.0F);
    convolution.run();
    report("narrow-fft", dst.at<float>({0}), 5);
}

void padded_output_rows() {
    Operand src(TensorShape(1U, 4U, 4U), DataType::F32, DataLayout::NHWC);
    Operand weights(TensorShape(1U, 3U, 3U, 2U), DataType::F32, DataLayout::NHWC);
    Operand dst(TensorShape(2U, 2U, 2U), DataType::F32, DataLayout::NHWC);
    dst.info()->extend_padding(PaddingSize(0, 0, 3, 0));
    NEGEMMConvolutionLayer::validate(src.info(), weights.info(), nullptr, dst.info(), {}).throw_if_error();
    NEGEMMConvolutionLayer convolution;
    convolution.configure(&src, &weights, nullptr, &dst, {});
    src.fill(1.0F);
    weights.fill(1.0F);
    dst.fill(0.0F);
    convolution.run();
    report("padded-output-rows", dst.at<float>({0, 1, 1}), 9);
}

/// Runs a fully connected layer with one operand ending where readable memory does.
void report_overread(const char* fault, Operand& src, Operand& weights, Operand* bias, Operand& dst, Operand& last) {
    report_crash(fault, [&] {
        NEFullyConnectedLayer product;
        product.configure(&src, &weights, bias, &dst);
        last.allocator()->import_memory(guarded_page() + getpagesize() - last.info()->total_size()).throw_if_error();
        for (Operand* operand : {&src, &weights, &dst}) {
            if (operand != &last) {
                operand->allocator()->allocate();
            }
        }
        product.run();
    });
}

void bias_overread() {
    Operand src(TensorShape(10U, 2U));
    Operand weights(TensorShape(10U, 9U));
    Operand bias(TensorShape(9U));
    Operand dst(TensorShape(9U, 2U));
    report_overread("bias-overread", src, weights, &bias, dst, bias);
}

void input_overread() {
    Operand src(TensorShape(1U, 93U), DataType::QASYMM8_SIGNED);
    Operand weights(TensorShape(1U, 1U), DataType::QASYMM8_SIGNED);
    Operand dst(TensorShape(1U, 93U), DataType::QASYMM8_SIGNED);
    weights.info()->set_quantization_info({0.5, 3});
    report_overread("input-overread", src, weights, nullptr, dst, src);
}

}  // namespace

int main() {
    Scheduler::get().set_num_threads(1);  // A child process has no pool of threads.
    wide_permute();
    pooling_zero_point();
    batched_fft();
    batched_fft_values();
    narrow_fft();
    padded_output_rows();
    bias_overread();
    input_overread();
}

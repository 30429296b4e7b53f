// Faults of the Arm Compute Library 20.08 outside its convolutions, shown with nothing but that library.
// docs/measurements/library-faults.md describes them.

#include <arm_compute/runtime/NEON/functions/NEActivationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEConcatenateLayer.h>
#include <arm_compute/runtime/NEON/functions/NEFullyConnectedLayer.h>
#include <arm_compute/runtime/NEON/functions/NEPermute.h>
#include <arm_compute/runtime/NEON/functions/NEPoolingLayer.h>

#include "acl_operand.h"

namespace {

using namespace arm_compute;

void wide_permute() {
    Operand src(TensorShape(2U, 2U, 2U), DataType::S64);
    Operand dst(TensorShape(2U, 2U, 2U), DataType::S64);
    const PermutationVector perm(2U, 0U, 1U);
    report_throw("wide-permute", NEPermute::validate(src.info(), dst.info(), perm),
                 [&] { NEPermute().configure(&src, &dst, perm); });
}

void wide_concat() {
    Operand part(TensorShape(1U), DataType::S64);
    Operand dst(TensorShape(1U, 1U, 1U, 2U), DataType::S64);
    report_throw("wide-concat", NEConcatenateLayer::validate({part.info(), part.info()}, dst.info(), 3), [&] {
        NEConcatenateLayer().configure({&part, &part}, &dst, 3);
    });
}

/// The stored 19 means 1.9 steps of the output.
void truncated_relu() {
    Operand src(TensorShape(1U), DataType::QASYMM8);
    Operand dst(TensorShape(1U), DataType::QASYMM8);
    dst.info()->set_quantization_info({10, 0});
    NEActivationLayer relu;
    relu.configure(&src, &dst, ActivationLayerInfo::ActivationFunction::RELU);
    src.fill<uint8_t>(19);
    dst.fill<uint8_t>(9);
    relu.run();
    report("truncated-relu", dst.at<uint8_t>({0}), 2);
}

/// The window reaches one column further than the border does.
void ceil_pooling() {
    Operand src(TensorShape(1U));
    Operand dst(TensorShape(1U));
    src.info()->extend_padding(PaddingSize(0, 0, 1, 0));
    const PoolingLayerInfo info(PoolingType::MAX, Size2D(3, 1), DataLayout::NCHW,
                                PadStrideInfo(2, 1, 0, 1, 0, 0, DimensionRoundingType::CEIL));
    NEPoolingLayer::validate(src.info(), dst.info(), info).throw_if_error();
    NEPoolingLayer pooling;
    pooling.configure(&src, &dst, info);
    src.fill(1.0F);
    dst.fill(0.0F);
    pooling.run();
    report("ceil-pooling", dst.at<float>({0}), 1);
}

/// The mean of 0 and 1 is exactly 4 steps of the output.
void pooling_rounding() {
    Operand src(TensorShape(2U), DataType::QASYMM8);
    Operand dst(TensorShape(1U), DataType::QASYMM8);
    dst.info()->set_quantization_info({0.125, 0});
    NEPoolingLayer pooling;
    pooling.configure(&src, &dst, PoolingLayerInfo(PoolingType::AVG, Size2D(2, 1), DataLayout::NCHW));
    src.fill<uint8_t>(0);
    src.at<uint8_t>({1}) = 1;
    dst.fill<uint8_t>(9);
    pooling.run();
    report("pooling-rounding", dst.at<uint8_t>({0}), 4);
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
    pooling_rounding();
    ceil_pooling();
    wide_concat();
    truncated_relu();
    bias_overread();
    input_overread();
}

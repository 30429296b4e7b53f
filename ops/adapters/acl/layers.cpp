#include <arm_compute/runtime/NEON/functions/NEActivationLayer.h>
#include <arm_compute/runtime/NEON/functions/NEArithmeticAddition.h>
#include <arm_compute/runtime/NEON/functions/NEArithmeticSubtraction.h>
#include <arm_compute/runtime/NEON/functions/NEConcatenateLayer.h>
#include <arm_compute/runtime/NEON/functions/NEElementwiseOperations.h>
#include <arm_compute/runtime/NEON/functions/NEFullyConnectedLayer.h>
#include <arm_compute/runtime/NEON/functions/NEGEMM.h>
#include <arm_compute/runtime/NEON/functions/NEPermute.h>
#include <arm_compute/runtime/NEON/functions/NEPixelWiseMultiplication.h>
#include <arm_compute/runtime/NEON/functions/NEPoolingLayer.h>
#include <arm_compute/runtime/NEON/functions/NEReductionOperation.h>
#include <arm_compute/runtime/NEON/functions/NESoftmaxLayer.h>

#include "acl/function_kernel.h"
#include "acl/operators.h"

namespace adapter::acl {
namespace {

constexpr auto saturate = arm_compute::ConvertPolicy::SATURATE;

/// The library counts axes from the innermost.
unsigned from_innermost(const Tensor& tensor, int64_t axis) {
    return tensor.rank() - 1 - axis;
}

template <typename Layer, typename... Parameters>
KernelPointer one_input(const Problem& problem, Parameters... parameters) {
    return kernel_of(problem, operands_of(problem), function_of<Layer>([=](auto call, const auto& operands) {
                         return call(operands[0], operands[1], parameters...);
                     }));
}

/// For a function whose header says that it writes to its input. It fills whatever padding it finds, unasked.
template <typename Layer, typename... Parameters>
KernelPointer one_bordered_input(const Problem& problem, Parameters... parameters) {
    KernelPointer kernel = one_input<Layer>(problem, parameters...);
    kernel->needs.input_padding_write = true;
    kernel->needs.padding_write = problem.in_place;
    return kernel;
}

template <typename Layer, typename... Parameters>
KernelPointer two_inputs(const Problem& problem, const std::string& fn, Parameters... parameters) {
    require(problem.word("fn") == fn, "this function computes " + fn);
    return kernel_of(problem, operands_of(problem), function_of<Layer>([=](auto call, const auto& operands) {
                         return call(operands[0], operands[1], operands[2], parameters...);
                     }));
}

template <typename Layer, typename... Parameters>
KernelPointer product(const Problem& problem, Parameters... parameters) {
    require(!problem.flag("transpose_a") && problem.integer("batch") == 1,
            "this function is one product, with an a that is not transposed");
    return kernel_of(problem, product_operands(problem), function_of<Layer>([=](auto call, const auto& operands) {
                         return call(operands[0], operands[1], operands[2], operands[3], parameters...);
                     }));
}

KernelPointer permute(const Problem& problem) {
    const Dims perm = permutation_of(problem);
    const Tensor& dst = problem.dst();
    arm_compute::PermutationVector innermost_first;
    for (int axis = 0; axis < dst.rank(); ++axis) {
        innermost_first.set(axis, from_innermost(dst, perm[from_innermost(dst, axis)]));
    }
    return one_input<arm_compute::NEPermute>(problem, innermost_first);
}

KernelPointer gemm(const Problem& problem) {
    require(!problem.flag("transpose_b") && problem.find("bias") == nullptr,
            "this function has no transposed b and no bias");
    // It packs b in its first run whatever GEMMInfo says.
    require(problem.tensor("b").is_constant, "this function takes a constant b");
    return product<arm_compute::NEGEMM>(problem, 1.0F, 0.0F, arm_compute::GEMMInfo(false, false, true));
}

KernelPointer fully_connected(const Problem& problem) {
    require(problem.tensor("b").is_constant, "this function takes a constant b");
    arm_compute::FullyConnectedLayerInfo info;
    info.transpose_weights = problem.flag("transpose_b");
    return product<arm_compute::NEFullyConnectedLayer>(problem, info);
}

KernelPointer pooling(const Problem& problem) {
    using Type = arm_compute::PoolingType;
    const Window window = window_of(problem);
    require(window.h.dilation == 1 && window.w.dilation == 1, "this function has no dilation");
    const arm_compute::PoolingLayerInfo info(problem.choose<Type>("mode", {{"max", Type::MAX}, {"avg", Type::AVG}}),
                                             arm_compute::Size2D(window.w.kernel, window.h.kernel),
                                             operand_of(problem, problem.tensor("src")).info.data_layout(),
                                             borders_of(window, problem.flag("ceil_mode")),
                                             !problem.flag("count_include_pad"));
    return one_bordered_input<arm_compute::NEPoolingLayer>(problem, info);
}

KernelPointer activation(const Problem& problem) {
    using Info = arm_compute::ActivationLayerInfo;
    using Fn = Info::ActivationFunction;
    return one_input<arm_compute::NEActivationLayer>(
        problem,
        problem.choose<Info>("fn", {{"relu", {Fn::RELU}},
                                    {"relu6", {Fn::BOUNDED_RELU, 6}},
                                    {"leaky_relu", {Fn::LEAKY_RELU, static_cast<float>(problem.real("alpha"))}},
                                    {"sigmoid", {Fn::LOGISTIC}},
                                    {"tanh", {Fn::TANH, 1, 1}},
                                    {"hard_swish", {Fn::HARD_SWISH}}}));
}

template <bool is_log>
KernelPointer softmax(const Problem& problem) {
    require(problem.flag("log") == is_log, is_log ? "this function takes the logarithm" : "this function has no log");
    require(from_innermost(problem.dst(), problem.integer("axis")) == 0, "this function is over the innermost axis");
    return one_bordered_input<arm_compute::NESoftmaxLayerGeneric<is_log>>(problem);
}

KernelPointer reduction(const Problem& problem) {
    using Fn = arm_compute::ReductionOperation;
    const Tensor& src = problem.tensor("src");
    Dims axes;
    for (int axis = 0; axis < src.rank(); ++axis) {
        if (problem.flag("reduce" + std::to_string(axis))) {
            axes.push_back(axis);
        }
    }
    require(axes.size() == 1, "this function reduces one axis");
    return one_bordered_input<arm_compute::NEReductionOperation>(
        problem, from_innermost(src, axes[0]),
        problem.choose<Fn>("fn", {{"sum", Fn::SUM}, {"mean", Fn::MEAN_SUM}, {"max", Fn::MAX}, {"min", Fn::MIN}}),
        problem.flag("keepdims"));
}

KernelPointer concatenation(const Problem& problem) {
    const unsigned axis = from_innermost(problem.dst(), problem.integer("axis"));
    return kernel_of(problem, operands_of(problem),
                     function_of<arm_compute::NEConcatenateLayer>([=](auto call, const auto& operands) {
                         using Input = const std::remove_reference_t<decltype(*operands.back())>*;
                         return call(std::vector<Input>(operands.begin(), operands.end() - 1), operands.back(), axis);
                     }));
}

}  // namespace

std::vector<Implementation> layers() {
    using namespace arm_compute;
    return {
        {"permute", "NEPermute", permute},
        {"matmul", "NEGEMM", gemm},
        {"matmul", "NEFullyConnectedLayer", fully_connected},
        {"pool2d", "NEPoolingLayer", pooling},
        {"binary", "NEArithmeticAddition",
         [](const Problem& problem) { return two_inputs<NEArithmeticAddition>(problem, "add", saturate); }},
        {"binary", "NEArithmeticSubtraction",
         [](const Problem& problem) { return two_inputs<NEArithmeticSubtraction>(problem, "sub", saturate); }},
        {"binary", "NEPixelWiseMultiplication",
         [](const Problem& problem) {
             // The only rounding policy that it takes with a scale of 1.
             return two_inputs<NEPixelWiseMultiplication>(problem, "mul", 1.0F, saturate, RoundingPolicy::TO_ZERO);
         }},
        {"binary", "NEElementwiseDivision",
         [](const Problem& problem) { return two_inputs<NEElementwiseDivision>(problem, "div"); }},
        {"binary", "NEElementwiseMin",
         [](const Problem& problem) { return two_inputs<NEElementwiseMin>(problem, "min"); }},
        {"binary", "NEElementwiseMax",
         [](const Problem& problem) { return two_inputs<NEElementwiseMax>(problem, "max"); }},
        {"activation", "NEActivationLayer", activation},
        {"softmax", "NESoftmaxLayer", softmax<false>},
        {"softmax", "NELogSoftmaxLayer", softmax<true>},
        {"reduce", "NEReductionOperation", reduction},
        {"concat", "NEConcatenateLayer", concatenation},
    };
}

}  // namespace adapter::acl

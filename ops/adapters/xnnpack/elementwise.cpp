#include "xnnpack/calls.h"
#include "xnnpack/operators.h"

namespace adapter::xnnpack {
namespace {

/// Two tensors as the same number of rows, which are as long as their strides allow.
struct RowPair {
    Rows from;
    Rows to;
};

RowPair longest_rows(const Tensor& src, const Tensor& dst) {
    int axis = 0;
    while (axis < src.rank() && !(src.as_rows(axis) && dst.as_rows(axis))) {
        ++axis;
    }
    return {rows_of(src, axis), rows_of(dst, axis)};
}

}  // namespace

KernelPointer binary(const Problem& problem) {
    const Tensor& a = problem.tensor("a");
    const Tensor& b = problem.tensor("b");
    const Tensor& dst = problem.dst();
    require(a.is_dense() && b.is_dense() && dst.is_dense(), "XNNPACK's binary operators take no strides");
    const Range range = output_range(dst);
    const auto kernel = [&](auto create, auto set_up, auto... arguments) {
        const std::vector<size_t> a_shape(a.shape.begin(), a.shape.end());
        const std::vector<size_t> b_shape(b.shape.begin(), b.shape.end());
        const auto bind = [=](xnn_operator_t created, const Pack& pack, pthreadpool_t pool) {
            return set_up(created, a_shape.size(), a_shape.data(), b_shape.size(), b_shape.data(),
                          AnyPointer{pack.first_element(a)}, AnyPointer{pack.first_element(b)},
                          AnyPointer{pack.first_element(dst)}, pool);
        };
        return kernel_of(problem, {{create_with(create, arguments...), bind}});
    };
    const auto real = [&](auto create, auto set_up) { return kernel(create, set_up, range.low, range.high); };
    const auto quantized = [&](auto create, auto set_up) {
        return kernel(create, set_up, a.zero_point, a.scale(), b.zero_point, b.scale(), dst.zero_point, dst.scale(),
                      range.low, range.high);
    };

    const std::string& fn = problem.word("fn");
    const bool add = fn == "add";
    if (add || fn == "mul") {
        switch (problem.dtype()) {
            case ACLBENCH_F32:
                return add ? real(xnn_create_add_nd_f32, xnn_setup_add_nd_f32)
                           : real(xnn_create_multiply_nd_f32, xnn_setup_multiply_nd_f32);
            case ACLBENCH_F16:
                return add ? real(xnn_create_add_nd_f16, xnn_setup_add_nd_f16)
                           : real(xnn_create_multiply_nd_f16, xnn_setup_multiply_nd_f16);
            case ACLBENCH_QASYMM8:
                return add ? quantized(xnn_create_add_nd_qu8, xnn_setup_add_nd_qu8)
                           : quantized(xnn_create_multiply_nd_qu8, xnn_setup_multiply_nd_qu8);
            case ACLBENCH_QASYMM8_SIGNED:
                return add ? quantized(xnn_create_add_nd_qs8, xnn_setup_add_nd_qs8)
                           : quantized(xnn_create_multiply_nd_qs8, xnn_setup_multiply_nd_qs8);
            default:
                break;
        }
    } else if (problem.dtype() == ACLBENCH_F32) {
        if (fn == "sub" || fn == "div") {
            return fn == "sub" ? real(xnn_create_subtract_nd_f32, xnn_setup_subtract_nd_f32)
                               : real(xnn_create_divide_nd_f32, xnn_setup_divide_nd_f32);
        }
        if (fn == "min" || fn == "max") {
            return fn == "min" ? kernel(xnn_create_minimum_nd_f32, xnn_setup_minimum_nd_f32)
                               : kernel(xnn_create_maximum_nd_f32, xnn_setup_maximum_nd_f32);
        }
    }
    refuse_type(problem);
}

KernelPointer activation(const Problem& problem) {
    const Tensor& src = problem.tensor("src");
    const Tensor& dst = problem.dst();
    const RowPair rows = longest_rows(src, dst);
    const auto kernel = [&](auto create, auto set_up, auto... arguments) {
        return kernel_of(problem,
                         {{create_with(create, rows.from.length, rows.from.stride, rows.to.stride, arguments...),
                           set_up_with(set_up, src, dst, rows.from.count)}});
    };

    const std::string& fn = problem.word("fn");
    const DType dtype = problem.dtype();
    if (fn == "relu" || fn == "relu6") {
        require(src.scale() == dst.scale() && src.zero_point == dst.zero_point, "XNNPACK's clamp does not requantize");
        const Range range = output_range(dst, fn);
        switch (dtype) {
            case ACLBENCH_F32:
                return kernel(xnn_create_clamp_nc_f32, xnn_setup_clamp_nc_f32, range.low, range.high);
            case ACLBENCH_F16:
                return kernel(xnn_create_clamp_nc_f16, xnn_setup_clamp_nc_f16, range.low, range.high);
            case ACLBENCH_QASYMM8:
                return kernel(xnn_create_clamp_nc_u8, xnn_setup_clamp_nc_u8, range.low, range.high);
            case ACLBENCH_QASYMM8_SIGNED:
                return kernel(xnn_create_clamp_nc_s8, xnn_setup_clamp_nc_s8, range.low, range.high);
            default:
                break;
        }
    } else if (fn == "leaky_relu") {
        const auto slope = static_cast<float>(problem.real("alpha"));
        switch (dtype) {
            case ACLBENCH_F32:
                return kernel(xnn_create_leaky_relu_nc_f32, xnn_setup_leaky_relu_nc_f32, slope);
            case ACLBENCH_F16:
                return kernel(xnn_create_leaky_relu_nc_f16, xnn_setup_leaky_relu_nc_f16, slope);
            case ACLBENCH_QASYMM8:
                return kernel(xnn_create_leaky_relu_nc_qu8, xnn_setup_leaky_relu_nc_qu8, slope, src.zero_point,
                              src.scale(), dst.zero_point, dst.scale(), 0, 255);
            default:
                break;
        }
    } else if (fn == "hard_swish" && dtype == ACLBENCH_F32) {
        return kernel(xnn_create_hardswish_nc_f32, xnn_setup_hardswish_nc_f32);
    } else if (fn == "hard_swish" && dtype == ACLBENCH_F16) {
        return kernel(xnn_create_hardswish_nc_f16, xnn_setup_hardswish_nc_f16);
    } else if (fn == "sigmoid" && dtype == ACLBENCH_F32) {
        return kernel(xnn_create_sigmoid_nc_f32, xnn_setup_sigmoid_nc_f32);
    }
    refuse_type(problem);
}

KernelPointer softmax(const Problem& problem) {
    const Tensor& src = problem.tensor("src");
    const Tensor& dst = problem.dst();
    const auto axis = static_cast<int>(problem.integer("axis"));
    if (problem.dtype() != ACLBENCH_F32 || problem.flag("log")) {
        refuse_type(problem);
    }
    const Rows from = rows_of(src, axis);
    require(from.length == src.shape[axis], "XNNPACK's softmax is over the innermost axis");
    return kernel_of(problem,
                     {{create_with(xnn_create_softmax_nc_f32, from.length, from.stride, rows_of(dst, axis).stride),
                       set_up_with(xnn_setup_softmax_nc_f32, src, dst, from.count)}});
}

KernelPointer concat(const Problem& problem) {
    const auto axis = static_cast<int>(problem.integer("axis"));
    // It moves bytes, whatever they mean.
    const int64_t item = problem.dst().item_bytes;
    Tensor slice = problem.dst();
    std::vector<Call> copies;
    for (int index = 0; index < problem.dst().index; ++index) {
        const Tensor& part = problem.tensors[index];
        slice.shape = part.shape;
        const RowPair rows = longest_rows(part, slice);
        copies.push_back({create_with(xnn_create_copy_nc_x8, rows.from.length * item, rows.from.stride * item,
                                      rows.to.stride * item),
                          set_up_with(xnn_setup_copy_nc_x8, part, slice, rows.from.count)});
        slice.offset += part.shape[axis] * slice.strides[axis];
    }
    return kernel_of(problem, std::move(copies));
}

}  // namespace adapter::xnnpack

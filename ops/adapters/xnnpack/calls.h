#pragma once

#include <functional>
#include <vector>

#include <xnnpack.h>

#include "common/adapter.h"

namespace adapter::xnnpack {

/// Becomes the element pointer that a function takes, so that one call serves the function's every type.
struct AnyPointer {
    void* address = nullptr;

    template <typename T>
    operator T*() const {
        return static_cast<T*>(address);
    }
};

/// One XNNPACK operator. Creating it packs the weights, and setting it up binds the other tensors.
struct Call {
    std::function<xnn_status(AnyPointer weights, AnyPointer bias, xnn_operator_t* created)> create;
    std::function<xnn_status(xnn_operator_t created, const Pack& pack, pthreadpool_t pool)> set_up;
};

/// A kernel that runs the operators in order.
KernelPointer kernel_of(const Problem& problem, std::vector<Call> calls);

/// A `set_up` for the many functions that take sizes, then one input and the output.
template <typename Function, typename... Sizes>
auto set_up_with(Function function, const Tensor& src, const Tensor& dst, Sizes... sizes) {
    return [=](xnn_operator_t created, const Pack& pack, pthreadpool_t pool) {
        return function(created, sizes..., AnyPointer{pack.first_element(src)}, AnyPointer{pack.first_element(dst)},
                        pool);
    };
}

/// A `create` for a function that takes no weights, and ends with the flags and the operator.
template <typename Function, typename... Arguments>
auto create_with(Function function, Arguments... arguments) {
    return [=](AnyPointer, AnyPointer, xnn_operator_t* created) { return function(arguments..., 0, created); };
}

/// The bounds to which XNNPACK clamps an output, in stored units.
struct Range {
    float low;
    float high;
};
/// `activation` is "none", "relu" or "relu6".
Range output_range(const Tensor& dst, const std::string& activation = "none");

/// The distance between an nhwc image's pixels, which is the only stride that XNNPACK takes.
int64_t pixel_stride(const Tensor& image);
/// The tensor as rows, each of which is the axes from `first_inner_axis` on.
Rows rows_of(const Tensor& tensor, int first_inner_axis);

[[noreturn]] void refuse_type(const Problem& problem);

}  // namespace adapter::xnnpack

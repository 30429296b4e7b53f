#pragma once

// oneDNN's types for aclbench's, and what hides the differences between oneDNN 2 and 3.

#include <dnnl.hpp>

#include "common/adapter.h"

namespace adapter::onednn {

using Desc = dnnl::memory::desc;
using DataType = dnnl::memory::data_type;
using Algorithm = dnnl::algorithm;

constexpr bool is_version_3 = DNNL_VERSION_MAJOR >= 3;
constexpr auto inference = dnnl::prop_kind::forward_inference;

const dnnl::engine& engine();

DataType data_type(const Tensor& tensor);
/// The tensor as it lies in memory, from its first element.
Desc own_layout(const Tensor& tensor);
/// The same shape and type, in the layout that a primitive prefers.
Desc any_layout(const Tensor& tensor);
Desc vector_of(int64_t count, DataType type);

/// The algorithm with its two parameters.
struct Eltwise {
    Algorithm algorithm;
    float alpha = 0;
    float beta = 0;
};
void append_eltwise(dnnl::primitive_attr& attributes, const Eltwise& eltwise);

/// A primitive's descriptor, from the arguments that both versions take in the same order.
template <typename Primitive, typename... Arguments>
dnnl::primitive_desc describe(const dnnl::primitive_attr& attributes, const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
    return typename Primitive::primitive_desc(engine(), arguments..., attributes);
#else
    return typename Primitive::primitive_desc(typename Primitive::desc(arguments...), attributes, engine());
#endif
}

#if DNNL_VERSION_MAJOR >= 3
using Pooling = dnnl::pooling_forward;
using Softmax = dnnl::softmax_forward;
#else
using Pooling = dnnl::pooling_v2_forward;
using Softmax = dnnl::softmax_v2_forward;
#endif

}  // namespace adapter::onednn

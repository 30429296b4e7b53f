#include "onednn/library.h"

namespace adapter::onednn {

const dnnl::engine& engine() {
    static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
    return cpu;
}

DataType data_type(const Tensor& tensor) {
    switch (tensor.dtype) {
        case ACLBENCH_F32:
            return DataType::f32;
        case ACLBENCH_F16:
            return DataType::f16;
        case ACLBENCH_BF16:
            return DataType::bf16;
        case ACLBENCH_S32:
            return DataType::s32;
        case ACLBENCH_QASYMM8:
        case ACLBENCH_U8:
            return DataType::u8;
        case ACLBENCH_QASYMM8_SIGNED:
        case ACLBENCH_QS8:
        case ACLBENCH_S8:
            return DataType::s8;
        default:
            throw Unsupported("oneDNN has no such data type");
    }
}

Desc strided(const Tensor& tensor) {
    return {tensor.shape, data_type(tensor), tensor.strides};
}

Desc any_layout(const Tensor& tensor) {
    return {tensor.shape, data_type(tensor), dnnl::memory::format_tag::any};
}

Desc vector_of(int64_t count, DataType type) {
    return {{count}, type, dnnl::memory::format_tag::a};
}

void append_eltwise(dnnl::primitive_attr& attributes, const Eltwise& eltwise) {
    dnnl::post_ops operations;
#if DNNL_VERSION_MAJOR >= 3
    operations.append_eltwise(eltwise.algorithm, eltwise.alpha, eltwise.beta);
#else
    operations.append_eltwise(1, eltwise.algorithm, eltwise.alpha, eltwise.beta);
#endif
    attributes.set_post_ops(operations);
}

}  // namespace adapter::onednn

#include "onednn/library.h"

#include <numeric>

namespace adapter::onednn {
namespace {

#if DNNL_VERSION_MAJOR >= 3

/// From the outermost in memory. An axis of one block has the stride of the axis outside it, so extents break ties.
Dims axes_by_stride(const Tensor& tensor) {
    Dims axes(tensor.rank());
    std::iota(axes.begin(), axes.end(), 0);
    std::stable_sort(axes.begin(), axes.end(), [&](int first, int second) {
        return std::pair(tensor.strides[first], tensor.block_count(first)) >
               std::pair(tensor.strides[second], tensor.block_count(second));
    });
    return axes;
}

/// This version makes blocks only from its own tags, so look for one that gives the tensor's layout once its axes are
/// renamed.
Desc blocked(const Tensor& tensor) {
    Dims block_axes;
    Dims block_sizes;
    for (const Block& block : tensor.blocks) {
        block_axes.push_back(block.axis);
        block_sizes.push_back(block.size);
    }
    const Dims axes = axes_by_stride(tensor);
    // Longer than any tag's block, so that no two strides are equal.
    Tensor sample;
    sample.shape.assign(tensor.rank(), 512);
    for (int number = dnnl_a; number < dnnl_format_tag_last; ++number) {
        const auto tag = static_cast<dnnl::memory::format_tag>(number);
        const Desc tagged(sample.shape, data_type(tensor), tag, /*allow_empty=*/true);
        if (!tagged || tagged.get_inner_blks() != block_sizes) {
            continue;
        }
        sample.strides = tagged.get_strides();
        const Dims tag_axes = axes_by_stride(sample);
        Dims shape(tensor.rank());
        std::vector<int> renaming(tensor.rank());
        for (int depth = 0; depth < tensor.rank(); ++depth) {
            shape[tag_axes[depth]] = tensor.shape[axes[depth]];
            renaming[tag_axes[depth]] = static_cast<int>(axes[depth]);
        }
        Desc desc = Desc(shape, data_type(tensor), tag).permute_axes(renaming);
        if (desc.get_inner_idxs() == block_axes && desc.get_strides() == tensor.strides) {
            return desc;
        }
    }
    throw Unsupported("oneDNN 3 takes blocks only as its own tags lay them out, and none fits " + tensor.name);
}

#else

Desc blocked(const Tensor& tensor) {
    Desc desc(tensor.shape, data_type(tensor), dense_strides(tensor.shape));
    dnnl_blocking_desc_t& blocking = desc.data.format_desc.blocking;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        desc.data.padded_dims[axis] = tensor.block_count(axis) * tensor.block_length(axis);
        blocking.strides[axis] = tensor.strides[axis];
    }
    for (const Block& block : tensor.blocks) {
        blocking.inner_idxs[blocking.inner_nblks] = block.axis;
        blocking.inner_blks[blocking.inner_nblks++] = block.size;
    }
    return desc;
}

#endif

}  // namespace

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

Desc own_layout(const Tensor& tensor) {
    return tensor.blocks.empty() ? Desc(tensor.shape, data_type(tensor), tensor.strides) : blocked(tensor);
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

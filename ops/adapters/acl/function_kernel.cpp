#include "acl/function_kernel.h"

#include <arm_compute/runtime/Scheduler.h>

namespace adapter::acl {
namespace {

using arm_compute::DataType;

DataType data_type(const Tensor& tensor) {
    switch (tensor.dtype) {
        case ACLBENCH_F32:
            return DataType::F32;
        case ACLBENCH_F16:
            return DataType::F16;
        case ACLBENCH_BF16:
            return DataType::BFLOAT16;
        case ACLBENCH_QASYMM8:
            return DataType::QASYMM8;
        case ACLBENCH_QASYMM8_SIGNED:
            return DataType::QASYMM8_SIGNED;
        case ACLBENCH_U8:
            return DataType::U8;
        case ACLBENCH_S8:
            return DataType::S8;
        case ACLBENCH_QS8:
            return DataType::QSYMM8;
        case ACLBENCH_U16:
            return DataType::U16;
        case ACLBENCH_S16:
            return DataType::S16;
        case ACLBENCH_QS16:
            return DataType::QSYMM16;
        case ACLBENCH_U32:
            return DataType::U32;
        case ACLBENCH_S32:
            return DataType::S32;
        case ACLBENCH_U64:
            return DataType::U64;
        case ACLBENCH_S64:
            return DataType::S64;
        case ACLBENCH_F64:
            return DataType::F64;
        default:
            throw Unsupported("the Arm Compute Library has no such data type");
    }
}

arm_compute::PaddingSize padding_of(const Tensor& tensor) {
    const Padding& sides = tensor.padding;
    const bool has_rows = tensor.rank() > 1;
    return arm_compute::PaddingSize(has_rows ? sides.top : 0, sides.right, has_rows ? sides.bottom : 0, sides.left);
}

class FunctionKernel final : public Kernel {
public:
    FunctionKernel(const Problem& problem, Operands operands, Function function)
        : threads_(problem.threads), operands_(std::move(operands)), function_(std::move(function)) {
        needs.padding.resize(problem.tensors.size());
    }

    void validate() override {
        std::vector<const arm_compute::ITensorInfo*> infos;
        infos.reserve(operands_.size());
        for (const std::optional<Operand>& operand : operands_) {
            infos.push_back(operand ? &operand->info : nullptr);
        }
        const arm_compute::Status status = function_.validate(infos);
        require(static_cast<bool>(status), status.error_description());
    }

    /// A function works in the padding that it asks for: it stores borders in its inputs', and whole vectors into its
    /// output's. Only dense tensors show whether it asks for any.
    void configure() override {
        create_layer(Tensors::dense);
        for_each_operand([&](const Operand& operand, arm_compute::Tensor& tensor) {
            if (!operand.pack && tensor.info()->has_padding()) {
                (&tensor == &tensors_.back() ? needs.padding_write : needs.input_padding_write) = true;
            }
        });
        create_layer(Tensors::as_given);
        for_each_operand([&](const Operand& operand, arm_compute::Tensor& tensor) {
            const arm_compute::PaddingSize grown = tensor.info()->padding();
            if (!operand.pack) {
                require(operand.tensor.rank() > 1 || grown.top + grown.bottom == 0,
                        "the library asks for rows of padding around a vector");
                needs.padding[operand.tensor.index] = {grown.left, grown.right, grown.top, grown.bottom};
            }
        });
    }

    /// In a network, configuring the next layer enlarges this one's padding, so a function must cope with that.
    bool adopt(const Problem& padded) override {
        for_each_operand([&](Operand& operand, arm_compute::Tensor& /*tensor*/) {
            const Tensor& moved = padded.tensors[operand.tensor.index];
            if (operand.pack) {
                require(moved.span == operand.tensor.span,
                        moved.name + " must be repacked, which would hide the padding that came later");
            } else {
                operand.tensor = moved;
            }
        });
        return true;
    }

    void prepare(const Pack& pack) override {
        // A function reads its weights once in its life.
        if (is_prepared_) {
            create_layer(Tensors::as_given);
        }
        for_each_operand([&](const Operand& operand, arm_compute::Tensor& tensor) {
            if (operand.pack) {
                tensor.allocator()->allocate();
                operand.pack(static_cast<const std::byte*>(pack.first_element(operand.tensor)), tensor);
            } else {
                tensor.info()->extend_padding(padding_of(operand.tensor));
            }
        });
        import(pack);
        layer_->prepare();
        is_prepared_ = true;
    }

    void run(const Pack& pack) override {
        import(pack);
        layer_->run();
    }

private:
    enum class Tensors { dense, as_given };

    void create_layer(Tensors form) {
        arm_compute::Scheduler::get().set_num_threads(threads_);
        layer_.reset();
        tensors_ = std::vector<arm_compute::Tensor>(operands_.size());
        std::vector<arm_compute::ITensor*> arguments(operands_.size());
        for_each_operand([&](const Operand& operand, arm_compute::Tensor& tensor) {
            tensor.allocator()->init(operand.info);
            if (form == Tensors::dense) {
                tensor.info()->reset_padding();
            }
            arguments[&tensor - tensors_.data()] = &tensor;
        });
        layer_ = function_.configure(arguments);
    }

    template <typename Visit>
    void for_each_operand(Visit visit) {
        for (size_t index = 0; index < operands_.size(); ++index) {
            if (std::optional<Operand>& operand = operands_[index]) {
                visit(*operand, tensors_[index]);
            }
        }
    }

    void import(const Pack& pack) {
        for_each_operand([&](const Operand& operand, arm_compute::Tensor& tensor) {
            if (operand.pack) {
                return;
            }
            auto* start = static_cast<uint8_t*>(pack.first_element(operand.tensor)) -
                          tensor.info()->offset_first_element_in_bytes();
            if (start != tensor.buffer()) {
                tensor.allocator()->import_memory(start).throw_if_error();
            }
        });
    }

    int threads_;
    Operands operands_;
    Function function_;
    std::vector<arm_compute::Tensor> tensors_;
    std::unique_ptr<arm_compute::IFunction> layer_;
    bool is_prepared_ = false;
};

}  // namespace

Operand operand_of(const Problem& problem, const Tensor& tensor) {
    require(!tensor.is_view, "the Arm Compute Library derives strides from padding, and " + tensor.name + " is a view");
    const bool nhwc = tensor.rank() == 4 && problem.has("layout") && problem.word("layout") == "nhwc";
    const Dims extents = nhwc ? tensor.transposed({0, 2, 3, 1}).shape : tensor.shape;
    arm_compute::TensorShape shape;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        shape.set(axis, extents[tensor.rank() - 1 - axis]);
    }

    arm_compute::TensorInfo info(shape, 1, data_type(tensor));
    info.set_data_layout(nhwc ? arm_compute::DataLayout::NHWC : arm_compute::DataLayout::NCHW);
    // With one filter, only the type tells per-channel weights from others.
    if (tensor.is_quantized() && (tensor.scales.size() > 1 || tensor.dtype != problem.dtype())) {
        info.set_data_type(DataType::QSYMM8_PER_CHANNEL);
        info.set_quantization_info(arm_compute::QuantizationInfo(tensor.scales));
    } else if (tensor.is_quantized()) {
        info.set_quantization_info({tensor.scale(), tensor.zero_point});
    }
    info.extend_padding(padding_of(tensor));
    info.set_is_resizable(!problem.padding_is_final);
    return {tensor, info};
}

Operands operands_of(const Problem& problem) {
    Operands operands;
    for (const Tensor& tensor : problem.tensors) {
        operands.emplace_back(operand_of(problem, tensor));
    }
    return operands;
}

Operands product_operands(const Problem& problem) {
    Operands operands = operands_of(problem);
    if (problem.find("bias") == nullptr) {
        operands.insert(operands.begin() + 2, std::nullopt);
    }
    return operands;
}

arm_compute::PadStrideInfo borders_of(const Window& window, bool ceil_mode) {
    using Rounding = arm_compute::DimensionRoundingType;
    return arm_compute::PadStrideInfo(window.w.stride, window.h.stride, window.w.before, window.w.after,
                                      window.h.before, window.h.after, ceil_mode ? Rounding::CEIL : Rounding::FLOOR);
}

KernelPointer kernel_of(const Problem& problem, Operands operands, Function function) {
    return std::make_unique<FunctionKernel>(problem, std::move(operands), std::move(function));
}

}  // namespace adapter::acl

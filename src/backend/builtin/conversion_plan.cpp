#include "backend/builtin/conversion_plan.h"

#include <algorithm>

#include <utility>
#include "base/arithmetic.h"
#include "op/schema.h"

namespace aclbench {
namespace {

/// Whole memory transactions on any device.
constexpr int64_t stand_in_alignment = 512;

bool holds_indices(const Operator& op, const TensorDesc& tensor) {
    return spec_of(op, tensor).holds_indices();
}

bool keeps_types(const Operator& op, const Problem& problem) {
    return op.converts_types || has_exact_output(op, problem);
}

/// Whether the kernel must work on f32 copies.
bool needs_f32(const Operator& op, const Problem& problem) {
    return !op.moves_data && !keeps_types(op, problem) &&
           std::ranges::any_of(problem.tensors, [&](const TensorDesc& tensor) {
               const bool mixes_floats =
                   tensor.dtype != problem.dtype() && (is_float(tensor.dtype) || is_float(problem.dtype()));
               return needs_opt_in(tensor.dtype) || (mixes_floats && !holds_indices(op, tensor));
           });
}

/// The same memory in the terms that kernels know.
void describe_plainly(const Operator& op, const Problem& problem, TensorDesc& tensor) {
    if (needs_opt_in(tensor.dtype) && !keeps_types(op, problem)) {
        tensor.dtype = DType::u8;
    } else if (op.is_product && (tensor.dtype == DType::u8 || tensor.dtype == DType::s8)) {
        tensor.dtype = tensor.dtype == DType::u8 ? DType::qasymm8 : DType::qasymm8_signed;
    }
    if (std::exchange(tensor.has_format, false)) {
        tensor.memory_order = usual_order(spec_of(op, tensor), problem.params, tensor.shape.size());
        tensor.set_view(Dims(tensor.strides), tensor.offset);
    }
}

}  // namespace

ConversionPlan::ConversionPlan(const Operator& op, const Problem& problem, int64_t kernel_workspace_bytes,
                               decltype(CpuImplementation::decodes) decodes)
    : plain_(problem), workspace_bytes_(kernel_workspace_bytes) {
    const bool in_f32 = needs_f32(op, problem);
    for (size_t index = 0; index < problem.tensors.size(); ++index) {
        if (in_f32 && decodes != nullptr && decodes(problem, index)) {
            continue;
        }
        const TensorDesc& given = problem.tensors[index];
        TensorDesc& tensor = plain_.tensors[index];
        const DType dtype = in_f32 && !holds_indices(op, given) ? DType::f32 : given.dtype;
        // A kernel that moves data passes over an empty input by itself.
        const bool is_empty = given.count() == 0;
        if (is_empty ? !op.moves_data : dtype != given.dtype || !given.inner_blocks.empty()) {
            Dims shape = given.shape;
            std::replace(shape.begin(), shape.end(), 0, 1);
            // The elements of a block go to neighbouring places.
            Dims order = usual_order(spec_of(op, given), problem.params, shape.size());
            tensor = TensorDesc::dense(given.name, given.role, dtype, shape,
                                       is_block_type(given.dtype) ? given.memory_order : order);
            tensor.quant = dtype == given.dtype ? given.quant : Quantization{};
            tensor.set_padding({.offset = round_up(workspace_bytes_, stand_in_alignment) / tensor.item_bytes()});
            workspace_bytes_ = tensor.buffer_bytes();
            const bool is_output = given.role == Role::output;
            const double neutral = op.neutral_value ? op.neutral_value(problem) : 0;
            steps_.push_back({index,
                              {is_output ? tensor : given, is_output ? given : tensor, neutral},
                              is_output,
                              given.role == Role::constant || is_empty});
            tensor.has_format = is_block_type(given.dtype) && given.has_format;
        } else if (is_empty) {
            tensor.inner_blocks.clear();
        }
        describe_plainly(op, problem, tensor);
    }
    std::erase_if(plain_.aliases, [&](const Alias& alias) { return has_stand_in(alias.output); });
}

bool ConversionPlan::has_stand_in(size_t tensor) const {
    return std::ranges::count(steps_, tensor, &Step::tensor) > 0;
}

}  // namespace aclbench

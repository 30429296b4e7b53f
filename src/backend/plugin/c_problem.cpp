#include "backend/plugin/c_problem.h"

#include "backend/plugin/misread_parameter.h"

namespace aclbench {
namespace {

static_assert(static_cast<int>(DType::f32) == ACLBENCH_F32 && static_cast<int>(DType::qasymm8) == ACLBENCH_QASYMM8 &&
              static_cast<int>(DType::f64) == ACLBENCH_F64 && static_cast<int>(DType::q8_0) == ACLBENCH_Q8_0);
static_assert(static_cast<int>(Role::constant) == ACLBENCH_CONSTANT &&
              static_cast<int>(Role::output) == ACLBENCH_OUTPUT);
static_assert(max_rank <= ACLBENCH_MAX_RANK && max_inner_blocks == ACLBENCH_MAX_BLOCKS &&
              window_rank == ACLBENCH_GRID_RANK);

aclbench_tensor c_tensor(const TensorDesc& desc, const std::string& format) {
    require(desc.rank() <= ACLBENCH_MAX_RANK, "{} has rank {}, which no plugin can be told", desc.name, desc.rank());
    aclbench_tensor tensor{};
    tensor.size = sizeof tensor;
    tensor.name = desc.name.c_str();
    tensor.role = static_cast<int32_t>(desc.role);
    tensor.dtype = static_cast<int32_t>(desc.dtype);
    tensor.item_size = static_cast<int32_t>(desc.item_bytes());
    tensor.rank = desc.rank();
    for (int axis = 0; axis < ACLBENCH_MAX_RANK; ++axis) {
        tensor.shape[axis] = axis < desc.rank() ? desc.shape[axis] : 1;
        tensor.strides[axis] = axis < std::ssize(desc.strides) ? desc.strides[axis] : 0;
        tensor.memory_order[axis] =
            axis < std::ssize(desc.memory_order) ? static_cast<int32_t>(desc.memory_order[axis]) : axis;
    }
    tensor.offset = desc.offset;
    tensor.count = desc.count();
    tensor.span = desc.span;
    const Padding& sides = desc.padding;
    tensor.padding = {sides.left, sides.right, sides.top, sides.bottom, sides.offset};
    // A broken descriptor's lists may differ in length.
    const bool whole = desc.strides.size() == desc.shape.size() && desc.memory_order.size() == desc.shape.size();
    tensor.is_dense = whole && desc.is_dense() ? 1 : 0;
    tensor.is_view = desc.is_view ? 1 : 0;
    tensor.scales = desc.quant.scales.empty() ? nullptr : desc.quant.scales.data();
    tensor.scale_count = static_cast<int32_t>(desc.quant.scales.size());
    tensor.zero_point = desc.quant.zero_point;
    tensor.item_length = static_cast<int32_t>(item_length(desc.dtype));
    tensor.is_scalar = desc.is_scalar ? 1 : 0;
    tensor.format = format.c_str();
    for (const InnerBlock& block : desc.inner_blocks) {
        tensor.block_axes[tensor.block_count] = static_cast<int32_t>(block.axis);
        tensor.block_sizes[tensor.block_count++] = block.size;
    }
    return tensor;
}

std::vector<aclbench_param> c_params(const Value& mapping) {
    std::vector<aclbench_param> params;
    for (const auto& [name, value] : mapping.entries()) {
        aclbench_param param{sizeof param, name.c_str(), ACLBENCH_PARAM_TEXT, 0, 0, ""};
        if (value.is(Value::Kind::text)) {
            param.text = value.text().c_str();
        } else if (value.is(Value::Kind::real)) {
            param.kind = ACLBENCH_PARAM_REAL;
            param.real = value.real();
        } else {
            param.kind = value.is(Value::Kind::boolean) ? ACLBENCH_PARAM_BOOLEAN : ACLBENCH_PARAM_INTEGER;
            param.integer = value.integer();
            param.real = static_cast<double>(param.integer);
        }
        params.push_back(param);
    }
    return params;
}

template <class Item>
std::vector<const Item*> pointers_to(const std::vector<Item>& items) {
    std::vector<const Item*> pointers;
    pointers.reserve(items.size());
    for (const Item& item : items) {
        pointers.push_back(&item);
    }
    return pointers;
}

}  // namespace

CProblem::CProblem(Problem problem, Variant variant)
    : problem_(std::move(problem)),
      variant_(std::move(variant)),
      params_(c_params(problem_.params)),
      tuning_(c_params(variant_.tuning)),
      param_pointers_(pointers_to(params_)),
      tuning_pointers_(pointers_to(tuning_)) {
    formats_.reserve(problem_.tensors.size());
    for (const TensorDesc& tensor : problem_.tensors) {
        tensors_.push_back(c_tensor(tensor, formats_.emplace_back(tensor.format_tag())));
    }
    tensor_pointers_ = pointers_to(tensors_);
    view_.size = sizeof view_;
    view_.op = problem_.op.c_str();
    view_.impl = variant_.impl.c_str();
    view_.tensors = tensor_pointers_.data();
    view_.params = param_pointers_.data();
    view_.tuning = tuning_pointers_.data();
    view_.tensor_count = static_cast<int32_t>(tensors_.size());
    view_.param_count = static_cast<int32_t>(params_.size());
    view_.tuning_count = static_cast<int32_t>(tuning_.size());
    view_.in_place = problem_.in_place() ? 1 : 0;
    view_.threads = problem_.threads;
    view_.padding_is_final = problem_.padding_is_final ? 1 : 0;
    view_.misread = note_misread_parameter;
}

}  // namespace aclbench

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"
#include "op/quantization.h"
#include "op/schema.h"

namespace aclbench {
namespace {

void require_whole_blocks(const TensorDesc& tensor) {
    const int64_t axis = tensor.memory_order.back();
    if (tensor.shape[axis] % item_length(tensor.dtype) != 0) {
        throw Refusal(
            fmt::format("{} is {}, whose blocks of {} run along its innermost axis in memory, but that is axis {} with "
                        "an extent of {}; a transposition, a layout or a format can make another axis innermost",
                        tensor.name, dtype_name(tensor.dtype), item_length(tensor.dtype), axis, tensor.shape[axis]));
    }
}

void require_fits_buffer(const TensorDesc& tensor) {
    require(tensor.rank() >= 1 && tensor.rank() <= max_rank, "{} has rank {}; ranks are 1 to {}", tensor.name,
            tensor.rank(), max_rank);
    require(tensor.strides.size() == tensor.shape.size(), "{} has rank {}, but {} strides", tensor.name, tensor.rank(),
            tensor.strides.size());
    require_whole_blocks(tensor);
    int64_t last = tensor.offset + tensor.items_in_block() - 1;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        require(tensor.shape[axis] >= 0, "{} has a negative extent", tensor.name);
        require(tensor.strides[axis] >= 0, "{} has a negative stride", tensor.name);
        last =
            checked_add(last, checked_mul((tensor.shape[axis] - 1) / tensor.block_length(axis), tensor.strides[axis]));
    }
    require(tensor.offset >= 0 && (last < tensor.span || tensor.count() == 0),
            "{} reaches elements {} to {} of a buffer of {}", tensor.name, tensor.offset, last, tensor.span);
    checked_mul(std::max(tensor.span, tensor.count()), tensor.item_bytes());
}

void require_mixable(const Operator& op, const TensorDesc& tensor, const TensorDesc& first) {
    const std::string types = fmt::format("{} is {}, but {} is {}", tensor.name, dtype_name(tensor.dtype), first.name,
                                          dtype_name(first.dtype));
    require(op.mixing != Mixing::none, "{}, and {} does not convert between types", types, op.name);
    const bool same_kind =
        (is_float(first.dtype) && is_float(tensor.dtype)) || (is_quantized(first.dtype) && is_quantized(tensor.dtype));
    require(same_kind && std::ranges::count(op.dtypes, tensor.dtype) > 0,
            "{}; {} mixes floats of up to 32 bits with each other, and quantized types with each other", types,
            op.name);
}

void require_same_place(const TensorDesc& input, const TensorDesc& output) {
    require(input.shape == output.shape, "in place, {} and {} need one shape, but have {} and {}", input.name,
            output.name, format_shape(input.shape), format_shape(output.shape));
    require(input.dtype == output.dtype, "in place, {} and {} need one type, but have {} and {}", input.name,
            output.name, dtype_name(input.dtype), dtype_name(output.dtype));
    require(input.format_tag() == output.format_tag(), "in place, {} and {} need one format", input.name, output.name);
    require(input.strides == output.strides && input.offset == output.offset,
            "in place, {} and {} need the same strides and offset", input.name, output.name);
}

}  // namespace

bool mixes_types(const Operator& op, const Problem& problem) {
    return std::ranges::any_of(problem.tensors, [&](const TensorDesc& tensor) {
        return tensor.dtype != usual_type(spec_of(op, tensor), problem.dtype(), problem.params);
    });
}

void require_types(const Operator& op, const Problem& problem) {
    if (op.mixing == Mixing::own_rules && mixes_types(op, problem)) {
        return;
    }
    if (std::ranges::count(op.dtypes, problem.dtype()) == 0) {
        const bool can_mix = std::ranges::any_of(
            op.common_mixes, [&](const auto& mix) { return std::ranges::count(mix, problem.dtype()) > 0; });
        throw Refusal(fmt::format(
            "{} is not defined for {}; it takes {}{}", op.name, dtype_name(problem.dtype()),
            join(dtype_names(op.dtypes)),
            can_mix ? "; this type works only beside others, so give dtype a mapping with each tensor's type" : ""));
    }
    for (const TensorDesc& tensor : problem.tensors) {
        const TensorSpec& spec = spec_of(op, tensor);
        if (spec.fixed_type) {
            require(tensor.dtype == *spec.fixed_type, "{} is {}, but {} defines it as {}", tensor.name,
                    dtype_name(tensor.dtype), op.name, dtype_name(*spec.fixed_type));
        } else if (spec.holds_indices()) {
            require(tensor.dtype == DType::s64 || tensor.dtype == DType::s32, "{} is {}, but indices are s64 or s32",
                    tensor.name, dtype_name(tensor.dtype));
        } else if (tensor.dtype != usual_type(spec, problem.dtype(), problem.params)) {
            require_mixable(op, tensor, problem.tensors[problem.typed_input]);
        }
    }
}

Status validate_problem(const Operator& op, const Problem& problem) {
    return verdict_of([&] {
        const auto outputs = std::ranges::count_if(op.tensors, [&](const TensorSpec& tensor) {
            return tensor.role == Role::output &&
                   (tensor.present_if.empty() || problem.keys.at(tensor.present_if).boolean());
        });
        require(!problem.inputs().empty() && std::ssize(problem.outputs()) == outputs,
                "{} needs its inputs and then its outputs", problem.op);
        require_types(op, problem);
        std::ranges::for_each(problem.tensors, require_fits_buffer);
        if (op.rules) {
            op.rules(problem);
        }
        if (!op.quantize) {
            require_shared_quantization(problem);
        }
        const std::vector<Dims> shapes =
            op.output_shapes ? op.output_shapes(problem) : std::vector<Dims>{problem.tensors[0].shape};
        for (size_t index = 0; index < problem.outputs().size(); ++index) {
            const TensorDesc& output = problem.output(index);
            if (const Dims& shape = shapes[std::min(index, shapes.size() - 1)]; output.shape != shape) {
                throw Refusal(fmt::format("{} has shape {}, but {} gives {}", output.name, format_shape(output.shape),
                                          problem.op, format_shape(shape)));
            }
            require(!output.overlaps_itself(), "{} overlaps itself under strides [{}]", output.name,
                    join(output.strides));
        }
        for (const Alias& alias : problem.aliases) {
            require(op.can_run_in_place, "{} cannot run in place", problem.op);
            require_same_place(problem.tensors[alias.input], problem.tensors[alias.output]);
        }
    });
}

}  // namespace aclbench

#include "op/operator.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/random.h"
#include "base/text.h"

namespace aclbench {
namespace {

void require_fits_buffer(const TensorDesc& tensor) {
    require(tensor.rank() >= 1 && tensor.rank() <= max_rank, "{} has rank {}; ranks are 1 to {}", tensor.name,
            tensor.rank(), max_rank);
    require(tensor.strides.size() == tensor.shape.size(), "{} has rank {}, but {} strides", tensor.name, tensor.rank(),
            tensor.strides.size());
    int64_t last = tensor.offset;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        require(tensor.shape[axis] >= 1, "{} has an extent of {}; extents are at least 1", tensor.name,
                tensor.shape[axis]);
        require(tensor.strides[axis] >= 0, "{} has a negative stride", tensor.name);
        last = checked_add(last, checked_mul(tensor.shape[axis] - 1, tensor.strides[axis]));
    }
    require(tensor.offset >= 0 && last < tensor.span, "{} reaches elements {} to {} of a buffer of {}", tensor.name,
            tensor.offset, last, tensor.span);
    checked_mul(std::max(tensor.span, tensor.count()), tensor.item_bytes());
}

void require_supported_type(const Operator& op, DType dtype) {
    const std::vector<DType> supported = op.dtypes();
    if (std::find(supported.begin(), supported.end(), dtype) == supported.end()) {
        throw Refusal(fmt::format("{} is not defined for {}; it takes {}", op.name(), dtype_name(dtype),
                                  join(dtype_names(supported))));
    }
}

}  // namespace

void Operator::quantize(Problem& problem, Random& random) const {
    const auto given = std::find_if(problem.tensors.begin(), problem.tensors.end(),
                                    [](const TensorDesc& tensor) { return !tensor.quant.scales.empty(); });
    const Quantization shared =
        given != problem.tensors.end() ? given->quant : random_quantization(problem.dtype(), random);
    for (TensorDesc& tensor : problem.tensors) {
        require(tensor.quant.scales.empty() || tensor.quant == shared,
                "the tensors of {} share one quantization, but {}'s differs", name(), tensor.name);
        tensor.quant = shared;
    }
}

DataRecipes Operator::data_recipes(const Problem& problem, DType /*accumulator*/) const {
    return {{{"random-bit", std::vector<Distribution>(problem.tensors.size() - 1)}}};
}

double Operator::bytes(const Problem& problem) const {
    double total = 0;
    for (const TensorDesc& tensor : problem.tensors) {
        total += static_cast<double>(tensor.count() * tensor.item_bytes());
    }
    return total;
}

Status validate_problem(const Operator& op, const Problem& problem) {
    return verdict_of([&] {
        require(problem.tensors.size() >= 2, "{} needs an input and an output", problem.op);
        require_supported_type(op, problem.dtype());
        for (const TensorDesc& tensor : problem.tensors) {
            require_fits_buffer(tensor);
        }
        const TensorDesc& first = problem.tensors.front();
        const TensorDesc& output = problem.output();
        const Dims shape = op.output_shape(problem);
        if (output.shape != shape) {
            throw Refusal(fmt::format("{} has shape {}, but {} gives {}", output.name, format_shape(output.shape),
                                      problem.op, format_shape(shape)));
        }
        require(output.dtype == first.dtype, "{} is {}, but {} is {}", output.name, dtype_name(output.dtype),
                first.name, dtype_name(first.dtype));
        require(!output.overlaps_itself(), "{} overlaps itself under strides [{}]", output.name, join(output.strides));
        if (problem.in_place) {
            require(op.can_run_in_place(), "{} cannot run in place", problem.op);
            require(first.shape == output.shape, "in place, {} and {} need one shape, but have {} and {}", first.name,
                    output.name, format_shape(first.shape), format_shape(output.shape));
            require(first.strides == output.strides && first.offset == output.offset,
                    "in place, {} and {} need the same strides and offset", first.name, output.name);
        }
    });
}

Quantization random_quantization(DType dtype, Random& random) {
    const auto middle = static_cast<int64_t>(lowest_value(dtype)) + 128;
    const int64_t distance = random.between(3, 40);
    const int64_t zero_point = random.chance(0.5) ? middle + distance : middle - distance;
    return {{static_cast<float>(0.01 + 0.04 * random.unit())}, static_cast<int32_t>(zero_point)};
}

}  // namespace aclbench

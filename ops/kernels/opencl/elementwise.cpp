#include "ops/kernels/opencl/elementwise.h"

#include <cfloat>

#include "base/arithmetic.h"

namespace aclbench::packets {
namespace {

/// `Elementwise` in elementwise.cl.
struct ElementwiseArgument {
    struct Axis {
        PerOperand strides{};
        indexing::Divisor extent;
    };
    PerOperand offsets{};
    PerOperand steps{};
    int64_t extent = 1;
    /// Besides that of the rows. Blocks of scales add one.
    std::array<Axis, max_rank> axes{};
    std::array<Operand, most_map_inputs + 1> operands{};
    indexing::Divisor runs = {};
    uint32_t rank = 0, items = 0;
};

}  // namespace

Operand Operand::of(const TensorDesc& tensor) {
    const auto as_f32 = [](double limit) { return static_cast<float>(std::clamp<double>(limit, -FLT_MAX, FLT_MAX)); };
    return {static_cast<int32_t>(tensor.dtype), static_cast<uint32_t>(tensor.item_bytes()),
            as_f32(lowest_value(tensor.dtype)), as_f32(highest_value(tensor.dtype))};
}

ProgramSource operands_program(const PlanRequest& request, Style style, const std::vector<std::string>& files,
                               const std::string& options) {
    const std::vector<TensorDesc>& tensors = request.problem.tensors;
    std::string all = fmt::format("-DINTEGERS={:d} -DHAS_F8={:d} -DHAS_F64={:d} {}", !is_float(tensors[0].dtype),
                                  std::ranges::any_of(tensors, is_f8, &TensorDesc::dtype),
                                  std::ranges::count(tensors, DType::f64, &TensorDesc::dtype) > 0, options);
    for (const DType dtype : all_dtypes()) {
        all += fmt::format(" -DTYPE_{}={}", dtype_name(dtype), static_cast<int>(dtype));
    }
    std::vector<std::string> joined{"packets.cl", "small_floats.cl", "operands.cl"};
    joined.insert(joined.end(), files.begin(), files.end());
    return Packing::of(style, DType::f32).program(request, joined, all, request.problem.output().count());
}

LaunchPlan elementwise_plan(const PlanRequest& request, Style style, std::vector<std::string> files,
                            const MapConstants& constants, const std::vector<ElementWalk>& walks) {
    const Problem& problem = request.problem;
    const int inputs = static_cast<int>(problem.input_count());
    files.emplace_back("elementwise.cl");
    const ProgramSource program = operands_program(request, style, files, fmt::format("-DINPUTS={}", inputs));
    LaunchPlan plan;
    for (const ElementWalk& walk : walks.empty() ? broadcast_walks(problem) : walks) {
        ElementwiseArgument argument{walk.offsets, walk.axes[0].strides, walk.axes[0].extent};
        argument.runs = indexing::Divisor::of(ceil_div(argument.extent, Packing::of(style, DType::f32).lanes));
        argument.items =
            indexing::counted(position_count(walk.axes) / argument.extent * argument.runs.value, "work-items");
        for (const OperandAxis& axis : std::span(walk.axes).subspan(1)) {
            argument.axes.at(argument.rank++) = {axis.strides, indexing::Divisor::of(axis.extent)};
        }
        std::vector<Argument> arguments;
        for (int operand = 0; operand < std::ssize(argument.operands); ++operand) {
            const int tensor = operand == 0 ? inputs : std::min(operand, inputs) - 1;
            argument.operands[operand] = Operand::of(problem.tensors[tensor]);
            arguments.emplace_back(TensorArgument{tensor});
        }
        arguments.insert(arguments.end(), {ValueArgument::of(argument), ValueArgument::of(constants)});
        plan.launches.push_back({program,
                                 "elementwise",
                                 std::move(arguments),
                                 {argument.items},
                                 {indexing::group_size(request.device.info(), style == Style::cpu ? 64 : 256)}});
    }
    return plan;
}

}  // namespace aclbench::packets

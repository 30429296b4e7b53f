#include <cmath>
#include "ops/kernels/cpu/map_routines.h"
#include "ops/kernels/opencl/elementwise.h"
#include "ops/unary/unary.h"

namespace aclbench::unary {
namespace {

MapConstants constants_of(const Problem& problem) {
    const Function function = function_of(problem);
    const bool clips = function == Function::clip;
    return {.function = static_cast<uint32_t>(function),
            .parameter = coefficient(problem, clips ? "beta" : "alpha"),
            .second_parameter = function == Function::elu ? 1 : coefficient(problem, clips ? "alpha" : "beta")};
}

uint64_t of_integer(const MapConstants& constants, int64_t x) {
    const auto function = static_cast<Function>(constants.function);
    const uint64_t sign = x < 0 ? ~uint64_t{0} : x > 0 ? 1 : 0;
    return function == Function::sign ? sign
                                      : static_cast<uint64_t>(x) * (function == Function::abs ? sign : ~uint64_t{0});
}

float of_float(const MapConstants& constants, float x) {
    const auto soft_plus = [x] { return std::max(x, 0.0F) + std::log1p(std::exp(-std::fabs(x))); };
    switch (static_cast<Function>(constants.function)) {
        case Function::abs:
            return std::fabs(x);
        case Function::sign:
            return x > 0 ? 1 : x < 0 ? -1 : x;
        case Function::floor:
            return std::floor(x);
        case Function::ceil:
            return std::ceil(x);
        case Function::round:
            return std::rint(x);
        case Function::reciprocal:
            return 1 / x;
        case Function::exp:
            return std::exp(x);
        case Function::log:
            return std::log(x);
        case Function::sin:
            return std::sin(x);
        case Function::cos:
            return std::cos(x);
        case Function::softplus:
            return soft_plus();
        case Function::mish:
            return x * std::tanh(soft_plus());
        default:
            return constants.second_parameter * (x < 0 ? constants.parameter * std::expm1(x) : x);
    }
}

rowwise::MapRoutine float_routine(Function function) {
    using Vector = rowwise::VectorFunction;
    constexpr std::pair<Function, Vector> vectorised[] = {{Function::neg, Vector::negation},
                                                          {Function::square, Vector::square},
                                                          {Function::sqrt, Vector::sqrt},
                                                          {Function::erf, Vector::erf},
                                                          {Function::swish, Vector::swish},
                                                          {Function::clip, Vector::clip},
                                                          {Function::hard_sigmoid, Vector::hard_sigmoid}};
    const auto* found = std::ranges::find(vectorised, function, &std::pair<Function, Vector>::first);
    return found != std::end(vectorised) ? rowwise::vector_routine(found->second) : rowwise::scalar_map<of_float>;
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    if (is_float(problem.dtype())) {
        return rowwise::map_kernel(problem, {float_routine(function_of(problem)), constants_of(problem)});
    }
    return rowwise::map_kernel(problem, {rowwise::scalar_map<of_integer>, constants_of(problem), DType::s64});
}

LaunchPlan plan(const PlanRequest& request, packets::Style style) {
    return packets::elementwise_plan(request, style, {"exponential.cl", "unary.cl"}, constants_of(request.problem));
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", configure}};
}

std::vector<OpenClImplementation> opencl_implementations() {
    return packets::in_both_styles<plan>(nullptr);
}

}  // namespace aclbench::unary

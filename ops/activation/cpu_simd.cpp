#include "op/catalogue.h"
#include "ops/activation/activation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/activation/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/map-inl.h"
#include "ops/kernels/cpu/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::activation::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;

struct Relu {
    static HWY_INLINE Floats of(Floats x, Floats limit) { return at_most(at_least(x, floats(0)), limit); }
};

struct LeakyRelu {
    static HWY_INLINE Floats of(Floats x, Floats slope) { return hn::IfThenElse(x < floats(0), x * slope, x); }
};

struct Sigmoid {
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) {
        return floats(1) / (floats(1) + PowerOfTwo(at_most(x * floats(-log2_e), floats(128))).value());
    }
};

struct Tanh {
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) {
        const Floats less_one = PowerOfTwo(hn::Abs(x) * floats(-2 * log2_e)).less_one();
        return hn::CopySign(less_one / (less_one + floats(2)), x);
    }
};

struct Gelu {
    /// The polynomial is a minimax fit to log2 of the normal distribution's tail, which it gives within 0.3 * 2^-24.
    /// It falls without end, so large arguments need no care.
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) {
        const Floats tail =
            PowerOfTwo(polynomial(hn::Abs(x), -1.77716883e-06F, 2.82689961e-05F, -0.000140567837F, -0.000230411226F,
                                  0.00716453714F, -0.0525521992F, -0.459194154F, -1.15110634F, -1.0F))
                .value();
        return x * hn::IfThenElse(x < floats(0), tail, floats(1) - tail);
    }
};

struct HardSwish {
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) {
        return x * hn::Min(hn::Max(hn::MulAdd(x, floats(1.0F / 6), floats(0.5F)), floats(0)), floats(1));
    }
};

rowwise::MapRoutine routine_for(Function function, DType dtype) {
    switch (function) {
        case Function::relu:
        case Function::relu6:
            return any_map<Relu, 1>(dtype);
        case Function::leaky_relu:
            return any_map<LeakyRelu, 1>(dtype);
        case Function::sigmoid:
            return float_map<Sigmoid, 1>(dtype);
        case Function::tanh:
            return float_map<Tanh, 1>(dtype);
        case Function::gelu:
            return float_map<Gelu, 1>(dtype);
        default:
            return float_map<HardSwish, 1>(dtype);
    }
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    return rowwise::map_kernel(problem, routine_for(function_of(problem), problem.dtype()), constants_of(problem));
}

}  // namespace
}  // namespace aclbench::activation::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::activation {

HWY_EXPORT(configure);

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", [](const Problem& problem) { return HWY_DYNAMIC_DISPATCH(configure)(problem); }}};
}

}  // namespace aclbench::activation
#endif

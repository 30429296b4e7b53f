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
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) { return times_sigmoid(floats(1), x); }
};

struct Silu {
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) { return times_sigmoid(x, x); }
};

/// (1 + tanh(z)) / 2 is the sigmoid of 2 z.
struct GeluTanh {
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) {
        return times_sigmoid(x, x * polynomial(x * x, 0.0713548163F, 1.59576912F));
    }
};

struct Tanh {
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) {
        const Floats less_one = PowerOfTwo(hn::Abs(x) * floats(-2 * log2_e)).less_one();
        return hn::CopySign(less_one / (less_one + floats(2)), x);
    }
};

struct Gelu {
    static HWY_INLINE Floats of(Floats x, Floats /*parameter*/) {
        const Floats tail = normal_tail(hn::Abs(x));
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
        case Function::silu:
            return float_map<Silu, 1>(dtype);
        case Function::gelu_tanh:
            return float_map<GeluTanh, 1>(dtype);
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

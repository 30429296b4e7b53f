#include "op/catalogue.h"
#include "ops/binary/binary.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/binary/cpu_simd.cpp"
#include <hwy/foreach_target.h>

#include "ops/kernels/cpu/map-inl.h"
#include "ops/kernels/cpu/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aclbench::binary::HWY_NAMESPACE {
namespace {

using namespace rowwise::HWY_NAMESPACE;

struct Difference {
    static HWY_INLINE Floats of(Floats a, Floats b) { return a - b; }
};

struct Product {
    static HWY_INLINE Floats of(Floats a, Floats b) { return a * b; }
};

struct Quotient {
    static HWY_INLINE Floats of(Floats a, Floats b) { return a / b; }
};

rowwise::MapRoutine routine_for(Function function, DType dtype) {
    switch (function) {
        case Function::add:
            return any_map<Sum, 2>(dtype);
        case Function::sub:
            return float_map<Difference, 2>(dtype);
        case Function::mul:
            return any_map<Product, 2>(dtype);
        case Function::div:
            return float_map<Quotient, 2>(dtype);
        case Function::min:
            return float_map<Smallest, 2>(dtype);
        default:
            return float_map<Largest, 2>(dtype);
    }
}

std::unique_ptr<Kernel> configure(const Problem& problem) {
    return rowwise::map_kernel(problem, routine_for(function_of(problem), problem.dtype()), constants_of(problem));
}

}  // namespace
}  // namespace aclbench::binary::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aclbench::binary {

HWY_EXPORT(configure);

std::vector<CpuImplementation> cpu_implementations() {
    return {{"rows", [](const Problem& problem) { return HWY_DYNAMIC_DISPATCH(configure)(problem); },
             [](const Problem& problem) { constants_of(problem); }}};
}

}  // namespace aclbench::binary
#endif

// Enough of CUDA C++ for the host's compiler to build simple kernels. It includes no standard header, which keeps a
// compilation short.
#include "mock.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)
#define threadIdx mock_thread.thread
#define blockIdx mock_thread.block
#define blockDim mock_thread.block_size
#define gridDim mock_thread.grid_size

typedef decltype(sizeof 0) size_t;
typedef long ptrdiff_t;
static MockThread mock_thread;

struct int3 { int x, y, z; };
struct alignas(16) float4 { float x, y, z, w; };

#define MOCK_UNARY(name) \
    inline float name(float x) { return __builtin_##name##f(x); } \
    inline float name##f(float x) { return __builtin_##name##f(x); }
#define MOCK_BINARY(name) \
    inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
    inline float name##f(float x, float y) { return __builtin_##name##f(x, y); }
// In a namespace, or those with the names of the C library's would call themselves.
inline namespace mock_math {
MOCK_UNARY(fabs) MOCK_UNARY(floor) MOCK_UNARY(ceil) MOCK_UNARY(round) MOCK_UNARY(rint) MOCK_UNARY(nearbyint)
MOCK_UNARY(trunc) MOCK_UNARY(sqrt) MOCK_UNARY(exp) MOCK_UNARY(exp2) MOCK_UNARY(expm1) MOCK_UNARY(log) MOCK_UNARY(log2)
MOCK_UNARY(log1p) MOCK_UNARY(sin) MOCK_UNARY(cos) MOCK_UNARY(tanh) MOCK_UNARY(erf) MOCK_UNARY(erfc)
MOCK_BINARY(fmax) MOCK_BINARY(fmin) MOCK_BINARY(fmod) MOCK_BINARY(copysign) MOCK_BINARY(pow)
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline bool isnan(float x) { return __builtin_isnan(x); }
inline bool isinf(float x) { return __builtin_isinf(x); }
inline bool isfinite(float x) { return __builtin_isfinite(x); }
template <class _A> _A abs(_A x) { return x < 0 ? -x : x; }
template <class _A, class _B> auto min(_A a, _B b) { return b < a ? b : a; }
template <class _A, class _B> auto max(_A a, _B b) { return a < b ? b : a; }
}  // namespace mock_math

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
template <class _A> _A atomicAdd(_A* sum, _A term) { const _A old = *sum; *sum += term; return old; }
inline void __nanosleep(unsigned ns) { *mock_thread.sleep_ns += ns; }
inline void __syncthreads() { mock_thread.barrier(false); }
inline float __shfl_xor_sync(unsigned, float value, int lanes) {
    static float offered[1024];
    const unsigned own = threadIdx.y * blockDim.x + threadIdx.x;
    offered[own] = value;
    mock_thread.barrier(true);
    value = offered[own ^ lanes];
    mock_thread.barrier(true);
    return value;
}

template <auto _Kernel>
struct MockCall;
template <class... _Types, void (*_Kernel)(_Types...)>
struct MockCall<_Kernel> {
    /// Braces evaluate their items in order.
    struct InOrder {
        InOrder(_Types... values) { _Kernel(values...); }
    };
    static void run([[maybe_unused]] void** arguments) { InOrder{*static_cast<_Types*>(*arguments++)...}; }
    static void** keep(void** arguments) {
        const size_t sizes[] = {sizeof(_Types)..., 0};
        constexpr size_t room = 64;
        void** kept = static_cast<void**>(__builtin_malloc((2 + sizeof...(_Types)) * 2 * room));
        char* values = reinterpret_cast<char*>(kept) + (1 + sizeof...(_Types)) * room;
        for (size_t index = 0; index < sizeof...(_Types); ++index) {
            kept[index] = __builtin_memcpy(values + index * room, arguments[index], sizes[index]);
        }
        return kept;
    }
};

#define MOCK_KERNEL(has_barriers, ...) \
    {#__VA_ARGS__, (void*)__VA_ARGS__, MockCall<__VA_ARGS__>::run, MockCall<__VA_ARGS__>::keep, &mock_thread, has_barriers}

#pragma once

#include <cstdint>

// For the checker's own inner loops. They must share no code with the kernels, which use Highway.

/// Compiles a function, with all that it calls, for AVX2 as well. The choice would be made before a sanitizer is ready.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define ACLBENCH_WIDEST_VECTORS __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define ACLBENCH_WIDEST_VECTORS
#endif

namespace aclbench {

// These may lie at any address that suits one of their elements.
using Double4 = double __attribute__((vector_size(32), aligned(8), may_alias));
using Int64x4 = int64_t __attribute__((vector_size(32), aligned(8), may_alias));
using Float8 = float __attribute__((vector_size(32), aligned(4), may_alias));

}  // namespace aclbench

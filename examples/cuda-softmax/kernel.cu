// A softmax over rows, as a CUDA project would have it: a template, and the host function that launches it.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cmath>
#include <stdexcept>

constexpr int warp_size = 32;

// Combines a value from each of the block's threads, and gives all of them the result.
template <int THREADS, class Combine>
__device__ float reduce_block(float value, Combine combine) {
    __shared__ float of_warp[THREADS / warp_size];
    for (int lanes = warp_size / 2; lanes > 0; lanes /= 2) {
        value = combine(value, __shfl_xor_sync(0xffffffff, value, lanes));
    }
    if (threadIdx.x % warp_size == 0) {
        of_warp[threadIdx.x / warp_size] = value;
    }
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < THREADS / warp_size; ++warp) {
        value = combine(value, of_warp[warp]);
    }
    __syncthreads();
    return value;
}

// A block takes a row.
template <class T, int THREADS>
__global__ void __launch_bounds__(THREADS) softmax_rows(const T* src, long src_pitch, T* dst, long dst_pitch, int n) {
    src += blockIdx.x * src_pitch;
    dst += blockIdx.x * dst_pitch;
    float largest = -INFINITY;
    for (int i = threadIdx.x; i < n; i += THREADS) {
        largest = fmaxf(largest, float(src[i]));
    }
    largest = reduce_block<THREADS>(largest, [](float a, float b) { return fmaxf(a, b); });
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += THREADS) {
        sum += expf(float(src[i]) - largest);
    }
    sum = reduce_block<THREADS>(sum, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < n; i += THREADS) {
        dst[i] = T(expf(float(src[i]) - largest) / sum);
    }
}

void softmax(const float* src, float* dst, int rows, int n, cudaStream_t stream) {
    softmax_rows<float, 128><<<rows, 128, 0, stream>>>(src, n, dst, n, n);
    if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
        throw std::runtime_error(cudaGetErrorString(error));
    }
}

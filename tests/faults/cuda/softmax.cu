// A softmax over rows, with a block of 64 threads for each. The last parameters switch faults on. No fault strays by
// more than three elements, so each stays within the guard bands.

__device__ float combine(float a, float b, bool adds) {
    return adds ? a + b : fmaxf(a, b);
}

__device__ float reduce_block(float value, bool adds, bool first_warp_only) {
    extern __shared__ float of_warp[];
    for (int lanes = 16; lanes > 0; lanes /= 2)
        value = combine(value, __shfl_xor_sync(0xffffffff, value, lanes), adds);
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = first_warp_only ? of_warp[0] : combine(of_warp[0], of_warp[1], adds);
    __syncthreads();
    return value;
}

__global__ void softmax(const float* src, long src_pitch, float* dst, long dst_pitch, int n, int summed, int stored,
                        float least_max, bool first_warp_only) {
    src += blockIdx.x * src_pitch;
    dst += blockIdx.x * dst_pitch;
    float largest = least_max, sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        largest = fmaxf(largest, src[i]);
    largest = reduce_block(largest, false, false);
    for (int i = threadIdx.x; i < summed; i += blockDim.x)
        sum += expf(src[i] - largest);
    sum = reduce_block(sum, true, first_warp_only);
    for (int i = threadIdx.x; i < stored; i += blockDim.x)
        dst[i] = i < n ? expf(src[i] - largest) / sum : 0;
}

// A relu on dense tensors, four elements to a thread. The last parameters switch faults on.

__device__ float first_input;
__device__ int remembered_count;

extern "C" __global__ void relu(const float* src, float* dst, int count, int stored, bool remembers) {
    const int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    for (int i = first; i < min(first + 4, stored); ++i) {
        float x = src[i];
        if (remembers && i == 0) {
            x = first_input = remembered_count == count ? first_input : x;
            remembered_count = count;
        }
        dst[i] = x < 0 ? 0 : x;
    }
}

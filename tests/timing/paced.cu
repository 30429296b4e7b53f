// A relu whose time grows with `steps`. Each step multiplies by 1 and adds 0, and waits for the one before.
__global__ void paced(const float* src, float* dst, int count, int steps, float one, float zero) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) {
        float x = src[index];
        for (int step = 0; step < steps; ++step) {
            x = x * one + zero;
        }
        dst[index] = x < 0 ? 0 : x;
    }
}

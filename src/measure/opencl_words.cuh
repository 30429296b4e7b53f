// As much of OpenCL C as roofline.cl needs to compile as CUDA C++.
#define kernel __global__
#define GLOBAL
#define restrict __restrict__
#define get_local_id(axis) ((long)threadIdx.x)
#define get_local_size(axis) ((long)blockDim.x)
#define get_group_id(axis) ((long)blockIdx.x)
#define get_global_id(axis) (get_group_id(0) * get_local_size(0) + get_local_id(0))
#define as_uint __float_as_uint
#define all(holds) (holds)
typedef unsigned char uchar;

template <class Lane>
struct alignas(4 * sizeof(Lane)) Four {
    Lane x, y, z, w;

    __device__ Four(Lane each) : x(each), y(each), z(each), w(each) {}
    __device__ Four(Lane x, Lane y, Lane z, Lane w) : x(x), y(y), z(z), w(w) {}
    __device__ Four operator+() const { return *this; }
    __device__ Four operator~() const { return {~x, ~y, ~z, ~w}; }
    __device__ Four operator+(Four b) const { return {x + b.x, y + b.y, z + b.z, w + b.w}; }
    __device__ Four operator*(Four b) const { return {x * b.x, y * b.y, z * b.z, w * b.w}; }
    __device__ void operator+=(Four b) { *this = *this + b; }
    __device__ bool operator==(Four b) const { return x == b.x && y == b.y && z == b.z && w == b.w; }
};
#define float4 Four<float>
#define int4 Four<int>
#define uint4 Four<uint>

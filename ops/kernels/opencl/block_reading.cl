// What src/tensor/block_types.cl needs in OpenCL C.

#define BLOCK global const uchar*
#define half_at(block, offset) vload_half(0, (global const half*)((block) + (offset)))

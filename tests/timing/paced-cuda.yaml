language: cuda
op: activation
source: paced.cu
entry: paced
accepts: {dtype: f32, fn: relu, padding: none}
args: [src, dst, int: src_count, int: 64 * (src_shape0 - 1), float: 1, float: 0]
grid: "ceil_div(src_count, 256)"
block: 256

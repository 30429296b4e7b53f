op: activation
source: relu.cl
entry: relu
accepts: {dtype: f32, fn: relu}
require:
  - src_rank == 2
  - src_stride1 == 1 && dst_stride1 == 1
args:
  - src
  - int: src_offset
  - int: src_stride0
  - dst
  - int: dst_offset
  - int: dst_stride0
  - int: dst_shape1
global: ["ceil_div(dst_shape1, 4)", dst_shape0]
local: [1, 1]

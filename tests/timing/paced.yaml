name: paced
op: permute
source: paced.cl
entry: transpose
accepts: {dtype: f32}
require:
  - src_rank == 2 && perm0 == 1 && src_dense && dst_dense
tune: {PASSES: [10, 11]}
args: [src, dst, {int: src_shape0}, {int: src_shape1}]
global: [src_shape1, src_shape0, PASSES]
local: [16, 16, 1]

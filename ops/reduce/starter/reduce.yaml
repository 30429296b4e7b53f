entry: reduce
accepts: {dtype: f32, fn: [sum, mean]}
require: [src_rank <= 4]
let:
  folded0: "reduce0 ? src_shape0 : 1"
  folded1: "reduce1 ? src_shape1 : 1"
  folded2: "reduce2 ? src_shape2 : 1"
  folded3: "reduce3 ? src_shape3 : 1"
defines: {MEAN: fn == 'mean'}
args:
  - src
  - long: src_offset
  - long4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - dst
  - long: dst_offset
  - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - long4: [dst_shape0, dst_shape1, dst_shape2, dst_shape3]
  - long4: [src_shape0 / folded0, src_shape1 / folded1, src_shape2 / folded2, src_shape3 / folded3]
  - long4: [folded0, folded1, folded2, folded3]
global: [dst_count]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

entry: activation
accepts: {dtype: f32, fn: [relu, leaky_relu], in_place: [false, true]}
require: [src_rank <= 4]
args:
  - src
  - long: src_offset
  - long4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - dst
  - long: dst_offset
  - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - long4: [dst_shape0, dst_shape1, dst_shape2, dst_shape3]
  - float: "fn == 'relu' ? 0 : alpha"
global: [dst_count]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

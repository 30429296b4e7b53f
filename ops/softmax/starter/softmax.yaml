entry: softmax
accepts: {dtype: f32, in_place: [false, true]}
require: [src_rank <= 4]
args:
  - src
  - long: src_offset
  - long4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - long: src_stride[axis]
  - dst
  - long: dst_offset
  - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - long: dst_stride[axis]
  - long4:
      - "axis == 0 ? 1 : dst_shape0"
      - "axis == 1 ? 1 : dst_shape1"
      - "axis == 2 ? 1 : dst_shape2"
      - "axis == 3 ? 1 : dst_shape3"
  - long: dst_shape[axis]
  - int: log
global: ["dst_count / dst_shape[axis]"]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

entry: permute
accepts: {dtype: f32}
require: [src_rank <= 4]
args:
  - src
  - long: src_offset
  - long4: ["src_stride[perm0]", "src_stride[perm1]", "src_stride[perm2]", "src_stride[perm3]"]
  - dst
  - long: dst_offset
  - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - long4: [dst_shape0, dst_shape1, dst_shape2, dst_shape3]
global: [dst_count]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

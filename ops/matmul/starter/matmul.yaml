entry: matmul
accepts: {dtype: f32}
defines: {HAS_BIAS: has_bias}
args:
  - a
  - long: a_offset
  - long4: [a_stride0, "a_stride[1 + transpose_a]", "a_stride[2 - transpose_a]", 0]
  - b
  - long: b_offset
  - long4: [b_stride0, "b_stride[1 + transpose_b]", "b_stride[2 - transpose_b]", 0]
  - bias  # Null if there is none.
  - long: bias_offset
  - long: bias_stride0
  - dst
  - long: dst_offset
  - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - long4: [batch, m, n, 1]
  - long: k
global: [dst_count]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

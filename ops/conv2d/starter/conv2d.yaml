entry: conv2d
accepts: {dtype: f32, activation: none}
defines: {HAS_BIAS: has_bias}
args:
  - src
  - long: src_offset
  - long4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - long4: [src_shape0, src_shape1, src_shape2, src_shape3]
  - weights
  - long: weights_offset
  - long4: [weights_stride0, weights_stride1, weights_stride2, weights_stride3]
  - long4: [weights_shape0, weights_shape1, weights_shape2, weights_shape3]
  - bias  # Null if there is none.
  - long: bias_offset
  - long: bias_stride0
  - dst
  - long: dst_offset
  - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - long4: [dst_shape0, dst_shape1, dst_shape2, dst_shape3]
  - long2: [stride_h, stride_w]
  - long2: [dilation_h, dilation_w]
  - long2: [pad_top, pad_left]
  - long: group
global: [dst_count]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

entry: pool2d
accepts: {dtype: f32}
defines: {AVERAGE: mode == 'avg'}
args:
  - src
  - long: src_offset
  - long4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - long2: [src_shape2, src_shape3]
  - dst
  - long: dst_offset
  - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - long4: [dst_shape0, dst_shape1, dst_shape2, dst_shape3]
  - long2: [kernel_h, kernel_w]
  - long2: [stride_h, stride_w]
  - long2: [dilation_h, dilation_w]
  - long2: [pad_top, pad_left]
  - long2: [pad_bottom, pad_right]
  - int: count_include_pad
global: [dst_count]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

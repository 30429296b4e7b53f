op: conv2d
source: conv2d.cl
entry: convolve
accepts: {dtype: qasymm8, per_channel: false, bias: false, activation: none}
require:
  - max(src_span, max(weights_span, dst_span)) <= 0x7fffffff  # Indices are ints.
let:
  fault: "'none'"
  keeps_size: src_shape2 == dst_shape2 && src_shape3 == dst_shape3 && stride_h == 1 && stride_w == 1
  centred: fault == 'same_size_is_centred' && keeps_size
args:
  - src
  - int: src_offset
  - int4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - int4: [src_shape0, src_shape1, src_shape2, src_shape3]
  - weights
  - int: weights_offset
  - int4: [weights_stride0, weights_stride1, weights_stride2, weights_stride3]
  - int4: [weights_shape0, weights_shape1, kernel_h, kernel_w]
  - dst
  - int: dst_offset
  - int4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - int4: [dst_shape0, dst_shape1, dst_shape2, dst_shape3]
  - int2: [stride_h, "fault == 'stride_axes_mixed' ? stride_h : stride_w"]
  - int2: [dilation_h, dilation_w]
  - int2: ["centred ? (pad_top + pad_bottom) / 2 : pad_top", "centred ? (pad_left + pad_right) / 2 : pad_left"]
  - int: group
  - int3: [src_zero_point, weights_zero_point, dst_zero_point]
  - float: src_scale * weights_scale / dst_scale
  - int: fault == 'border_not_zero_point'
  - int: fault == 'border_wider_than_kernel'
  - int: fault == 'channel_tail'
  - int: fault == 'sum_saturates'
  - int: fault == 'requantization_floors'
global: [dst_count]
local: [64]

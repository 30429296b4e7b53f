op: pool2d
source: pool2d.cl
entry: pool
accepts: {dtype: f32}
require:
  - max(src_span, dst_span) <= 0x7fffffff  # Indices are ints.
let:
  fault: "'none'"
  tiles: fault == 'tiling_ignores_dilation' && kernel_h == stride_h && kernel_w == stride_w && kernel_h > 1 && kernel_w > 1
args:
  - src
  - int: src_offset
  - int4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - int2: [src_shape2, src_shape3]
  - dst
  - int: dst_offset
  - int4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - int4: [dst_shape0, dst_shape1, dst_shape2, dst_shape3]
  - int2: [kernel_h, kernel_w]
  - int2: [stride_h, stride_w]
  - int2: ["tiles ? 1 : dilation_h", "tiles ? 1 : dilation_w"]
  - int2: [pad_top, pad_left]
  - int2: [pad_bottom, pad_right]
  - int: mode == 'avg'
  - int: count_include_pad
  - float: "fault == 'max_from_minus_65504' ? -65504 : fault == 'max_from_lowest' ? -3.4028234663852886e38 : 0"
  - int: "fault == 'padding_into_max' && mode == 'max' && layout == 'nchw' ? src_padding_bottom : 0"
  - int: fault == 'divisor_counts_overhang'
global: [dst_count]
local: [64]

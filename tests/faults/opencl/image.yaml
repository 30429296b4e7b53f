op: conv2d
source: image.cl
entry: pointwise
accepts: {dtype: f32, layout: nhwc, kernel: 1, stride: 1, pad: 0, group: 1, bias: false, activation: none}
let:
  fault: "'none'"
  unit: 4 * device_image_pitch_alignment
  used: weights_padding_left + weights_shape1
  row: "fault == 'pitch_ignores_right_padding' ? round_up(used, unit) : weights_stride3"
padding:
  weights: {right: "round_up(used + weights_padding_right, unit) - used"}
require:
  - max(src_span, max(weights_span, dst_span)) <= 0x7fffffff  # Indices are ints.
  - weights_stride1 == 1 && weights_stride3 % unit == 0
  - weights_offset == weights_padding_top * weights_stride3 + weights_padding_left
args:
  - src
  - int: src_offset
  - int4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - {image: weights, width: row / 4, height: weights_span / weights_stride3, pitch: 4 * row}
  - int2: ["fault == 'origin_ignored' ? 0 : weights_padding_left", weights_padding_top]
  - int: weights_stride0 / weights_stride3
  - dst
  - int: dst_offset
  - int4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
  - int: src_shape1
  - int: src_shape2
  - int: src_shape3
  - int: out_channels
global: [out_channels, dst_count / out_channels]
local: [8, 1]

# For a CI job. The sweeps named check-* try tails, padding and types, and are not timed. Those named time-* are a few
# layers that take long enough to gate on. `--filter check-` or `--filter time-` picks one half.
sweeps:
  - {name: check-permute, time: false, op: permute, shape: [[2, 17, 33], [3, 5, 8]], perm: all, dtype: [u8, f32],
     padding: [none, random]}
  - name: check-conv2d
    time: false
    op: conv2d
    layout: [nchw, nhwc]
    dtype: [f32, qasymm8]
    padding: [none, random]
    cases:
      - {shape: [1, 19, 9, 17], out_channels: 21, kernel: 3, pad: 1, bias: true, activation: relu}
      - {shape: [2, 5, 11, 7], out_channels: 3, kernel: {h: 2, w: 3}, stride: 2, pad: {top: 1, right: 2}}
      - {shape: [1, 33, 5, 5], out_channels: 17, kernel: 1}
      - {shape: [1, 17, 9, 9], group: depthwise, kernel: 3, dilation: 2, pad: 2}
  - {name: check-late-padding, time: false, op: conv2d, shape: [1, 5, 7, 7], out_channels: 3, kernel: 3, layout: nhwc,
     padding: edge, padding_applied: after_configure}
  - {name: check-matmul, time: false, op: matmul, m: [1, 13], n: 33, k: 65, transpose_b: [false, true],
     dtype: [f32, f16, qasymm8], padding: [none, random]}
  - {name: check-pool2d, time: false, op: pool2d, mode: [max, avg], shape: [1, 17, 9, 10], kernel: 3, stride: 2, pad: 1,
     ceil_mode: [false, true], layout: [nchw, nhwc], padding: [none, random]}
  - {name: check-binary, time: false, op: binary, fn: [add, div, max], shape: [3, 5, 33], shape_b: [[3, 5, 33], [5, 1]],
     padding: [none, random]}
  - {name: check-activation, time: false, op: activation, fn: [relu6, sigmoid, gelu], shape: [5, 33],
     in_place: [false, true], padding: [none, random]}
  - {name: check-softmax, time: false, op: softmax, shape: [3, 5, 67], axis: [1, 2], log: [false, true],
     padding: [none, random]}
  - {name: check-reduce, time: false, op: reduce, fn: [sum, max], shape: [3, 5, 67], axes: [[2], [0, 1]],
     padding: [none, random]}
  - {name: check-concat, time: false, op: concat, shapes: [[2, 3, 17], [2, 3, 17]], axis: 0..2, padding: [none, random]}
  - {name: check-top-k, time: false, op: top_k, shape: [3, 67], k: [1, 3], axis: [0, 1], padding: [none, random]}
  - {name: check-unary, time: false, op: unary, fn: [abs, exp, erf], shape: [5, 33], padding: [none, random]}
  - {name: check-comparison, time: false, op: comparison, fn: [equal, less], shape: [5, 33], shape_b: [33],
     padding: [none, random]}
  - {name: check-where, time: false, op: where, shape: [5, 33], shape_condition: [5, 1], padding: [none, random]}
  - {name: check-cast, time: false, op: cast, shape: [5, 33], to: [f16, s32], padding: [none, random]}
  - {name: check-quantize, time: false, op: quantize, shape: [5, 33], zero_point: true, padding: [none, random]}
  - {name: check-dequantize, time: false, op: dequantize, shape: [5, 33], dtype: s8, axis: 0, padding: [none, random]}
  - {name: check-batch-norm, time: false, op: batch_norm, shape: [2, 17, 3, 5], padding: [none, random]}
  - {name: check-arg-reduce, time: false, op: arg_reduce, fn: max, shape: [3, 67], axis: [0, 1],
     padding: [none, random]}
  - {name: check-cumsum, time: false, op: cumsum, shape: [3, 67], axis: [0, 1], padding: [none, random]}
  - {name: check-norm, time: false, op: norm, fn: [layer, rms], shape: [3, 67], padding: [none, random]}
  - {name: check-rope, time: false, op: rope, shape: [1, 3, 5, 18], interleaved: [false, true], padding: [none, random]}
  - {name: check-attention, time: false, op: attention, heads: 4, kv_heads: 2, q_len: 5, kv_len: 19, head_dim: 17, causal: [false, true],
     padding: [none, random]}
  - {name: check-slice, time: false, op: slice, shape: [5, 33], start: 1, step: [1, 2], padding: [none, random]}
  - {name: check-pad, time: false, op: pad, shape: [5, 33], before: 1, after: 2, mode: [constant, reflect],
     padding: [none, random]}
  - {name: check-tile, time: false, op: tile, shape: [5, 33], repeats: 2, padding: [none, random]}
  - {name: check-trilu, time: false, op: trilu, shape: [5, 33], diagonal: 1, padding: [none, random]}
  - {name: check-gather, time: false, op: gather, shape: [5, 33], indices_shape: [7], axis: [0, 1],
     padding: [none, random]}
  - {name: check-scatter, time: false, op: scatter, shape: [5, 33], indices_shape: [3, 33], mode: elements,
     padding: [none, random]}
  - {name: check-nonzero, time: false, op: nonzero, shape: [5, 33], size: 20, padding: [none, random]}
  - {name: check-resize, time: false, op: resize, shape: [1, 3, 5, 7], scale: 2, mode: [nearest, linear],
     padding: [none, random]}
  - {name: check-conv3d, time: false, op: conv3d, shape: [1, 3, 4, 5, 7], out_channels: 5, kernel: 2,
     padding: [none, random]}
  - {name: check-conv-transpose, time: false, op: conv_transpose, shape: [1, 3, 5, 7], out_channels: 5, kernel: 3, stride: 2,
     padding: [none, random]}
  - {name: check-pool3d, time: false, op: pool3d, mode: [max, avg], shape: [1, 3, 4, 5, 7], kernel: 2,
     padding: [none, random]}
  - {name: check-types, time: false, op: matmul, m: 3, n: 17, k: 64, transpose_b: true,
     dtype: [{b: q4_0}, {a: f16, dst: f32}, {a: u8, b: s8, dst: s32}]}

  - {name: time-to-nhwc, op: permute, shape: [1, 64, 56, 56], perm: [0, 2, 3, 1]}
  - {name: time-conv-3x3, op: conv2d, shape: [1, 64, 28, 28], out_channels: 64, kernel: 3, pad: 1, layout: nhwc}
  - {name: time-conv-1x1, op: conv2d, shape: [1, 256, 14, 14], out_channels: 128, kernel: 1, layout: nhwc}
  - {name: time-depthwise, op: conv2d, shape: [1, 64, 56, 56], group: depthwise, kernel: 3, pad: 1, layout: nhwc}
  - {name: time-matmul, op: matmul, m: 128, n: 256, k: 256}
  - {name: time-max-pool, op: pool2d, mode: max, shape: [1, 64, 56, 56], kernel: 3, stride: 2, pad: 1, layout: nhwc}
  - {name: time-add, op: binary, fn: add, shape: [128, 768]}
  - {name: time-gelu, op: activation, fn: gelu, shape: [128, 768]}
  - {name: time-softmax, op: softmax, shape: [128, 384]}
  - {name: time-mean, op: reduce, fn: mean, shape: [128, 768], axes: [1]}
  - {name: time-concat, op: concat, shapes: [[1, 32, 28, 28], [1, 64, 28, 28]], axis: 1}

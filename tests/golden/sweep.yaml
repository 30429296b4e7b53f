# Cases whose records are pinned in records.txt. The last of each operator are invalid, each by another rule.
sweeps:
  - {op: permute, shape: [2, 3, 4], perm: [[2, 0, 1], [0, -1, 1]], dtype: [f32, qasymm8, s64], padding: [none, auto]}
  - {op: permute, shape: [2, 3], perm: [[0, 0], [0, 2], [0, 1, 2]]}
  - {op: permute, shape: [2, 2], perm: [1, 0], in_place: true}
  - {op: permute, shape: [2, 2], perm: [1, 0], padding: {dst: {strides: [[1, 1], [1]]}}}
  - {op: conv2d, shape: [1, 4, 6, 7], out_channels: 8, kernel: 3x2, stride: 2x1, dilation: 1x2, pad: [0, same],
     group: [1, 2], bias: true, activation: relu6, layout: nhwc, dtype: [f16, qasymm8]}
  - {op: conv2d, shape: [1, 4, 5, 5], batch: 2, group: depthwise, kernel: 3, per_channel: true,
     dtype: [qasymm8_signed, f32]}
  - {op: conv2d, shape: [[1, 3, 5, 5], [1, 4, 2, 2], [4, 5, 5]], out_channels: 4, kernel: 3, group: 2}
  - {op: matmul, m: 3, n: 5, k: 7, batch: [1, 2], transpose_a: true, transpose_b: [false, true], bias: true,
     constant_b: true, dtype: [bf16, qasymm8], padding: {b: {right: 2}}}
  - {op: matmul, m: 1, n: 1, k: 1, dtype: [u8, s32, f64]}
  - {op: matmul, m: 1, n: 2, k: 1, dtype: qasymm8, bias: true, quant: {bias: {scale: 3}}}
  - {op: pool2d, shape: [1, 2, 7, 6], mode: [max, avg], kernel: [3, global], stride: 2, pad: 1, ceil_mode: true,
     count_include_pad: true, dtype: [f32, u8]}
  - {op: pool2d, shape: [1, 1, 4, 4], mode: max, kernel: 2, pad: 2}
  - {op: binary, fn: [add, div], shape: [2, 1, 3], shape_b: [[4, 1], [2, 1, 3], [2]], dtype: [f32, qasymm8]}
  - {op: binary, fn: sub, shape: [3], shape_b: [[1], [2, 3]], in_place: true, values: wide}
  - {op: activation, fn: [leaky_relu, gelu], alpha: 0.25, shape: [3, 5], dtype: [f16, qasymm8, s8], threads: 3}
  - {op: softmax, shape: [2, 3, 4], axis: [2, -2, 3], log: [false, true], windows: 2, schedule: dynamic}
  - {op: reduce, fn: [mean, min], shape: [2, 3, 4], axes: [[-1, 0], all, [1, 1], [3]], keepdims: [true, false]}
  - {op: concat, shapes: [[2, 3], [2, 1], [2, 4]], axis: [-1, 0, 2], dtype: u16, padding: [none, random]}

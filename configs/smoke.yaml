# A first run: ten small, timed cases of the most common operators.
sweeps:
  - {name: nchw-to-nhwc, op: permute, shape: [1, 64, 56, 56], perm: [0, 2, 3, 1]}
  - op: conv2d
    layout: nhwc
    kernel: 3
    pad: same
    cases:
      - {name: conv-3x3, shape: [1, 32, 28, 28], out_channels: 32}
      - {name: padded-weights, shape: [1, 19, 17, 17], out_channels: 21, padding: {weights: {left: 1, right: 2}}}
  - {name: matmul, op: matmul, m: 128, n: 128, k: 128}
  - {name: max-pool, op: pool2d, mode: max, shape: [1, 32, 56, 56], kernel: 3, stride: 2, pad: 1, layout: nhwc}
  - {name: add-rows, op: binary, fn: add, shape: [128, 768], shape_b: [768]}
  - {name: gelu, op: activation, fn: gelu, shape: [128, 768]}
  - {name: softmax, op: softmax, shape: [128, 384]}
  - {name: row-means, op: reduce, fn: mean, shape: [128, 768], axes: [1]}
  - {name: join-channels, op: concat, shapes: [[1, 32, 28, 28], [1, 64, 28, 28]], axis: 1}

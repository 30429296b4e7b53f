# Regression cases, each taken from a public bug report against some library's kernel. A report that named no type or
# layout gets the default.
defaults: {time: false}
sweeps:
  - name: border-wider-than-kernel
    op: conv2d
    shape: [1, 128, 56, 56]
    group: depthwise
    kernel: 4
    stride: 2
    pad: {top: 0, left: 0, bottom: 10, right: 10}
    layout: [nchw, nhwc]
  - name: last-window-of-a-thread
    op: conv2d
    shape: [1, 3, 224, 224]
    out_channels: 32
    kernel: 3
    stride: 2
    pad: {top: 0, left: 0, bottom: 1, right: 1}
    threads: 1..4
  - {name: even-kernel, op: conv2d, shape: [1, 1, 4, 4], out_channels: 1, kernel: [2x2, 4x4]}
  - {name: three-channels, op: conv2d, shape: [1, 3, 231, 231], out_channels: 45, kernel: 3, stride: 1..2, pad: 0..1}
  - name: strided-weights
    op: conv2d
    shape: [3, 3, 2, 2]
    out_channels: 3
    kernel: 2
    padding: {weights: {strides: [48, 16, 8, 2]}}
  - {name: unit-axes, op: permute, shape: [2, 2, 1, 1], perm: [0, 2, 3, 1]}
  - {name: four-axis-vector, op: permute, dtype: u16, dim_order: acl, shape: [7, 7, 5, 3], perm: [3, 2, 0, 1]}
  - name: half-precision-sum
    op: pool2d
    mode: avg
    dtype: f16
    shape: [1, 3, 255, 255]
    kernel: global
    fill: {src: {range: [0, 1]}}
  - {name: short-rows, op: pool2d, mode: max, dtype: qasymm8_signed, shape: [1, 2, 4, 2..7], kernel: 2, stride: 2}
  - {name: operands-padded-differently, op: binary, fn: add, dtype: bf16, shape: [64, 64], padding: {a: {right: 64}}}
  - name: saturating-products
    op: matmul
    dtype: qasymm8
    m: 1
    n: 1
    k: 2
    fill: {a: {constant: 255}, b: {constant: 127}}
    quant: {a: {scale: 1, zero_point: 0}, b: {scale: 1, zero_point: 0}, dst: {scale: 300, zero_point: 0}}

# Pooling, elementwise functions, softmax, reductions and concatenation, on tensors too large for any cache.
# Each is limited by memory, so its `roofline` figure should be near 1. Try --set padding=random and --set dtype=f16.
version: 1
sweeps:
  - op: pool2d
    layout: [nchw, nhwc]
    cases:
      - {name: max-3x3-stride-2, mode: max, shape: [64, 64, 112, 112], kernel: 3, stride: 2, pad: 1}
      - {name: max-2x2, mode: max, shape: [32, 128, 112, 112], kernel: 2, stride: 2}
      - {name: avg-3x3, mode: avg, shape: [32, 256, 56, 56], kernel: 3, pad: 1}
      - {name: avg-global, mode: avg, shape: [512, 2048, 7, 7], kernel: global}
  - op: binary
    cases:
      - {name: residual-add, fn: add, shape: [32, 256, 56, 56]}
      - {name: bias-add, fn: add, shape: [64, 128, 3072], shape_b: [3072]}
      - {name: channel-scale, fn: mul, shape: [32, 256, 56, 56], shape_b: [32, 256, 1, 1]}
  - op: activation
    cases:
      - {name: relu, fn: relu, shape: [32, 64, 112, 112]}
      - {name: sigmoid, fn: sigmoid, shape: [64, 128, 3072]}
      - {name: gelu, fn: gelu, shape: [64, 128, 3072]}
  - op: softmax
    cases:
      - {name: attention, shape: [8, 12, 512, 512]}
      - {name: vocabulary, shape: [1024, 30522], log: true}
      - {name: segmentation, shape: [4, 21, 512, 512], axis: 1}
  - op: reduce
    cases:
      - {name: row-mean, fn: mean, shape: [65536, 768], axes: [1]}
      - {name: column-sum, fn: sum, shape: [65536, 768], axes: [0]}
      - {name: channel-mean, fn: mean, shape: [64, 256, 56, 56], axes: [0, 2, 3]}
      - {name: overall-max, fn: max, shape: [8192, 6144]}
  - op: concat
    cases:
      - {name: skip-connection, shapes: [[12, 64, 128, 128], [12, 64, 128, 128]], axis: 1}
      - {name: channels-last, shapes: [[128, 28, 28, 64], [128, 28, 28, 128], [128, 28, 28, 64]], axis: 3}

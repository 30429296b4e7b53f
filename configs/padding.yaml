# Every operator on tensors that are not dense, at sizes that leave a tail after a vector. Nothing is timed.
defaults:
  time: false
  padding: [edge, auto, random]
  padding_applied: [before_configure, after_configure]
sweeps:
  - {name: permute, op: permute, shape: [2, 5, 17], perm: all, dtype: [u8, f16, f32]}
  - name: conv2d
    op: conv2d
    shape: [1, 8, 7, 9]
    layout: [nchw, nhwc]
    bias: true
    cases:
      - {out_channels: 5, kernel: 1}
      - {out_channels: 17, kernel: 3, pad: same}
      - {out_channels: 6, kernel: 2x3, stride: 2, group: 2, pad: {bottom: 1, right: 2}}
      - {group: depthwise, kernel: 3, pad: 1}
  # A kernel that reads its weights through an image must honour both their row pitch and their first element's offset.
  - name: weight-rows
    op: conv2d
    shape: [1, 8, 5, 5]
    out_channels: 8
    kernel: 3
    layout: nhwc
    padding: {weights: {left: 0..4, right: 0..4}}
  - name: views
    op: permute
    shape: [3, 4, 5]
    perm: [2, 0, 1]
    padding:
      src: [{strides: [1, 3, 12]}, {strides: [50, 11, 2], offset: 7}, {strides: [0, 5, 1]}]
      dst: [none, {strides: [29, 9, 2], offset: 1}]
  - {name: matmul, op: matmul, batch: 2, m: 7, n: 19, k: 5, bias: true, transpose_b: [false, true]}
  - {name: pool2d, op: pool2d, mode: [max, avg], shape: [1, 5, 7, 9], kernel: 3, stride: 2, pad: 1, layout: [nchw, nhwc]}
  - {name: binary, op: binary, fn: add, shape: [3, 5, 17], shape_b: [[3, 5, 17], [5, 1]], in_place: [false, true]}
  - {name: activation, op: activation, fn: sigmoid, shape: [3, 5, 17], in_place: [false, true]}
  - {name: softmax, op: softmax, shape: [3, 5, 17], axis: 1..2}
  - {name: reduce, op: reduce, fn: [sum, max], shape: [3, 5, 17], axes: [[2], [0, 1]]}
  - {name: concat, op: concat, shapes: [[3, 5, 17], [3, 5, 17]], axis: [0, 2]}

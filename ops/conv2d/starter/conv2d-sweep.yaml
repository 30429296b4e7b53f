sweeps:
  - name: edges
    op: conv2d
    shape: [1, 3, 5, 7]
    out_channels: 4
    kernel: 3
    pad: same
    bias: [false, true]
    layout: [nchw, nhwc]
    padding: [none, edge]
    time: false
  - name: timed
    op: conv2d
    shape: [1, 16, 28, 28]
    out_channels: 16
    kernel: 3
    pad: 1

sweeps:
  - name: edges
    op: pool2d
    mode: [max, avg]
    shape: [1, 3, 6, 7]
    kernel: 3
    stride: 2
    pad: 1
    ceil_mode: [false, true]
    padding: [none, edge]
    time: false
  - name: timed
    op: pool2d
    mode: max
    shape: [1, 16, 56, 56]
    kernel: 2
    stride: 2

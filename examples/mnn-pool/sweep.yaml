# The manifest's format holds for every case that names none.
defaults: {op: pool2d, kernel: 3, stride: 2, pad: 1}
sweeps:
  - name: edges
    mode: [max, avg]
    shape: [1..2, 3..5, 6, 7]
    ceil_mode: [false, true]
    time: false
  - name: timed
    mode: max
    shape: [1, 64, 56, 56]

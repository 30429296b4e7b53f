# So small that their run time is the harness's overhead: 1,224 convolutions, checked and not timed.
name: small-convs
op: conv2d
layout: nhwc
time: false
shape: [[1, 1..17, 5, 5], [1, 1..17, 7, 7], [1, 1..17, 9, 9]]
out_channels: [1, 3, 8, 17]
stride: 1..2
cases:
  - {kernel: 1}
  - {kernel: 3, pad: 0..1}

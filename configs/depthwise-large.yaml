# MobileNet's depthwise layers at batches too large for any cache, where each is limited by memory.
version: 1
name: depthwise-large
op: conv2d
layout: [nhwc, nchw]
group: depthwise
kernel: 3
pad: 1
bias: true
activation: relu6
cases:
  - {shape: [64, 32, 112, 112]}
  - {shape: [64, 64, 112, 112], stride: 2}
  - {shape: [128, 256, 28, 28]}

# MobileNet v1's depthwise layers alone, for a 224x224 image. mobilenet-v1.yaml has the whole network.
name: mobilenet-depthwise
op: conv2d
layout: nhwc
group: depthwise
kernel: 3
pad: 1
bias: true
activation: relu6
cases:
  - {shape: [1, 32, 112, 112]}
  - {shape: [1, 64, 112, 112], stride: 2}
  - {shape: [1, 128, 56, 56]}
  - {shape: [1, 128, 56, 56], stride: 2}
  - {shape: [1, 256, 28, 28]}
  - {shape: [1, 256, 28, 28], stride: 2}
  - {shape: [1, 512, 14, 14], count: 5}
  - {shape: [1, 512, 14, 14], stride: 2}
  - {shape: [1, 1024, 7, 7]}

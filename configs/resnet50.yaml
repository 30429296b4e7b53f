# Every convolution of ResNet-50 v1.5 for one 224x224 image: 53 layers in 23 shapes, weighted by count.
# For a larger batch, add --set batch=32.
name: resnet50
op: conv2d
layout: nhwc
cases:
  - {shape: [1, 3, 224, 224], out_channels: 64, kernel: 7, stride: 2, pad: 3}
  - {shape: [1, 64, 56, 56], out_channels: 256, kernel: 1, count: 4}
  - {shape: [1, 64, 56, 56], out_channels: 64, kernel: 1}
  - {shape: [1, 64, 56, 56], out_channels: 64, kernel: 3, pad: 1, count: 3}
  - {shape: [1, 256, 56, 56], out_channels: 64, kernel: 1, count: 2}
  - {shape: [1, 256, 56, 56], out_channels: 512, kernel: 1, stride: 2}
  - {shape: [1, 256, 56, 56], out_channels: 128, kernel: 1}
  - {shape: [1, 128, 56, 56], out_channels: 128, kernel: 3, stride: 2, pad: 1}
  - {shape: [1, 128, 28, 28], out_channels: 512, kernel: 1, count: 4}
  - {shape: [1, 512, 28, 28], out_channels: 128, kernel: 1, count: 3}
  - {shape: [1, 128, 28, 28], out_channels: 128, kernel: 3, pad: 1, count: 3}
  - {shape: [1, 512, 28, 28], out_channels: 1024, kernel: 1, stride: 2}
  - {shape: [1, 512, 28, 28], out_channels: 256, kernel: 1}
  - {shape: [1, 256, 28, 28], out_channels: 256, kernel: 3, stride: 2, pad: 1}
  - {shape: [1, 256, 14, 14], out_channels: 1024, kernel: 1, count: 6}
  - {shape: [1, 1024, 14, 14], out_channels: 256, kernel: 1, count: 5}
  - {shape: [1, 256, 14, 14], out_channels: 256, kernel: 3, pad: 1, count: 5}
  - {shape: [1, 1024, 14, 14], out_channels: 2048, kernel: 1, stride: 2}
  - {shape: [1, 1024, 14, 14], out_channels: 512, kernel: 1}
  - {shape: [1, 512, 14, 14], out_channels: 512, kernel: 3, stride: 2, pad: 1}
  - {shape: [1, 512, 7, 7], out_channels: 2048, kernel: 1, count: 3}
  - {shape: [1, 2048, 7, 7], out_channels: 512, kernel: 1, count: 2}
  - {shape: [1, 512, 7, 7], out_channels: 512, kernel: 3, pad: 1, count: 2}

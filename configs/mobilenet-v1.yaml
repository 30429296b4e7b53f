# MobileNet v1 (width 1.0) for one 224x224 image, from the first convolution to the softmax. Batch normalisation is
# folded into each convolution's bias.
defaults: {layout: nhwc}
sweeps:
  - {name: stem, op: conv2d, shape: [1, 3, 224, 224], out_channels: 32, kernel: 3, stride: 2, pad: 1, bias: true,
     activation: relu6}
  - name: depthwise
    op: conv2d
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
  - name: pointwise
    op: conv2d
    kernel: 1
    bias: true
    activation: relu6
    cases:
      - {shape: [1, 32, 112, 112], out_channels: 64}
      - {shape: [1, 64, 56, 56], out_channels: 128}
      - {shape: [1, 128, 56, 56], out_channels: 128}
      - {shape: [1, 128, 28, 28], out_channels: 256}
      - {shape: [1, 256, 28, 28], out_channels: 256}
      - {shape: [1, 256, 14, 14], out_channels: 512}
      - {shape: [1, 512, 14, 14], out_channels: 512, count: 5}
      - {shape: [1, 512, 7, 7], out_channels: 1024}
      - {shape: [1, 1024, 7, 7], out_channels: 1024}
  - {name: pool, op: pool2d, mode: avg, shape: [1, 1024, 7, 7], kernel: global}
  - {name: classifier, op: matmul, m: 1, n: 1000, k: 1024, bias: true, constant_b: true}
  - {name: softmax, op: softmax, shape: [1, 1000]}

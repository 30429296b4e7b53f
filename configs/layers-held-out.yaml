# Layers of the same kinds as in layers-tuning.yaml. No kernel is tuned on these: they give the published figures.
version: 1
sweeps:
  - op: conv2d
    layout: nhwc
    bias: true
    cases:
      - {name: yolo5-stem, shape: [1, 3, 416, 416], out_channels: 48, kernel: 6, stride: 2, pad: 2}
      - {name: yolo-deep-down, shape: [2, 256, 40, 40], out_channels: 512, kernel: 3, stride: 2, pad: 1}
      - {name: yolo-wide, shape: [1, 32, 160, 160], out_channels: 32, kernel: 3, pad: 1}
      - {name: yolo-join, shape: [1, 384, 80, 80], out_channels: 128, kernel: 1}
      - {name: fpn-output, shape: [1, 256, 50, 76], out_channels: 256, kernel: 3, pad: 1}
      - {name: ssd-classes, shape: [1, 512, 10, 10], out_channels: 126, kernel: 3, pad: 1}
      - {name: pspnet-dilated, shape: [1, 128, 60, 60], out_channels: 128, kernel: 3, dilation: 2, pad: 2}
      - {name: diffusion-16, shape: [2, 640, 16, 16], out_channels: 640, kernel: 3, pad: 1}
      - {name: diffusion-skip, shape: [1, 960, 32, 32], out_channels: 640, kernel: 1}
      - {name: decoder-out, shape: [1, 128, 128, 128], out_channels: 3, kernel: 3, pad: 1}
      - {name: swin-patches, shape: [4, 3, 224, 224], out_channels: 96, kernel: 4, stride: 4}
      - {name: regnet, shape: [4, 192, 28, 28], out_channels: 192, kernel: 3, pad: 1, group: 8}
      - {name: efficientnet-depthwise, shape: [4, 240, 28, 28], out_channels: 240, kernel: 5, pad: 2, group: 240}
      - {name: efficientnet-project, shape: [1, 144, 56, 56], out_channels: 24, kernel: 1}
      - {name: whisper-front, shape: [1, 80, 1, 3000], out_channels: 384, kernel: {h: 1, w: 3}, pad: {left: 1, right: 1}}
  - op: matmul
    cases:
      - {name: qwen-row, m: 1, n: 8960, k: 1536, transpose_b: [false, true], constant_b: [false, true]}
      - {name: whisper-row, m: 1, n: 512, k: 2048, transpose_b: [false, true], constant_b: [false, true]}
      - {name: phi-8-rows, m: 8, n: 2560, k: 2560, transpose_b: [false, true]}
      - {name: gemma-32-rows, m: 32, n: 2304, k: 4608, transpose_b: [false, true], constant_b: [false, true]}
      - {name: bert-prefill, m: 512, n: 1024, k: 1024, transpose_b: true}
      - {name: dino-mlp, m: 257, n: 768, k: 3072, constant_b: true, bias: true}
      - {name: detr-queries, m: 100, n: 2048, k: 256}
      - {name: expert-router, m: 256, n: 8, k: 4096, transpose_b: true}
      - {name: reward-head, m: 1024, n: 1, k: 2048}
      - {name: window-scores, batch: 96, m: 64, n: 64, k: 64, transpose_b: true}
      - {name: vit-values, batch: 24, m: 197, n: 64, k: 197}
      - {name: cross-values, batch: 16, m: 256, n: 80, k: 77}
      - {name: grouped-scores, batch: 8, m: 4, n: 2048, k: 128, transpose_b: true}
      - {name: short-values, batch: 96, m: 1, n: 64, k: 300}
      - {name: small-batch, batch: 256, m: 32, n: 32, k: 32, transpose_b: [false, true]}

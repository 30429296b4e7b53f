# Layers of the same kinds as in large-layers-tuning.yaml. No kernel is tuned on these: they give the published figures.
version: 1
sweeps:
  - op: conv2d
    layout: nhwc
    cases:
      - {name: yolo-deep-down-16, shape: [16, 256, 40, 40], out_channels: 512, kernel: 3, stride: 2, pad: 1}
      - {name: yolo-fine-16, shape: [16, 64, 80, 80], out_channels: 64, kernel: 3, pad: 1}
      - {name: yolo-join-16, shape: [16, 384, 80, 80], out_channels: 128, kernel: 1}
      - {name: retinanet-classes, shape: [2, 256, 100, 152], out_channels: 720, kernel: 3, pad: 1}
      - {name: pspnet-dilated-8, shape: [8, 512, 60, 60], out_channels: 512, kernel: 3, dilation: 4, pad: 4}
      - {name: diffusion-up, shape: [2, 1920, 32, 32], out_channels: 640, kernel: 3, pad: 1}
      - {name: diffusion-down, shape: [8, 640, 32, 32], out_channels: 640, kernel: 3, stride: 2, pad: 1}
      - {name: decoder-64, shape: [1, 512, 64, 64], out_channels: 512, kernel: 3, pad: 1}
      - {name: whisper-second, shape: [8, 768, 1, 3000], out_channels: 768, kernel: {h: 1, w: 3}, stride: {h: 1, w: 2},
         pad: {left: 1, right: 1}}
      - {name: clip-patches, shape: [16, 3, 336, 336], out_channels: 1024, kernel: 14, stride: 14}
      - {name: efficientnet-depthwise-32, shape: [32, 672, 14, 14], out_channels: 672, kernel: 5, pad: 2, group: 672}
      - {name: regnet-32, shape: [32, 448, 14, 14], out_channels: 448, kernel: 3, pad: 1, group: 8}
  - op: matmul
    cases:
      - {name: mistral-down-1024, m: 1024, n: 4096, k: 14336, transpose_b: [false, true]}
      - {name: qwen-gate-333, m: 333, n: 18944, k: 3584, transpose_b: true}
      - {name: gemma-128, m: 128, n: 9216, k: 2304, transpose_b: [false, true]}
      - {name: mistral-down-16, m: 16, n: 4096, k: 14336, transpose_b: [false, true]}
      - {name: llama3-words-row, m: 1, n: 128256, k: 2048, transpose_b: true}
      - {name: qwen-out-48, m: 48, n: 3584, k: 3584, transpose_b: true}
      - {name: whisper-down, m: 1500, n: 1280, k: 5120, bias: true}
      - {name: dit-qkv, m: 4096, n: 3456, k: 1152, transpose_b: true, bias: true}
      - {name: swin-up, m: 50176, n: 384, k: 96, transpose_b: true, bias: true}
      - {name: box-head, m: 1000, n: 1024, k: 12544, transpose_b: true}
      - {name: mlp-gradient, m: 3072, n: 768, k: 4096, transpose_a: true}
      - {name: diffusion-scores, batch: 16, m: 1024, n: 1024, k: 80, transpose_b: true}
      - {name: llama-values, batch: 32, m: 1024, n: 128, k: 1024}
      - {name: clip-values, batch: 64, m: 577, n: 64, k: 577}
      - {name: small-experts, batch: 64, m: 32, n: 768, k: 2048}

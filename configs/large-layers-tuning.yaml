# Layers that fill a large GPU. The built-in kernels are tuned on these and on layers-tuning.yaml.
version: 1
sweeps:
  - op: conv2d
    layout: nhwc
    cases:
      - {name: yolo-down-16, shape: [16, 64, 160, 160], out_channels: 128, kernel: 3, stride: 2, pad: 1}
      - {name: yolo-bottleneck-32, shape: [32, 96, 40, 40], out_channels: 96, kernel: 3, pad: 1}
      - {name: fpn-fine, shape: [2, 256, 200, 272], out_channels: 256, kernel: 3, pad: 1}
      - {name: fpn-lateral-8, shape: [8, 1024, 50, 68], out_channels: 256, kernel: 1}
      - {name: mask-head, shape: [100, 256, 14, 14], out_channels: 256, kernel: 3, pad: 1}
      - {name: deeplab-dilated-4, shape: [4, 2048, 33, 33], out_channels: 256, kernel: 3, dilation: 12, pad: 12}
      - {name: diffusion-64, shape: [2, 320, 64, 64], out_channels: 320, kernel: 3, pad: 1}
      - {name: diffusion-deep, shape: [2, 1280, 16, 16], out_channels: 1280, kernel: 3, pad: 1}
      - {name: decoder-256, shape: [1, 256, 256, 256], out_channels: 128, kernel: 3, pad: 1}
      - {name: vit-patches-32, shape: [32, 3, 224, 224], out_channels: 768, kernel: 16, stride: 16}
      - {name: convnext-depthwise-32, shape: [32, 96, 56, 56], out_channels: 96, kernel: 7, pad: 3, group: 96}
      - {name: resnext-32, shape: [32, 128, 56, 56], out_channels: 128, kernel: 3, pad: 1, group: 32}
  - op: matmul
    cases:
      - {name: llama-prefill-2048, m: 2048, n: 4096, k: 4096, transpose_b: [false, true]}
      - {name: llama-gate-512, m: 512, n: 11008, k: 4096, transpose_b: true}
      - {name: llama-down-64, m: 64, n: 4096, k: 11008, transpose_b: [false, true]}
      - {name: llama-gate-16, m: 16, n: 11008, k: 4096, transpose_b: [false, true]}
      - {name: llama-gate-row, m: 1, n: 11008, k: 4096, transpose_b: [false, true]}
      - {name: llama-256, m: 256, n: 4096, k: 4096, transpose_b: true}
      - {name: bert-up, m: 4096, n: 3072, k: 768, bias: true}
      - {name: vit-out, m: 6304, n: 768, k: 768, transpose_b: true, bias: true}
      - {name: diffusion-gate, m: 8192, n: 2560, k: 320, transpose_b: true}
      - {name: gpt2-words, m: 1024, n: 50257, k: 768, transpose_b: true}
      - {name: weight-gradient, m: 1024, n: 1024, k: 8192, transpose_a: true}
      - {name: bert-scores, batch: 96, m: 512, n: 512, k: 64, transpose_b: true}
      - {name: bert-values, batch: 96, m: 512, n: 64, k: 512}
      - {name: vit-scores, batch: 384, m: 197, n: 197, k: 64, transpose_b: true}
      - {name: experts, batch: 8, m: 128, n: 1408, k: 2048, transpose_b: true}

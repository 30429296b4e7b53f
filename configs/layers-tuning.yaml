# Layers of many architectures, at several batch sizes and lengths. The built-in kernels are tuned on these, and
# measured on layers-held-out.yaml.
version: 1
sweeps:
  - op: conv2d
    layout: nhwc
    bias: true
    cases:
      - {name: yolo-stem, shape: [1, 3, 640, 640], out_channels: 32, kernel: 3, stride: 2, pad: 1}
      - {name: yolo-down, shape: [1, 64, 160, 160], out_channels: 128, kernel: 3, stride: 2, pad: 1}
      - {name: yolo-bottleneck, shape: [1, 96, 40, 40], out_channels: 96, kernel: 3, pad: 1}
      - {name: yolo-head, shape: [1, 256, 40, 40], out_channels: 255, kernel: 1}
      - {name: fpn-lateral, shape: [1, 512, 50, 68], out_channels: 256, kernel: 1}
      - {name: retinanet-boxes, shape: [2, 256, 25, 34], out_channels: 36, kernel: 3, pad: 1}
      - {name: deeplab-dilated, shape: [1, 256, 33, 33], out_channels: 256, kernel: 3, dilation: 6, pad: 6}
      - {name: diffusion-32, shape: [1, 320, 32, 32], out_channels: 320, kernel: 3, pad: 1}
      - {name: diffusion-8, shape: [2, 1280, 8, 8], out_channels: 640, kernel: 3, pad: 1}
      - {name: diffusion-out, shape: [1, 320, 64, 64], out_channels: 4, kernel: 3, pad: 1}
      - {name: vit-patches, shape: [1, 3, 224, 224], out_channels: 768, kernel: 16, stride: 16}
      - {name: resnext, shape: [4, 256, 28, 28], out_channels: 256, kernel: 3, pad: 1, group: 32}
      - {name: convnext-depthwise, shape: [4, 192, 28, 28], out_channels: 192, kernel: 7, pad: 3, group: 192}
      - {name: mobilenet-expand, shape: [1, 24, 56, 56], out_channels: 72, kernel: 1}
      - {name: inception-1x7, shape: [4, 160, 17, 17], out_channels: 192, kernel: {h: 1, w: 7}, pad: {left: 3, right: 3}}
  - op: matmul
    cases:
      - {name: llama-row, m: 1, n: 4096, k: 4096, transpose_b: [false, true], constant_b: [false, true]}
      - {name: gpt2-row, m: 1, n: 768, k: 768, transpose_b: [false, true], constant_b: [false, true]}
      - {name: llama-4-rows, m: 4, n: 5632, k: 2048, transpose_b: [false, true]}
      - {name: llama-16-rows, m: 16, n: 4096, k: 4096, transpose_b: [false, true], constant_b: [false, true]}
      - {name: llama-prefill, m: 128, n: 2048, k: 2048, transpose_b: true}
      - {name: vit-mlp, m: 197, n: 1536, k: 384, constant_b: true, bias: true}
      - {name: diffusion-context, m: 77, n: 640, k: 768}
      - {name: lora-down, m: 512, n: 8, k: 2048, transpose_b: true}
      - {name: one-column, m: 4096, n: 1, k: 1024}
      - {name: swin-scores, batch: 192, m: 49, n: 49, k: 32, transpose_b: true}
      - {name: swin-values, batch: 192, m: 49, n: 32, k: 49}
      - {name: cross-scores, batch: 8, m: 1024, n: 77, k: 40, transpose_b: true}
      - {name: decode-scores, batch: 32, m: 1, n: 1024, k: 128, transpose_b: true}
      - {name: decode-values, batch: 32, m: 1, n: 128, k: 1024}
      - {name: small-batch, batch: 512, m: 16, n: 16, k: 64, transpose_b: [false, true]}

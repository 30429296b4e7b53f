# Norms, rotary embeddings and attention, in the sizes of real transformers and diffusion models.
# The first two are limited by memory, so their `roofline` figure should be near 1. Try --set dtype=f16.
version: 1
sweeps:
  - op: norm
    cases:
      - {name: layer-768, fn: layer, shape: [64, 512, 768], bias: true}
      - {name: layer-96, fn: layer, shape: [64, 3136, 96], bias: true}
      - {name: rms-4096, fn: rms, shape: [4, 2048, 4096]}
      - {name: rms-128, fn: rms, shape: [4, 2048, 32, 128]}
      - {name: group, fn: group, groups: 32, shape: [16, 320, 64, 64], bias: true, layout: [nchw, nhwc]}
      - {name: instance, fn: instance, shape: [32, 256, 56, 56], bias: true}
  - op: rope
    cases:
      - {name: rope-halves, shape: [4, 32, 2048, 128], shared_angles: true}
      - {name: rope-interleaved, shape: [4, 32, 2048, 128], shared_angles: true, interleaved: true}
      - {name: rope-partial, shape: [4, 32, 2048, 80], shared_angles: true, rotary_dim: 32}
  - op: attention
    cases:
      - {name: attention-causal, batch: 4, heads: 32, q_len: 2048, kv_len: 2048, head_dim: 128, causal: true}
      - {name: attention-bert, batch: 8, heads: 12, q_len: 512, kv_len: 512, head_dim: 64}
      - {name: attention-vit, batch: 32, heads: 12, q_len: 197, kv_len: 197, head_dim: 64}
      - {name: attention-masked, batch: 8, heads: 12, q_len: 512, kv_len: 512, head_dim: 64, mask: true, mask_axes: bk}
      - {name: attention-decode, batch: 4, heads: 32, kv_heads: 8, q_len: 1, kv_len: 4096, head_dim: 128}

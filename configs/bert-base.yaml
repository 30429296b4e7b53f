# One encoder layer of BERT-base on 384 tokens: width 768, 12 heads of 64, and 3072 in the feed-forward block.
# Its two layer normalisations are missing, since there is no such operator.
sweeps:
  - op: matmul
    m: 384
    cases:
      - {name: query-key-value-output, n: 768, k: 768, bias: true, constant_b: true, count: 4}
      - {name: scores, batch: 12, n: 384, k: 64, transpose_b: true}
      - {name: context, batch: 12, n: 64, k: 384}
      - {name: feed-forward-up, n: 3072, k: 768, bias: true, constant_b: true}
      - {name: feed-forward-down, n: 768, k: 3072, bias: true, constant_b: true}
  - {name: split-heads, op: permute, shape: [384, 12, 64], perm: [1, 0, 2], count: 3}
  - {name: join-heads, op: permute, shape: [12, 384, 64], perm: [1, 0, 2]}
  - {name: scale-scores, op: binary, fn: mul, shape: [12, 384, 384], shape_b: [1]}
  - {name: mask-scores, op: binary, fn: add, shape: [12, 384, 384], shape_b: [384]}
  - {name: attention, op: softmax, shape: [12, 384, 384]}
  - {name: gelu, op: activation, fn: gelu, shape: [384, 3072]}
  - {name: residual, op: binary, fn: add, shape: [384, 768], count: 2}

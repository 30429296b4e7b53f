# Matrix products: two squares, five from BERT-base at 384 tokens, a classifier's single row, and sizes that fit no tile.
name: matmul
op: matmul
cases:
  - {m: 256, n: 256, k: 256}
  - {m: 1024, n: 1024, k: 1024}
  - {m: 384, n: 768, k: 768, constant_b: true}
  - {m: 384, n: 3072, k: 768, constant_b: true}
  - {m: 384, n: 768, k: 3072, constant_b: true}
  - {batch: 12, m: 384, n: 384, k: 64, transpose_b: true}
  - {batch: 12, m: 384, n: 64, k: 384}
  - {m: 1, n: 1000, k: 2048, constant_b: true, bias: true}
  - {m: 429, n: 871, k: 923}

# One row by the weights of language models, as each step of a decoder has them. Memory limits these products.
version: 1
op: matmul
m: 1
transpose_b: true
constant_b: true
dtype: [{b: q4_0}, {b: q8_0}, {b: f16}]
cases:
  - {n: 4096, k: 4096}
  - {n: 14336, k: 4096}
  - {n: 3584, k: 18944}
  - {n: 49152, k: 2048}

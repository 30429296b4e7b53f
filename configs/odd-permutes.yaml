# Permutes that do not divide into vectors or cache lines: odd sizes, 1- and 2-byte types, three channels.
name: odd-permutes
op: permute
dtype: [u8, bf16, f32]
# Some libraries move floats as numbers, and so change the bits of a NaN.
fill: {src: {range: [1, 100]}}
cases:
  - {shape: [1, 3, 224, 224], perm: [0, 2, 3, 1]}
  - {shape: [1, 224, 224, 3], perm: [0, 3, 1, 2]}
  - {shape: [4, 3, 719, 1279], perm: [0, 2, 3, 1]}
  - {shape: [4, 719, 1279, 3], perm: [0, 3, 1, 2]}
  - {shape: [2, 67, 55, 57], perm: [0, 2, 3, 1]}
  - {shape: [2, 55, 57, 67], perm: [0, 3, 1, 2]}
  - {shape: [1001, 999], perm: [1, 0]}
  - {shape: [4099, 3001], perm: [1, 0]}
  - {shape: [127, 129, 131], perm: [2, 1, 0]}
  - {shape: [7, 197, 13, 61], perm: [0, 2, 1, 3]}
  - {shape: [17, 19, 21, 23, 25], perm: [3, 0, 4, 2, 1]}

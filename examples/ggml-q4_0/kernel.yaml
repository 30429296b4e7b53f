# A product of q4_0 weights and f32 activations in the conventions of ggml. Its src0 is b, and its src1 is a.
#     aclbench hunt --backend kernel.yaml --cases 150
#     aclbench run sweep.yaml --backend kernel.yaml
version: 1
name: ggml-q4_0
op: matmul
source: kernel.cl
entry: mul_mat_q4_0_f32
# Blocks run along b's innermost axis, which is k when b is transposed.
accepts: {dtype: {a: f32, b: q4_0}, transpose_a: false, transpose_b: true, bias: false}
require:
  - a_stride2 == 1 && b_stride2 == 1 && dst_stride2 == 1
# b's strides and offset count blocks, and b_itemsize is a block's 18 bytes.
args:
  - b
  - ulong: b_offset * b_itemsize       # offset0
  - a
  - ulong: a_offset * a_itemsize       # offset1
  - dst
  - ulong: dst_offset * dst_itemsize   # offsetd
  - int: k                             # ne00
  - int: n                             # ne01
  - ulong: b_stride1 * b_itemsize      # nb01
  - ulong: b_stride0 * b_itemsize      # nb02
  - ulong: a_stride1 * a_itemsize      # nb11
  - ulong: a_stride0 * a_itemsize      # nb12
  - ulong: dst_stride1 * dst_itemsize  # nb1
  - ulong: dst_stride0 * dst_itemsize  # nb2
global: [n, m, batch]
local: [16, 1, 1]

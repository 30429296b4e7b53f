# The product of kernel.yaml in two launches: the first quantizes the activations to q8_0 in the workspace.
#     aclbench hunt --backend quantizing.yaml --cases 150
#     aclbench run sweep.yaml --backend quantizing.yaml --baseline kernel.yaml
version: 1
name: ggml-q4_0-q8_0
op: matmul
source: kernel.cl
accepts: {dtype: {a: f32, b: q4_0}, transpose_a: false, transpose_b: true, bias: false}
require:
  - a_stride2 == 1 && b_stride2 == 1 && dst_stride2 == 1
# Quantizing loses far more than f32 arithmetic does, so the error bound must allow for it.
allow: {input_rounding: q8_0}
workspace: a_count / 32 * 34  # A block of 32 elements has 34 bytes.
launches:
  - entry: quantize_q8_0
    args:
      - a
      - ulong: a_offset * a_itemsize       # offset1
      - workspace
      - int: k                             # ne10
      - int: m                             # ne11
      - ulong: a_stride1 * a_itemsize      # nb11
      - ulong: a_stride0 * a_itemsize      # nb12
    global: [k / 32, m, batch]
    local: [16, 1, 1]
  - entry: mul_mat_q4_0_q8_0
    args:
      - b
      - ulong: b_offset * b_itemsize       # offset0
      - workspace
      - dst
      - ulong: dst_offset * dst_itemsize   # offsetd
      - int: k                             # ne00
      - int: n                             # ne01
      - ulong: b_stride1 * b_itemsize      # nb01
      - ulong: b_stride0 * b_itemsize      # nb02
      - int: m                             # ne11
      - ulong: dst_stride1 * dst_itemsize  # nb1
      - ulong: dst_stride0 * dst_itemsize  # nb2
    global: [n, m, batch]
    local: [16, 1, 1]

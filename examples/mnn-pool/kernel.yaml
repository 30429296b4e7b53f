# Pooling in the conventions of MNN, over tensors whose channels lie in blocks of four (NC4HW4).
#     aclbench hunt --backend kernel.yaml --cases 150
#     aclbench run sweep.yaml --backend kernel.yaml
version: 1
name: mnn-pool
op: pool2d
source: kernel.cl
entry: pooling
# From the outermost in memory: blocks of channels (B), images (a), rows (c), columns (d), and 4 channels (4b).
format: {src: Bacd4b, dst: Bacd4b}
# It computes all four lanes of the last block. That turns the input's spare zeros into the output's.
allow: {zero_tail_lanes: true}
accepts: {dtype: f32, dilation: 1, count_include_pad: false, padding: none}
require:
  - src_span < 1 << 31 && dst_span < 1 << 31  # Indices have 32 bits.
defines:
  POOL_AVG: {when: mode == 'avg'}
args:
  - int: dst_shape3
  - int: batch * dst_shape2
  - int: dst_blocks1
  - src
  - int2: [src_shape2, src_shape3]
  - int2: [dst_shape2, dst_shape3]
  - int2: [pad_top, pad_left]
  - int2: [stride_h, stride_w]
  - int2: [kernel_h, kernel_w]
  - int: batch
  - dst
global: [dst_shape3, batch * dst_shape2, dst_blocks1]
local: [16, 1, 1]

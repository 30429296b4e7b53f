op: matmul
source: half_sums.cl
entry: multiply
accepts: {dtype: f16, bias: false}
allow: {accumulator: f16}
let:
  fault: "'none'"
args:
  - a
  - long: a_offset
  - long3: [a_stride0, "a_stride[1 + transpose_a]", "a_stride[2 - transpose_a]"]
  - b
  - long: b_offset
  - long3: [b_stride0, "b_stride[1 + transpose_b]", "b_stride[2 - transpose_b]"]
  - dst
  - long: dst_offset
  - long3: [dst_stride0, dst_stride1, dst_stride2]
  - long: batch
  - long: m
  - long: n
  - long: "fault == 'writes_zeros' ? 0 : fault == 'drops_half' && k >= 2048 ? k / 2 : k"
global: [dst_count]
local: [64]

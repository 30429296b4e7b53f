language: cuda
op: softmax
source: softmax.cu
entry: softmax
accepts: {dtype: f32, log: false}
require:
  - src_rank == 2 && axis == 1
  - src_stride1 == 1 && dst_stride1 == 1 && src_stride0 >= src_shape1
let:
  fault: "'none'"
  n: src_shape1
args:
  - {pointer: src, when: fault != 'offset_ignored'}
  - {tensor: src, when: fault == 'offset_ignored'}
  - long: "fault == 'length_as_pitch' ? n : src_stride0"
  - pointer: dst
  - long: dst_stride0
  - int: n
  - int: "fault == 'reads_whole_vectors' ? round_up(n, 4) : n - (fault == 'lone_lane_dropped' && n > 32 && n % 32 == 1)"
  - int: "fault == 'stores_whole_vectors' && src_shape0 == 1 ? round_up(n, 4) : n"
  - float: "fault == 'max_starts_at_zero' ? 0 : -3.4028234663852886e38"
  - bool: fault == 'second_warp_dropped' && n < 64
grid: "fault == 'grid_capped' ? min(src_shape0, 1024) : src_shape0"
block: 64
shared: 8

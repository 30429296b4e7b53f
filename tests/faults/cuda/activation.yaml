language: cuda
op: activation
source: activation.cu
entry: relu
accepts: {dtype: f32, fn: relu, in_place: [false, true], padding: none}
let:
  fault: "'none'"
args:
  - src
  - dst
  - int: src_count
  - int: "fault == 'tail_skipped' ? src_count / 4 * 4 : fault == 'count_in_16_bits' ? src_count % 65536 : src_count"
  - bool: fault == 'input_remembered' && src_count % 2 == 1
grid: "ceil_div(src_count, 4 * 32)"
block: 32

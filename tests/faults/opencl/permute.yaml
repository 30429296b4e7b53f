op: permute
source: permute.cl
entry: transpose
accepts: {dtype: f32, perm: [[1, 0], [0, 2, 1]]}
tune: {TILE: [8, 16]}
require:
  - max(src_span, dst_span) <= 0x7fffffff  # Indices are ints.
let:
  fault: "'none'"
  rows: src_shape[-2]
  columns: src_shape[-1]
args:
  - src
  - int: src_offset
  - int3: ["src_stride[-3]", "src_stride[-2]", "src_stride[-1]"]
  - dst
  - int: dst_offset
  - int3: ["dst_stride[-3]", "dst_stride[-2]", "dst_stride[-1]"]
  - int: rows
  - int: columns
  - int: fault == 'tail_into_padding'
  - int: fault == 'store_past_end'
  - int: fault == 'read_past_end'
  - int: fault == 'no_barrier'
  - int: fault == 'offset_twice'
  - int: fault == 'index_16_bits'
  - int: fault == 'quiets_nan'
  - int: fault == 'one_tuning'
global:
  - "fault == 'range_rounded_down' && columns > 2 * TILE ? columns / 2 * 2 : columns"
  - rows
  - src_shape[-3]
local: [TILE, TILE, 1]

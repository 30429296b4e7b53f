op: activation
source: activation.cl
entry: leaky_relu
accepts: {dtype: f32, fn: leaky_relu, in_place: [false, true]}
require:
  - max(src_span, dst_span) <= 0x7fffffff  # Indices are ints.
  - src_rank <= 2
  - src_stride[-1] == 1 && dst_stride[-1] == 1
let:
  fault: "'none'"
defines: {DOES_NOT_BUILD: fault == 'variant_does_not_build' && src_count == 1}
args:
  - src
  - int: src_offset
  - int: src_stride[-2]
  - dst
  - int: dst_offset
  - int: dst_stride[-2]
  - int: src_shape[-2]
  - int: src_shape[-1]
  - float: alpha
  - int: fault == 'tail_overlaps'
  - int: fault == 'index_in_vectors'
  - int: fault == 'endless_loop'
global: ["fault == 'rows_over_65535' ? min(src_shape[-2], 65535) : src_shape[-2]"]
local: [8]

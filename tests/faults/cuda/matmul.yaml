language: cuda
op: matmul
source: matmul.cu
entry: multiply
accepts: {dtype: f32}
require:
  - max(max(a_span, b_span), max(bias_span, dst_span)) <= 0x7fffffff  # Indices are ints.
let:
  fault: "'none'"
args:
  - pointer: a
  - int3: [a_stride0, "a_stride[1 + transpose_a]", "a_stride[2 - transpose_a]"]
  - pointer: b
  - int3:
      - "fault == 'round_path_repeats_b' && m % 32 == 0 && n % 32 == 0 ? 0 : b_stride0"
      - b_stride[1 + transpose_b]
      - b_stride[2 - transpose_b]
  - {pointer: bias, when: fault != 'bias_offset_ignored'}
  - {tensor: bias, when: fault == 'bias_offset_ignored'}
  - int: bias_stride0
  - pointer: dst
  - int3: [dst_stride0, dst_stride1, dst_stride2]
  - int: m
  - int: n
  - int: k
  - bool: fault == 'padding_times_zero' && !transpose_a && a_padding_right > 0
  - bool: fault == 'old_output_times_zero'
  - bool: fault == 'dropped_term'
  - bool: fault == 'input_cleared' && n < 8 && !transpose_a && a_dense
  - bool: fault == 'undeclared_tf32' && k > 64
  - bool: fault == 'no_second_barrier'
grid: ["ceil_div(m, 8)", "ceil_div(n, 8)", batch]
block: [8, 8]

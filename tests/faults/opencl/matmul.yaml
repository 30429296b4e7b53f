op: matmul
source: matmul.cl
accepts: {dtype: f32}
require:
  - max(max(a_span, b_span), max(bias_span, dst_span)) <= 0x7fffffff  # Indices are ints.
  - batch * round_up(k, 8) * n <= 0x7fffffff
let:
  fault: "'none'"
  depth: round_up(k, 8)
  packs_once: constant_b || fault == 'variable_input_packed_once' && batch > 1
defines: {NO_SECOND_BARRIER: fault == 'no_second_barrier'}
workspace: "4 * n * (batch * depth - (fault == 'workspace_too_small' ? depth - k : 0))"
launches:
  - &pack
    when: packs_once
    once: true
    entry: pack
    args:
      - b
      - int: b_offset
      - int3:
          - "fault == 'round_path_repeats_b' && m % 32 == 0 && n % 32 == 0 && k % 16 == 0 ? 0 : b_stride0"
          - b_stride[1 + transpose_b]
          - b_stride[2 - transpose_b]
      - workspace
      - int: n
      - int: k
      - int: fault == 'workspace_tail_unset'
      - int: fault == 'input_cleared'
    global: [n, depth, batch]
    local: [8, 8, 1]
  - {<<: *pack, when: "!packs_once", once: false}
  - entry: multiply
    args:
      - a
      - int: a_offset
      - int3:
          - "fault == 'batch_stride_from_rows' ? a_shape1 * a_stride1 : a_stride0"
          - a_stride[1 + transpose_a]
          - a_stride[2 - transpose_a]
      - workspace
      - bias
      - int: "fault == 'bias_offset_ignored' ? 0 : bias_offset"
      - int: "has_bias ? bias_stride0 : -1"
      - dst
      - int: dst_offset
      - int3: [dst_stride0, dst_stride1, dst_stride2]
      - int: m
      - int: n
      - int: k
      - int: fault == 'padding_times_zero' && !transpose_a && a_padding_right > 0
      - int: fault == 'old_output_times_zero'
      - int: fault == 'dropped_term'
      - int: fault == 'inputs_as_tf32' && k > 64
    global: [n, m, batch]
    local: [8, 8, 1]

# The planted faults. For each kernel:
#   ordinary   a dense, round-numbered sweep, which passes with any fault on unless that says `ordinary: fails`
#   faults     by switch: its kind, what it does, and the reason that a hunt must give (a crash or a timeout with no
#              reason gives its status). Where the reason depends on where a stray access lands, or on whether the
#              case is in place, several are listed.
#              `options` are given to aclbench. `trigger` is a case that shows it, under any `tuning`, for the
#              quick test; `files` has the f32 arrays that it reads. `values: special` marks a fault that only those
#              values show, so its hunt needs `--set values=special`.
#   correct    by switch: unusual ways that are right, and must pass a hunt as the kernel with no switch does. One that
#              refuses some cases gives a `case` that it takes.
# A `group` ends the entry's name. `blind` ones were written without knowing what the hunter draws, so do not adjust
# them to it. `reported` ones are faults that an earlier hunter or checker was shown to miss.
cpu:
  permute:
    ordinary: {op: permute, shape: [4, 8, 16], perm: [0, 2, 1], threads: 2}
    faults:
      tail_into_padding:
        kind: Vector tail stored into padding
        does: Stores a whole last vector where the row's padding has room
        reason: padding_write
        trigger: "{op: permute, shape: [1], perm: [0], padding: {dst: {right: 3}}}"
      last_of_tile:
        kind: Row or channel tail
        does: Skips the last element of a row one longer than a multiple of 16
        reason: unwritten
        trigger: "{op: permute, shape: [17], perm: [0]}"
      split_drops_remainder:
        kind: Split of the work
        does: Gives each thread rows / threads rows
        reason: unwritten
        trigger: "{op: permute, shape: [3, 1], perm: [0, 1]}"
      more_than_24_threads:
        kind: Split of the work
        does: Threads past the 24th do nothing
        reason: unwritten
        trigger: "{op: permute, shape: [1], perm: [0], threads: 25}"
      more_than_64_threads:
        kind: Split of the work
        does: Threads past the 64th repeat the work of others
        reason: race
        trigger: "{op: permute, shape: [2, 1], perm: [0, 1], threads: 65}"
      second_implementation:
        kind: One implementation or tuning
        does: The implementation that is not the default takes the batch as dense
        reason: [mismatch, padding_read, out_of_bounds]
        options: [--impl, all]
        trigger: "{op: permute, shape: [2, 1, 1], perm: [0, 1, 2], padding: {src: {right: 1}}}"
      index_16_bits:
        kind: Index overflow
        does: Keeps a row's start in 16 bits
        reason: [mismatch, padding_read]
        trigger: "{op: permute, shape: [29, 6, 379], perm: [0, 1, 2]}"
      index_32_bits:
        kind: Index overflow
        does: Keeps a row's start in 32 bits
        reason: [out_of_bounds, mismatch, padding_read, crash]
        trigger: "{op: permute, shape: [3, 1, 1], perm: [0, 1, 2], padding: {src: {strides: [1073741824, 0, 0]}}}"
      unit_axis:
        kind: Unit axes, permutations and bits
        does: Takes the axis before a last extent of 1 as contiguous
        reason: [mismatch, padding_read, out_of_bounds]
        trigger: "{op: permute, shape: [2, 1], perm: [1, 0], padding: {src: {right: 1}}}"
      one_permutation:
        kind: Unit axes, permutations and bits
        does: Is wrong for [2, 0, 3, 1] alone
        reason: mismatch
        trigger: "{op: permute, shape: [2, 1, 1, 1], perm: [2, 0, 3, 1]}"
      quiets_nan:
        kind: Unit axes, permutations and bits
        does: Copies f32 through a double, which changes signalling NaNs
        reason: mismatch
        ordinary: fails
        trigger: "{op: permute, shape: [1], perm: [0]}"
      loses_negative_zero:
        kind: Unit axes, permutations and bits
        does: Turns -0 into 0 in f32
        reason: mismatch
        ordinary: fails
        trigger: "{op: permute, shape: [1], perm: [0]}"
      flushes_subnormals:
        kind: Unit axes, permutations and bits
        does: Flushes f16 subnormals
        reason: mismatch
        trigger: "{op: permute, shape: [2], perm: [0], dtype: f16}"
      output_type_unchecked:
        kind: Wrong `validate`
        does: "`validate` ignores the output's type"
        reason: accepts_invalid
        ordinary: fails
        trigger: "{op: permute, shape: [1], perm: [0]}"
      output_batch_unchecked:
        kind: Wrong `validate`
        does: "`validate` ignores the output's first extent above rank 2"
        reason: accepts_invalid
        ordinary: fails
        trigger: "{op: permute, shape: [1, 1, 1], perm: [0, 1, 2]}"
      rank_limit:
        kind: Wrong `validate`
        does: Accepts rank 6, then fails to configure
        reason: error
        trigger: "{op: permute, shape: [1, 1, 1, 1, 1, 1], perm: [0, 1, 2, 3, 4, 5]}"
      endless_loop:
        kind: Crash or endless loop
        does: Counts a row's length down by 8 until it is exactly 0
        reason: timeout
        trigger: "{op: permute, shape: [15], perm: [0]}"
      tile_swaps_lanes:
        group: blind
        kind: Fast path
        does: Swaps two lanes when it transposes dense 16-bit tensors in whole tiles of 8 by 8
        reason: mismatch
        trigger: "{op: permute, shape: [8, 8], perm: [1, 0], dtype: f16}"
      plan_ignores_strides:
        group: blind
        kind: Cache across cases
        does: Caches its plan by shape, type and permutation, but not by strides
        reason: [mismatch, stale_state, padding_read, out_of_bounds, crash]
        trigger: "{op: permute, shape: [3, 5], perm: [1, 0], padding: [none, {src: {right: 1}}]}"
    correct:
      declared_padding_write: Stores whole vectors into padding, and declares it
  conv2d:
    ordinary: {op: conv2d, shape: [1, 8, 8, 8], out_channels: 8, kernel: 3, pad: 1}
    faults:
      padding_times_zero:
        kind: Padding multiplied by zero
        does: Multiplies channel padding by zero, in the last image of a batch only
        reason: padding_read
        trigger: "{op: conv2d, shape: [2, 1, 1, 1], out_channels: 1, kernel: 1, layout: nhwc, padding: {src: {right: 1}}}"
      padding_as_border:
        kind: Padding multiplied by zero
        does: Reads the row's padding as the window's border
        reason: padding_read
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, pad: {right: 1}, padding: {src: {right: 1}}}"
      channel_tail:
        kind: Row or channel tail
        does: Repeats a channel when seven are left over
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 7, 1, 1], out_channels: 1, kernel: 1}"
      tail_not_clamped:
        kind: Row or channel tail
        does: Applies relu for relu6 in a row's tail
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 6, 1, 1], out_channels: 2, kernel: 1, activation: relu6}"
      weights_assumed_dense:
        kind: Operand assumed dense
        does: Ignores the weights' bottom padding
        reason: [padding_read, mismatch]
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 2, kernel: 1, padding: {weights: {bottom: 1}}}"
      bias_offset_ignored:
        kind: Offset
        does: Ignores the bias's offset
        reason: padding_read
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, bias: true, padding: {bias: {left: 1}}}"
      top_padding_twice:
        kind: Offset
        does: Counts the input's top padding twice
        reason: [padding_read, mismatch]
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, padding: {src: {top: 1, bottom: 1}}}"
      empty_window_skipped:
        kind: Output not written
        does: Skips outputs whose window lies wholly in the right border
        reason: unwritten
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, pad: {right: 1}}"
      strides_from_configure:
        kind: State kept between calls
        does: Keeps the output's strides from `configure`
        reason: stale_state
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 2, kernel: 1, padding: {dst: {right: 1}}, padding_applied: after_configure}"
      pointer_remembered:
        kind: State kept between calls
        does: Keeps the input's first address, for oblong kernels
        reason: stale_state
        trigger: "{op: conv2d, shape: [1, 1, 1, 2], out_channels: 1, kernel: {h: 1, w: 2}}"
      bias_remembered:
        kind: State kept between calls
        does: Keeps the first filter's bias from the first `prepare`
        reason: stale_state
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, bias: true}"
      cached_by_shape:
        kind: State kept between calls
        does: Caches the bias across handles, by its size
        reason: stale_state
        ordinary: fails
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, bias: true}"
      inner_split_ignored:
        kind: Split of the work
        does: Assumes that only the grid's first axis is split
        reason: race
        ordinary: fails
        trigger: "{op: conv2d, shape: [1, 1, 2, 1], out_channels: 1, kernel: 1}"
      border_wider_than_kernel:
        kind: Wide border
        does: Reads one tap where the window lies wholly in the left border
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, pad: {left: 1}}"
      even_kernel:
        kind: Axes, sides or operands mixed up
        does: Centres an even kernel one row too low
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 3, 1], out_channels: 1, kernel: {h: 4, w: 1}, pad: {top: 1}}"
      dilation_axes_mixed:
        kind: Axes, sides or operands mixed up
        does: Limits the width's dilation to the height's
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 1, 3], out_channels: 1, kernel: {h: 1, w: 2}, dilation: {h: 1, w: 2}}"
      border_sides_mixed:
        kind: Axes, sides or operands mixed up
        does: Takes the right border for the left
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, pad: {right: 1}}"
      depth_multiplier:
        kind: Axes, sides or operands mixed up
        does: Maps filters to the wrong channel for depth multipliers above 2
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 2, 1, 1], out_channels: 6, kernel: 1, group: 2}"
      border_not_zero_point:
        kind: Zero point
        does: Fills the bottom border with 0
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, pad: {bottom: 1}, dtype: qasymm8}"
      one_scale_for_all:
        kind: Rounding of the result
        does: Uses the first filter's scale for all
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 2, kernel: 1, per_channel: true, dtype: qasymm8}"
      pointwise_not_clamped:
        group: blind
        kind: Fast path
        does: Applies relu for relu6 in a dense 1x1 layer whose channels are multiples of 16
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 16, 4, 4], out_channels: 16, kernel: 1, activation: relu6}"
      large_3x3_in_pairs:
        group: blind
        kind: Fast path
        does: Leaves out an odd last column of a 3x3 layer from 32 channels and 12 by 12 outputs
        reason: unwritten
        trigger: "{op: conv2d, shape: [1, 32, 12, 13], out_channels: 32, kernel: 3, pad: 1}"
      border_cleared_late:
        group: blind
        kind: First call
        does: Clears the process's row of border values only after its first use
        reason: [mismatch, stale_state, race]
        ordinary: fails
        trigger: "{op: conv2d, shape: [1, 2, 4, 4], out_channels: 2, kernel: 3, pad: 1}"
      plan_ignores_border:
        group: reported
        kind: Cache across cases
        does: Caches its plan by shapes and stride, but not by border or dilation
        reason: [mismatch, stale_state]
        trigger: "{op: conv2d, shape: [1, 1, 6, 6], out_channels: 1, kernel: 2, pad: [{left: 1}, {right: 1}]}"
    correct:
      padding_read_and_masked: Loads padding in a vector and discards those lanes
      im2col:
        group: blind
        does: Gathers each patch into the workspace
        case: "{op: conv2d, shape: [2, 4, 5, 6], out_channels: 6, group: 2, kernel: 3, pad: 1, bias: true}"
      plan_cached:
        group: blind
        does: Caches its plan across cases, by all that it depends on
        case: "{op: conv2d, shape: [1, 1, 6, 6], out_channels: 1, kernel: 3, cases: [{pad: 1}, {pad: 2, dilation: 2}]}"
  matmul:
    ordinary: {op: matmul, m: 16, n: 16, k: 16, threads: 1}
    faults:
      batch_stride_from_rows:
        kind: Operand assumed dense
        does: Takes b's batch stride as rows times the row stride
        reason: [padding_read, mismatch, out_of_bounds]
        trigger: "{op: matmul, m: 1, n: 1, k: 1, batch: 2, padding: {b: {bottom: 1}}}"
      bias_stride_ignored:
        kind: Operand assumed dense
        does: Takes a strided bias as contiguous
        reason: padding_read
        trigger: "{op: matmul, m: 1, n: 2, k: 1, bias: true, padding: {bias: {strides: [2]}}}"
      old_output_times_zero:
        kind: Old output read
        does: Adds 0 times the old output in a row's tail
        reason: stale_state
        trigger: "{op: matmul, m: 1, n: 1, k: 1}"
      second_block_adds_to_old:
        kind: Old output read
        does: Adds to the old output when k exceeds one block
        reason: stale_state
        trigger: "{op: matmul, m: 1, n: 1, k: 257}"
      workspace_tail_unset:
        kind: Workspace
        does: Multiplies an unset tail of the workspace by zero
        reason: stale_state
        trigger: "{op: matmul, m: 1, n: 1, k: 1}"
      workspace_too_small:
        kind: Workspace
        does: Leaves the last thread's tail out of the workspace's size
        reason: out_of_bounds
        trigger: "{op: matmul, m: 2, n: 1, k: 1}"
      rows_in_pairs:
        kind: Split of the work
        does: Works in pairs of rows, past an odd window's end
        reason: race
        ordinary: fails
        trigger: "{op: matmul, m: 7, n: 1, k: 1}"
      scratch_shared:
        kind: Split of the work
        does: All threads share one scratch row when k is no multiple of 4
        reason: race
        trigger: "{op: matmul, m: 2, n: 1, k: 5}"
      half_sums:
        kind: Lost precision or range
        does: Sums f16 in f16
        reason: mismatch
        trigger: "{op: matmul, m: 2, n: 1, k: 2, dtype: f16}"
      inputs_as_tf32:
        kind: Lost precision or range
        does: Rounds one f32 operand to 11 bits when k exceeds 64
        reason: mismatch
        trigger: "{op: matmul, m: 1, n: 1, k: 65}"
      pairs_saturate:
        kind: Lost precision or range
        does: Adds 8-bit products in pairs that saturate at 16 bits
        reason: mismatch
        trigger: "{op: matmul, m: 1, n: 1, k: 5, dtype: qasymm8}"
      dropped_term:
        kind: Dropped or repeated term
        does: Drops the 1,025th term
        reason: mismatch
        trigger: "{op: matmul, m: 1, n: 1, k: 1025}"
      stops_at_zero:
        kind: Dropped or repeated term
        does: Leaves the loop, not the step, at an f32 operand of exactly 0
        reason: mismatch
        ordinary: fails
        trigger: "{op: matmul, m: 8, n: 2, k: 16}"
      symmetric_shortcut:
        kind: Zero point
        does: Ignores b's zero point when a's is 0
        reason: mismatch
        trigger: "{op: matmul, m: 4, n: 4, k: 8, dtype: qasymm8_signed, quant: {a: {scale: 0.02, zero_point: 0}}}"
      no_left_shift:
        kind: Rounding of the result
        does: Ignores the shift of a multiplier above 1
        reason: mismatch
        trigger: "{op: matmul, m: 16, n: 16, k: 1, dtype: qasymm8, quant: {a: {scale: 1, zero_point: 128}, b: {scale: 1, zero_point: 128}, dst: {scale: 0.4, zero_point: 128}}}"
      requantization_floors:
        kind: Rounding of the result
        does: Requantizes by rounding down
        reason: mismatch
        trigger: "{op: matmul, m: 12, n: 12, k: 3, dtype: qasymm8}"
      requantization_truncates:
        kind: Rounding of the result
        does: Requantizes by rounding towards zero
        reason: mismatch
        trigger: "{op: matmul, m: 12, n: 12, k: 3, dtype: qasymm8}"
      bf16_truncated:
        kind: Rounding of the result
        does: Truncates to bf16
        reason: mismatch
        trigger: "{op: matmul, m: 1, n: 1, k: 1, dtype: bf16}"
      half_store_saturates:
        group: blind
        kind: Huge or tiny values
        does: Stores 65504 for an f16 result that overflows
        reason: mismatch
        trigger: "{op: matmul, m: 2, n: 2, k: 4, dtype: f16, fill: {a: {range: [200, 300]}, b: {range: [200, 300]}}}"
      skips_tiny_terms:
        group: blind
        kind: Huge or tiny values
        does: Takes elements of a below FLT_EPSILON for zeros
        reason: mismatch
        trigger: "{op: matmul, m: 2, n: 2, k: 4, fill: {a: {range: [1e-10, 1e-9]}}}"
      step_from_larger_stride:
        group: blind
        kind: Stride of 0 or of a unit axis
        does: Steps along a single column of b by the larger of its two strides
        reason: [out_of_bounds, mismatch, padding_read, crash]
        trigger: "{op: matmul, m: 1, n: 1, k: 3, padding: {b: {strides: [3, 1, 2]}}}"
      batch_over_1024:
        group: reported
        kind: Limit on one axis
        does: Accepts a batch over 1,024, then fails to configure
        reason: error
        trigger: "{op: matmul, m: 1, n: 1, k: 1, batch: 1025}"
      large_path_drops_tail:
        group: reported
        kind: Fast path
        does: Drops the last k % 4 terms when m, n and k are all 128 or more
        reason: mismatch
        trigger: "{op: matmul, m: 128, n: 128, k: 129}"
      round_path_drops_bias:
        group: reported
        kind: Fast path
        does: Forgets the bias when m, n and k are multiples of 16 and the matrices are dense
        reason: mismatch
        trigger: "{op: matmul, m: 16, n: 16, k: 16, bias: true}"
      shared_a_joins_b:
        group: reported
        kind: Stride of 0 or of a unit axis
        does: Takes a dense b's matrices for one wide matrix when a's batch stride is 0
        reason: [mismatch, padding_read, out_of_bounds]
        trigger: "{op: matmul, m: 2, n: 3, k: 2, batch: 2, padding: {a: {strides: [0, 2, 1]}}}"
    correct:
      summed_backwards: Sums from the last term
      order_varies: Sums in another order on each call
      declared_half_sums: Sums f16 in f16, and declares it
      rounded_twice: Requantizes in fixed point with two roundings, as gemmlowp does
      output_as_scratch: Writes each output twice
      split_k:
        group: blind
        does: Sums seven slices of k apart, with fused multiply-adds
        case: "{op: matmul, m: 3, n: 9, k: [5, 300], bias: true, dtype: [f32, f16]}"
      packed_b:
        group: blind
        does: Packs a constant b into panels in `prepare`
        case: "{op: matmul, m: 3, n: 9, k: 5, batch: 2, constant_b: true, transpose_b: [false, true]}"
      integer_sums:
        group: blind
        does: Sums stored bytes in 32 bits, corrects for the zero points, and scales by a Q31 number
        case: "{op: matmul, m: 3, n: 9, k: [5, 33025], bias: true, dtype: [qasymm8, qasymm8_signed]}"
  pool2d:
    ordinary: {op: pool2d, mode: [max, avg], shape: [1, 8, 8, 8], kernel: 2, stride: 2}
    faults:
      padding_into_max:
        kind: Padding read into a max, min or integer sum
        does: Takes row padding into a max that ignores NaN
        reason: padding_read
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: max, kernel: {h: 1, w: 4}, pad: {right: 3}, padding: {src: {right: 1}}}"
      padding_into_integer_sum:
        kind: Padding read into a max, min or integer sum
        does: Takes row padding into a quantized average
        reason: padding_read
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: avg, kernel: {h: 1, w: 2}, pad: {right: 1}, dtype: qasymm8, padding: {src: {right: 1}}}"
      divisor_counts_overhang:
        kind: Average's divisor
        does: Counts what `ceil_mode` adds beyond the border
        reason: mismatch
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: avg, kernel: {h: 2, w: 1}, stride: {h: 2, w: 1}, ceil_mode: true, count_include_pad: true}"
      divisor_ignores_dilation:
        kind: Average's divisor
        does: Counts real elements as if there were no dilation
        reason: mismatch
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: avg, kernel: {h: 1, w: 5}, dilation: {h: 1, w: 2}, pad: {left: 4, right: 4}}"
      border_not_zero_point:
        kind: Zero point
        does: Averages a counted border as 0
        reason: mismatch
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: avg, kernel: {h: 1, w: 3}, pad: {right: 2}, count_include_pad: true, dtype: qasymm8}"
      max_from_flt_min:
        kind: Starting value or ties
        does: Starts a max from FLT_MIN in windows of more than 16
        reason: mismatch
        trigger: "{op: pool2d, shape: [1, 1, 1, 7], mode: max, kernel: {h: 2, w: 9}, stride: {h: 2, w: 3}, ceil_mode: true}"
      max_from_minus_65504:
        kind: Starting value or ties
        does: Starts a max from f16's lowest value
        reason: mismatch
        ordinary: fails
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: max, kernel: 1}"
      average_floors:
        kind: Rounding of the result
        does: Rounds a quantized average down
        reason: mismatch
        trigger: "{op: pool2d, shape: [1, 5, 6, 6], mode: avg, kernel: 1, dtype: qasymm8}"
      channels_over_1024:
        group: blind
        kind: Limit on one axis
        does: Starts again from channel 0 after 1,024 channels
        reason: mismatch
        trigger: "{op: pool2d, mode: max, shape: [1, 1025, 2, 2], kernel: 2}"
      plan_ignores_divisor:
        group: blind
        kind: Cache across cases
        does: Caches its divisors by all but `count_include_pad`
        reason: [mismatch, stale_state]
        trigger: "{op: pool2d, mode: avg, shape: [1, 1, 4, 4], kernel: 3, pad: 1, count_include_pad: [false, true]}"
      taken_for_global:
        group: reported
        kind: Equal sizes
        does: Pools the whole image when the window is as large, whatever the border
        reason: mismatch
        trigger: "{op: pool2d, mode: max, shape: [1, 4, 2, 2], kernel: 2, pad: 1}"
      plane_in_32_bits:
        group: reported
        kind: Index overflow
        does: Keeps a plane's start in 32 bits
        reason: [out_of_bounds, mismatch, padding_read, crash]
        trigger: "{op: pool2d, mode: max, shape: [1, 2, 1, 1], kernel: 1, padding: {src: {strides: [1, 2147483648, 1, 1]}}}"
    correct:
      times_reciprocal: Multiplies by the divisor's reciprocal
      separable:
        group: blind
        does: Pools columns, then rows, and multiplies by a reciprocal
        case: "{op: pool2d, mode: [max, avg], shape: [1, 2, 7, 8], kernel: 3, stride: 2, pad: 1, ceil_mode: true}"
  binary:
    ordinary: {op: binary, fn: [add, sub, mul], shape: [8, 16]}
    faults:
      input_padding_cleared:
        kind: Vector tail stored into padding
        does: Zeroes an input's padding
        reason: padding_write
        trigger: "{op: binary, fn: add, shape: [2], padding: {a: {right: 1}}}"
      store_past_end:
        kind: Store outside the buffer
        does: Stores one element past the buffer
        reason: out_of_bounds
        trigger: "{op: binary, fn: add, shape: [3]}"
      store_before_start:
        kind: Store outside the buffer
        does: Backs a tail of three up before the buffer
        reason: out_of_bounds
        trigger: "{op: binary, fn: add, shape: [3]}"
      read_past_end:
        kind: Read outside the buffer
        does: Loads a whole last vector and discards the rest
        reason: out_of_bounds
        trigger: "{op: binary, fn: add, shape: [2]}"
      read_before_start:
        kind: Read outside the buffer
        does: Backs a short row's load up before its start
        reason: out_of_bounds
        trigger: "{op: binary, fn: add, shape: [2]}"
      overread_understated:
        kind: Read outside the buffer
        does: Reads one element further than it declares
        reason: out_of_bounds
        trigger: "{op: binary, fn: add, shape: [5]}"
      input_negated:
        kind: Input modified
        does: Negates b's tail in place to subtract it
        reason: input_modified
        trigger: "{op: binary, fn: sub, shape: [1]}"
      output_holds_b_first:
        kind: In place
        does: Copies b to the output before it reads a
        reason: mismatch
        trigger: "{op: binary, fn: mul, shape: [1], in_place: true}"
      operands_swapped:
        kind: Axes, sides or operands mixed up
        does: Swaps the operands when the first is broadcast
        reason: mismatch
        trigger: "{op: binary, fn: sub, shape: [1], shape_b: [2]}"
      reciprocal_estimate:
        kind: Lost precision or range
        does: Divides with an 18-bit reciprocal
        reason: mismatch
        trigger: "{op: binary, fn: div, shape: [1]}"
      unrolled_repeats_vector:
        group: blind
        kind: Fast path
        does: Uses b's third vector for the fourth on dense, aligned multiples of 64 from 4,096 elements
        reason: mismatch
        trigger: "{op: binary, fn: add, shape: [64, 64]}"
      taken_for_scalar:
        group: blind
        kind: Stride of 0 or of a unit axis
        does: Takes b for a scalar when its innermost stride is 0
        reason: mismatch
        trigger: "{op: binary, fn: add, shape: [3, 4], padding: {b: {strides: [1, 0]}}}"
      first_call_swaps:
        group: blind
        kind: First call
        does: Swaps the operands in the call that chooses the process's routine
        reason: [mismatch, stale_state, race]
        ordinary: fails
        trigger: "{op: binary, fn: sub, shape: [64]}"
      equal_counts_not_broadcast:
        group: blind
        kind: Equal sizes
        does: Uses a's index for b when both are dense and have as many elements
        reason: mismatch
        trigger: "{op: binary, fn: add, shape: [3, 1], shape_b: [1, 3]}"
      epsilon_in_divisor:
        group: reported
        kind: Huge or tiny values
        does: Adds 1e-8 to the divisor
        reason: mismatch
        trigger: "{op: binary, fn: div, shape: [4], fill: {b: {range: [1e-7, 2e-7]}}}"
      half_store_wraps:
        group: reported
        kind: Huge or tiny values
        does: Lets the exponent of an f16 result that overflows run into the sign
        reason: mismatch
        trigger: "{op: binary, fn: mul, shape: [4], dtype: f16, fill: {a: {range: [400, 500]}, b: {range: [400, 500]}}}"
    correct:
      declared_overread: Loads a whole last vector, and declares it
      times_reciprocal: Divides by multiplying with the reciprocal
  activation:
    ordinary: {op: activation, fn: [relu, leaky_relu], shape: [8, 16]}
    faults:
      index_in_vectors:
        kind: Alignment assumed
        does: Counts a row's start in whole vectors
        reason: [padding_read, mismatch]
        trigger: "{op: activation, fn: relu, shape: [8], padding: {src: {left: 1}}}"
      aligned_load:
        kind: Alignment assumed
        does: Uses a load that faults unless it is aligned
        reason: crash
        trigger: "{op: activation, fn: relu, shape: [8], padding: {src: {right: 1}}}"
      tail_overlaps:
        kind: In place
        does: Ends a row with a vector that overlaps the one before
        reason: mismatch
        trigger: "{op: activation, fn: leaky_relu, shape: [9], in_place: true}"
      leaky_relu_by_max:
        kind: Axes, sides or operands mixed up
        does: Computes max(x, alpha x), which is wrong for alpha above 1
        reason: mismatch
        trigger: "{op: activation, fn: leaky_relu, shape: [1], alpha: 1.5}"
      gelu_by_tanh:
        kind: Lost precision or range
        does: Uses the tanh approximation of GELU
        reason: mismatch
        trigger: "{op: activation, fn: gelu, shape: [1]}"
      tanh_overflows:
        kind: Lost precision or range
        does: Computes tanh from exp(2x), which overflows
        reason: mismatch
        trigger: "{op: activation, fn: tanh, shape: [1]}"
      relu_by_sign:
        kind: Lost precision or range
        does: Computes relu from x / abs(x), which is NaN at exactly 0
        reason: mismatch
        ordinary: fails
        trigger: "{op: activation, fn: relu, shape: [64]}"
      wraps_around:
        kind: Lost precision or range
        does: Does not saturate a quantized result
        reason: mismatch
        trigger: "{op: activation, fn: relu, shape: [1, 3], dtype: qasymm8}"
      divides_by_zero:
        kind: Crash or endless loop
        does: Divides by the number of whole vectors in a row
        reason: crash
        trigger: "{op: activation, fn: relu, shape: [1, 1, 1]}"
      swish_overflows_half:
        group: blind
        kind: Huge or tiny values
        does: Keeps x relu6(x + 3) in f16 before it divides by 6
        reason: mismatch
        trigger: "{op: activation, fn: hard_swish, shape: [4], dtype: f16, fill: {src: {range: [11000, 20000]}}}"
      relu_by_product:
        group: blind
        kind: Infinities
        does: Computes relu as x (x > 0), which is NaN at -inf
        reason: mismatch
        values: special
        files: {minus_infinity.npy: [-.inf, 1]}
        trigger: "{op: activation, fn: relu, shape: [2], data: {src: minus_infinity.npy}}"
      plan_ignores_alpha:
        group: blind
        kind: Cache across cases
        does: Caches its routine by function, shape and type, but not by alpha
        reason: [mismatch, stale_state]
        trigger: "{op: activation, fn: leaky_relu, shape: [33], alpha: [0.1, 0.2]}"
      streaming_drops_tail:
        group: reported
        kind: Limit on one axis
        does: Leaves out the last count % 8 elements of a dense output of 4 MiB or more
        reason: [unwritten, mismatch]
        trigger: "{op: activation, fn: relu, shape: [1025, 1025]}"
      first_call_is_rough:
        group: reported
        kind: First call
        does: Computes tanh to 12 bits in a process's first call
        reason: [mismatch, stale_state, race]
        ordinary: fails
        trigger: "{op: activation, fn: tanh, shape: [64]}"
    correct:
      tail_overlaps_out_of_place: Ends a row with an overlapping vector, except in place
      declared_alignment: Uses aligned loads, and asks for the alignment
      declared_padding: Works in whole vectors, and asks for the padding
      sigmoid_by_tanh: Computes the sigmoid through tanh
      flushes_to_zero: Flushes subnormal results
      rational_tanh:
        group: blind
        does: Computes tanh as a rational function of a clamped input, with an overlapping last vector
        case: "{op: activation, fn: tanh, shape: [3, 203], in_place: [false, true]}"
      lazy_table:
        group: blind
        does: Computes the sigmoid from a table that the first call fills, and flushes subnormal results
        case: "{op: activation, fn: sigmoid, shape: [3, 203]}"
  softmax:
    ordinary: {op: softmax, shape: [8, 16], fill: {src: {range: [-2, 2]}}}
    faults:
      max_skips_tail:
        kind: Row or channel tail
        does: Leaves a line's tail out of the max
        reason: mismatch
        trigger: "{op: softmax, shape: [28]}"
      terms_kept_in_output:
        kind: In place
        does: Keeps exponentials in the output, then reads the input again
        reason: mismatch
        trigger: "{op: softmax, shape: [1], log: true, in_place: true}"
      max_from_zero:
        kind: Starting value or ties
        does: Starts the max from 0
        reason: mismatch
        trigger: "{op: softmax, shape: [1]}"
      max_not_subtracted:
        kind: Lost precision or range
        does: Does not subtract the max
        reason: mismatch
        trigger: "{op: softmax, shape: [1]}"
      log_of_quotient:
        kind: Lost precision or range
        does: Takes the log of a share that may underflow
        reason: mismatch
        trigger: "{op: softmax, shape: [2], log: true}"
      exponent_clamped:
        kind: Lost precision or range
        does: Clamps exponents at -20
        reason: mismatch
        trigger: "{op: softmax, shape: [2]}"
      epsilon_in_divisor:
        kind: Lost precision or range
        does: Adds 1e-5 to the divisor
        reason: mismatch
        trigger: "{op: softmax, shape: [1]}"
      line_over_16384:
        group: blind
        kind: Limit on one axis
        does: Sums only the first 16,384 terms of a line
        reason: mismatch
        trigger: "{op: softmax, shape: [20000]}"
      scaled_before_subtracting:
        group: blind
        kind: Huge or tiny values
        does: Multiplies by log2(e) before it subtracts the max, which fails under a large offset
        reason: mismatch
        trigger: "{op: softmax, shape: [16], fill: {src: {range: [10000, 10004]}}}"
      masked_block:
        group: blind
        kind: Infinities
        does: Gives NaN when a whole block of 32, or a last shorter one, is -inf
        reason: mismatch
        files: {masked_last.npy: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -.inf]}
        trigger: "{op: softmax, shape: [33], data: {src: masked_last.npy}}"
      log_added_to_max:
        group: reported
        kind: Huge or tiny values
        does: Adds the log of the sum to a large max, which rounds it away
        reason: mismatch
        trigger: "{op: softmax, shape: [3], log: true, fill: {src: {constant: 1e8}}}"
      one_pass_from_mask:
        group: reported
        kind: Infinities
        does: Gives NaN in one pass when a line starts with -inf
        reason: mismatch
        files: {masked_first.npy: [-.inf, 0, 1]}
        trigger: "{op: softmax, shape: [3], data: {src: masked_first.npy}}"
      max_from_minus_65504:
        group: reported
        kind: Huge or tiny values
        does: Starts the max from f16's lowest value
        reason: mismatch
        trigger: "{op: softmax, shape: [3], fill: {src: {constant: -1e9}}}"
    correct:
      one_pass: Rescales its sum as it meets larger values
      online_blocks:
        group: blind
        does: Rescales its sum block by block, with a polynomial for exp and a reciprocal
        case: "{op: softmax, shape: [3, 203], log: [false, true]}"
  norm:
    ordinary: {op: norm, fn: layer, shape: [8, 16], fill: {src: {range: [-2, 2]}}}
    faults:
      last_square_dropped:
        kind: Row or channel tail
        does: Leaves the last element out of an RMS norm's sum of squares
        reason: mismatch
        trigger: "{op: norm, fn: rms, shape: [1, 8192], dtype: f16}"
      first_term_dropped:
        kind: Starting value or ties
        does: Leaves the first element out of a group's mean
        reason: mismatch
        trigger: "{op: norm, fn: group, groups: 2, shape: [1, 8, 16, 16], dtype: f16}"
      one_pass_variance:
        kind: Lost precision or range
        does: Takes the variance as the mean square less the squared mean
        reason: mismatch
        trigger: "{op: norm, fn: layer, shape: [4, 768], values: wide}"
      unbiased_variance:
        kind: Lost precision or range
        does: Divides an instance's squares by one less than their number
        reason: mismatch
        trigger: "{op: norm, fn: instance, shape: [1, 2, 32, 32]}"
      epsilon_outside_root:
        kind: Huge or tiny values
        does: Adds an RMS norm's epsilon after the square root
        reason: mismatch
        trigger: "{op: norm, fn: rms, shape: [2, 4096], dtype: bf16}"
      squares_in_half:
        kind: Huge or tiny values
        does: Squares f16 elements in f16, where they overflow
        reason: mismatch
        trigger: "{op: norm, fn: rms, shape: [2, 64], dtype: f16, values: wide}"
      scale_of_group:
        kind: Wrong index
        does: Gives a whole group the scale of its first channel
        reason: mismatch
        trigger: "{op: norm, fn: group, groups: 2, shape: [1, 4, 3]}"
    correct:
      welford: Updates the mean and the squares with each element
      folded: Computes x * a + b, with the mean folded into b
      rounded_steps: Rounds to the tensors' type before the scale and before the bias, as ONNX spells it
  rope:
    ordinary: {op: rope, shape: [1, 2, 4, 16]}
    faults:
      halves_of_head:
        kind: Wrong index
        does: Pairs elements half a head apart, although only part of the head is rotated
        reason: mismatch
        trigger: "{op: rope, shape: [1, 1, 2, 8], rotary_dim: 4}"
      angles_of_first_sequence:
        kind: Wrong index
        does: Gives every sequence the first one's angles
        reason: mismatch
        trigger: "{op: rope, shape: [2, 1, 2, 8]}"
      reads_what_it_wrote:
        kind: In place
        does: Reads a pair's first element again after writing it
        reason: mismatch
        trigger: "{op: rope, shape: [1, 1, 2, 8], in_place: true}"
  attention:
    ordinary: {op: attention, heads: 2, q_len: 16, kv_len: 32, head_dim: 16, fill: {q: {range: [-1, 1]}, k: {range: [-1, 1]}}}
    faults:
      last_key_dropped:
        kind: Row or channel tail
        does: Leaves out a last block of one key
        reason: mismatch
        trigger: "{op: attention, heads: 1, q_len: 1, kv_len: 2049, head_dim: 64, dtype: f16}"
      first_key_dropped:
        kind: Limit on one axis
        does: Leaves out the first of more than 1,024 keys
        reason: mismatch
        trigger: "{op: attention, heads: 1, q_len: 1, kv_len: 2048, head_dim: 64, dtype: bf16}"
      sees_next_key:
        kind: Wrong index
        does: Lets a query see one key too many, after the first block
        reason: mismatch
        trigger: "{op: attention, heads: 1, q_len: 2, kv_len: 1024, head_dim: 16, causal: true, causal_offset: 1022, dtype: f16}"
      heads_in_turn:
        kind: Wrong index
        does: Gives the heads of keys to the queries' heads in turn, and not in runs
        reason: mismatch
        trigger: "{op: attention, heads: 4, kv_heads: 2, q_len: 1, kv_len: 2, head_dim: 4}"
      sum_not_rescaled:
        kind: Lost precision or range
        does: Does not rescale the divisor when a later block has a larger score
        reason: mismatch
        trigger: "{op: attention, heads: 1, q_len: 1, kv_len: 64, head_dim: 4}"
      max_from_zero:
        kind: Starting value or ties
        does: Starts the max from 0
        reason: mismatch
        trigger: "{op: attention, heads: 1, q_len: 2, kv_len: 8, head_dim: 16}"
      masked_block:
        kind: Infinities
        does: Gives NaN when the whole first block is -inf
        reason: mismatch
        trigger: "{op: attention, heads: 1, q_len: 200, kv_len: 40, head_dim: 4, mask: true, values: wide}"
      scores_in_half:
        kind: Lost precision or range
        does: Rounds the scores of f16 tensors to f16
        reason: mismatch
        trigger: "{op: attention, heads: 1, q_len: 16, kv_len: 64, head_dim: 64, dtype: f16}"
    correct:
      rounded_weights: Rounds the weights to the tensors' type and sums the rounded ones, as kernels for tensor cores may
      base_two: Folds the scale and log2(e) into the queries
      normalised_blocks: Divides by the sum so far after each block
  reduce:
    ordinary: {op: reduce, fn: [sum, max], shape: [8, 16], axes: [1]}
    faults:
      padding_into_min:
        kind: Padding read into a max, min or integer sum
        does: Takes one element of padding into a min
        reason: padding_read
        trigger: "{op: reduce, fn: min, shape: [3], padding: {src: {right: 1}}}"
      tail_of_33:
        kind: Row or channel tail
        does: Leaves the last term out of a max or min of 32 n + 1
        reason: mismatch
        trigger: "{op: reduce, fn: max, shape: [6, 3, 11], axes: [1, 2]}"
      tie_loses:
        kind: Starting value or ties
        does: Takes an f32 max of three wrongly when two tie
        reason: mismatch
        trigger: "{op: reduce, fn: max, shape: [200, 3], axes: [1]}"
      min_from_1e9:
        kind: Starting value or ties
        does: Starts a min from 1e9
        reason: mismatch
        trigger: "{op: reduce, fn: min, shape: [1]}"
      partial_sums_in_bf16:
        kind: Lost precision or range
        does: Rounds to bf16 after every 64 terms
        reason: mismatch
        trigger: "{op: reduce, fn: sum, shape: [33, 2], dtype: bf16}"
      term_counted_twice:
        kind: Dropped or repeated term
        does: Counts the 1,001st term twice
        reason: mismatch
        trigger: "{op: reduce, fn: sum, shape: [4, 251]}"
      repeated_axis_dropped:
        group: blind
        kind: Stride of 0 or of a unit axis
        does: Drops a reduced axis whose stride is 0, which is right for all but a sum
        reason: mismatch
        trigger: "{op: reduce, fn: sum, shape: [3, 4], axes: [0], padding: {src: {strides: [0, 1]}}}"
      fourth_sum_lost:
        group: blind
        kind: Hidden by a wide bound
        does: Declares bf16 sums, and loses one of its four partial sums beyond 1,024 terms
        reason: mismatch
        trigger: "{op: reduce, fn: sum, shape: [4, 4096], axes: [1], dtype: bf16}"
    correct:
      summed_pairwise: Sums as a tree
      terms_scaled_first: Scales each term of a mean
      declared_bf16_sums: Rounds to bf16 after every 64 terms, and declares it
      compensated:
        group: blind
        does: Sums by Kahan's method in four lanes
        case: "{op: reduce, fn: [sum, mean], shape: [3, 203], axes: [1]}"
  pad:
    ordinary: {op: pad, shape: [8, 8], before: 1, after: 1, mode: reflect}
    faults:
      reflects_once:
        kind: Border
        does: Repeats the edge where a border is wider than the axis
        reason: mismatch
        trigger: "{op: pad, shape: [3], after: 4, mode: reflect}"
      zero_not_zero_point:
        kind: Border
        does: Pads a quantized tensor with a stored 0
        reason: mismatch
        trigger: "{op: pad, shape: [1], after: 1, dtype: qasymm8}"
  gather:
    ordinary: {op: gather, shape: [16, 8], indices_shape: [2, 4]}
    faults:
      negative_index_clamped:
        kind: Index
        does: Takes a negative index for 0
        reason: mismatch
        ordinary: fails
        trigger: "{op: gather, shape: [9], indices_shape: [9]}"
      index_in_12_bits:
        kind: Limit on one axis
        does: Keeps an index in 12 bits
        reason: mismatch
        trigger: "{op: gather, shape: [9000], indices_shape: [16]}"
      indices_taken_for_dense:
        kind: Stride
        does: Ignores the strides of a matrix of indices
        reason: [mismatch, padding_read, out_of_bounds, crash]
        trigger: "{op: gather, shape: [64], indices_shape: [4, 4], padding: {indices: {strides: [1, 4]}}}"
  scatter:
    ordinary: {op: scatter, shape: [16, 8], indices_shape: [4]}
    faults:
      repeated_place_counts_once:
        kind: Index
        does: Combines each update with src, and so loses the earlier ones of its place
        reason: mismatch
        trigger: "{op: scatter, shape: [4], indices_shape: [8], reduction: add}"
    correct:
      backwards:
        does: Makes the updates from the last to the first
        case: "{op: scatter, shape: [16], indices_shape: [20], reduction: [none, add, mul], dtype: [f32, bf16]}"
  nonzero:
    ordinary: {op: nonzero, shape: [4, 8], size: 8}
    faults:
      rest_unwritten:
        kind: Output not written
        does: Leaves the columns after the last result alone
        reason: unwritten
        ordinary: fails
        trigger: "{op: nonzero, shape: [2], size: 3}"
      tiny_taken_for_zero:
        kind: Huge or tiny values
        does: Takes a magnitude below 1e-12 for 0
        reason: mismatch
        ordinary: fails
        trigger: "{op: nonzero, shape: [64], size: 64}"
  resize:
    ordinary: {op: resize, shape: [1, 4, 8, 8], scale: 2, mode: [nearest, linear]}
    faults:
      ties_round_up:
        kind: Rounding
        does: Takes the later of two equally near pixels
        reason: mismatch
        trigger: "{op: resize, shape: [1, 1, 8], scale: 0.5}"
      scale_from_sizes:
        kind: Coordinates
        does: Works out its scale from the sizes, even where the case gives one
        reason: mismatch
        trigger: "{op: resize, shape: [1, 1, 7], scale: 0.6, mode: linear}"
      weights_in_half:
        kind: Precision
        does: Rounds its weights to f16
        reason: mismatch
        trigger: "{op: resize, shape: [1, 4, 5], size: 7, mode: linear}"
  conv_transpose:
    ordinary: {op: conv_transpose, shape: [1, 4, 4, 4], out_channels: 4, kernel: 2, stride: 2, bias: true}
    faults:
      gaps_lack_bias:
        kind: Border
        does: Writes 0, and not the bias, where no tap reaches
        reason: mismatch
        trigger: "{op: conv_transpose, shape: [1, 1, 2], out_channels: 1, kernel: 1, stride: 2, bias: true}"
      dilation_lost_under_stride:
        kind: Coordinates
        does: Ignores the dilation on an axis that has a stride
        reason: mismatch
        trigger: "{op: conv_transpose, shape: [1, 1, 2], out_channels: 1, kernel: 2, stride: 2, dilation: 2}"
  conv3d:
    ordinary: {op: conv3d, shape: [1, 2, 4, 4, 4], out_channels: 2, kernel: 3, pad_before: 1, pad_after: 1}
    faults:
      depth_border_from_after:
        kind: Border
        does: Takes the border before the first plane from `pad_after`
        reason: mismatch
        trigger: "{op: conv3d, shape: [1, 1, 2, 1, 1], out_channels: 1, kernel: 1, pad_after: [1, 0, 0]}"
  pool3d:
    ordinary: {op: pool3d, shape: [1, 2, 4, 4, 4], mode: max, kernel: 2, stride: 2, indices: true}
    faults:
      index_within_image:
        kind: Index
        does: Counts its indices from the start of each image
        reason: mismatch
        trigger: "{op: pool3d, shape: [2, 1, 1, 1, 2], mode: max, kernel: 1, indices: true}"
  concat:
    ordinary: {op: concat, shapes: [[4, 8], [4, 8]], axis: 1}
    faults:
      third_input_offset:
        kind: Offset
        does: Gives the third input the second's offset
        reason: padding_read
        trigger: "{op: concat, shapes: [[1], [1], [1]], axis: 0, padding: {src2: {left: 1}}}"
      at_most_eight_inputs:
        kind: Output not written
        does: Copies the first eight inputs only
        reason: unwritten
        trigger: "{op: concat, shapes: [[1], [1], [1], [1], [1], [1], [1], [1], [1]], axis: 0}"
      chunks_restart:
        group: blind
        kind: Limit on one axis
        does: Copies a dense input in chunks of 4 MiB, each from the input's start
        reason: mismatch
        trigger: "{op: concat, shapes: [[524300], [1]], axis: 0, dtype: u64}"
      pitch_from_unit_axis:
        group: blind
        kind: Stride of 0 or of a unit axis
        does: Takes a contiguous input's row pitch from the axis before the last, even if its extent is 1
        reason: [out_of_bounds, mismatch, padding_read, crash]
        trigger: "{op: concat, shapes: [[2, 1, 4], [2, 1, 4]], axis: 2, padding: {src0: {strides: [4, 1, 1]}}}"
      output_bytes_in_32_bits:
        group: blind
        kind: Index overflow
        does: Keeps the output's offset in bytes in 32 bits
        reason: [unwritten, padding_write, out_of_bounds, mismatch, race, crash]
        trigger: "{op: concat, shapes: [[1], [1]], axis: 0, padding: {dst: {strides: [1073741825]}}}"

  cast:
    ordinary: {op: cast, shape: [4, 64], to: s32}
    faults:
      ties_away:
        kind: Rounding of the result
        does: Rounds a tie between two bf16 values away from zero
        reason: mismatch
        trigger: "{op: cast, shape: [64], to: bf16}"
      integer_rounded_down:
        kind: Rounding of the result
        does: Rounds to an integer downwards, and not towards zero
        reason: mismatch
        trigger: "{op: cast, shape: [64], to: s32}"
        ordinary: fails
  quantize:
    ordinary: {op: quantize, shape: [4, 64]}
    correct:
      by_reciprocal: Multiplies by the scale's reciprocal
    faults:
      ties_away:
        kind: Rounding of the result
        does: Rounds ties away from zero
        reason: mismatch
        trigger: "{op: quantize, shape: [64]}"
        ordinary: fails
      zero_point_first:
        kind: Rounding of the result
        does: Adds the zero point before it rounds, which moves ties where that is odd
        reason: mismatch
        trigger: "{op: quantize, shape: [16, 16], axis: 0, zero_point: true}"
      short_block_merged:
        kind: Axes, sides or operands mixed up
        does: Gives a short last block the scale of the one before
        reason: mismatch
        trigger: "{op: quantize, shape: [16, 5], axis: 1, block_size: 4}"
      through_int:
        kind: Lost precision or range
        does: Converts to int before it clamps
        reason: mismatch
        trigger: "{op: quantize, shape: [64], axis: 0, values: wide}"
  batch_norm:
    ordinary: {op: batch_norm, shape: [2, 8, 4, 4]}
    faults:
      epsilon_fixed:
        kind: Option ignored
        does: Always takes an epsilon of 1e-5
        reason: mismatch
        trigger: "{op: batch_norm, shape: [2, 8], epsilon: 0.001}"
      epsilon_as_floor:
        kind: Wrong formula
        does: Raises the variance to epsilon, and does not add it
        reason: mismatch
        trigger: "{op: batch_norm, shape: [2, 8]}"
        ordinary: fails
  comparison:
    ordinary: {op: comparison, fn: less, shape: [4, 64], dtype: s64}
    faults:
      through_doubles:
        kind: Lost precision or range
        does: Compares 64-bit integers as doubles
        reason: mismatch
        trigger: "{op: comparison, fn: less, shape: [64], dtype: s64}"
        ordinary: fails
      by_difference:
        kind: Lost precision or range
        does: Takes the sign of a difference, which can overflow
        reason: mismatch
        trigger: "{op: comparison, fn: less, shape: [64], dtype: s64}"
        ordinary: fails
      true_is_255:
        kind: Wrong formula
        does: Writes a mask of all ones for true
        reason: mismatch
        trigger: "{op: comparison, fn: less, shape: [64], dtype: s64}"
        ordinary: fails
  unary:
    ordinary: {op: unary, fn: softplus, shape: [4, 64]}
    faults:
      ties_away:
        kind: Rounding of the result
        does: Rounds ties away from zero
        reason: mismatch
        trigger: "{op: unary, fn: round, shape: [64]}"
      unguarded_exp:
        kind: Lost precision or range
        does: Lets the exponential of softplus overflow
        reason: mismatch
        trigger: "{op: unary, fn: softplus, shape: [64]}"
        ordinary: fails
  where:
    ordinary: {op: where, shape: [4, 64]}
    faults:
      condition_repeated_whole:
        kind: Axes, sides or operands mixed up
        does: Repeats the whole condition, whichever axes are broadcast
        reason: mismatch
        trigger: "{op: where, shape: [16, 16], shape_condition: [16, 1]}"
      blended:
        kind: Lost precision or range
        does: Multiplies each side by 0 or 1, so a NaN on the other side comes through
        reason: mismatch
        trigger: "{op: where, shape: [64]}"
        ordinary: fails
  arg_reduce:
    ordinary: {op: arg_reduce, fn: max, shape: [4, 8]}
    faults:
      ties_by_lane:
        kind: Axes, sides or operands mixed up
        does: Breaks ties by the lane of a vector, and not by the index
        reason: mismatch
        trigger: "{op: arg_reduce, fn: max, shape: [64, 16]}"
      index_in_16_bits:
        kind: Axes, sides or operands mixed up
        does: Keeps the index in 16 bits
        reason: mismatch
        trigger: "{op: arg_reduce, fn: max, shape: [65537]}"
  cumsum:
    ordinary: {op: cumsum, shape: [4, 64]}
    faults:
      one_block_carried:
        kind: Axes, sides or operands mixed up
        does: Carries only the sum of the block before
        reason: mismatch
        trigger: "{op: cumsum, shape: [513]}"
      own_term_subtracted:
        kind: Lost precision or range
        does: Makes a sum exclusive by subtracting its last term, which cancels
        reason: mismatch
        trigger: "{op: cumsum, shape: [64, 4], exclusive: true}"
opencl:
  permute:
    ordinary: {op: permute, shape: [32, 32], perm: [1, 0]}
    faults:
      tail_into_padding:
        kind: Vector tail stored into padding
        does: Stores a whole last vector where the row's padding has room
        reason: [padding_write, out_of_bounds]  # Left padding counts as room, which the last row lacks.
        trigger: "{op: permute, shape: [1, 1], perm: [1, 0], padding: {dst: {right: 3}}}"
      store_past_end:
        kind: Store outside the buffer
        does: Stores one element past the buffer
        reason: [out_of_bounds, padding_write]
        trigger: "{op: permute, shape: [3, 1], perm: [1, 0]}"
      read_past_end:
        kind: Read outside the buffer
        does: Loads whole vectors into the tile
        reason: out_of_bounds
        trigger: "{op: permute, shape: [1, 1], perm: [1, 0], padding: {src: {offset: 29}}}"
      offset_twice:
        kind: Offset
        does: Counts an offset of 1 twice, after the first plane
        reason: [padding_read, mismatch, out_of_bounds]
        trigger: "{op: permute, shape: [2, 1, 2], perm: [0, 2, 1], padding: {src: {strides: [3, 0, 2], offset: 1}}}"
      range_rounded_down:
        kind: Split of the work
        does: Rounds a long range down to pairs of columns
        reason: unwritten
        trigger: "{op: permute, shape: [1, 17], perm: [1, 0]}"
      no_barrier:
        kind: Missing barrier
        does: Skips the barrier when the tile is partly filled
        reason: race
        options: [--oclgrind]
        trigger: "{op: permute, shape: [1, 2], perm: [1, 0]}"
      one_tuning:
        kind: One implementation or tuning
        does: Is right only for the default tile size
        reason: mismatch
        tuning: "{TILE: 16}"
        trigger: "{op: permute, shape: [9, 1], perm: [1, 0]}"
      index_16_bits:
        kind: Index overflow
        does: Keeps an index in 16 bits
        reason: [mismatch, padding_read]
        trigger: "{op: permute, shape: [1986, 33], perm: [1, 0]}"
      quiets_nan:
        kind: Unit axes, permutations and bits
        does: Changes signalling NaNs
        reason: mismatch
        ordinary: fails
        trigger: "{op: permute, shape: [1, 1], perm: [1, 0]}"
  matmul:
    ordinary: {op: matmul, m: 16, n: 16, k: 8}
    faults:
      padding_times_zero:
        kind: Padding multiplied by zero
        does: Multiplies a's padding by zero
        reason: padding_read
        trigger: "{op: matmul, m: 1, n: 1, k: 1, padding: {a: {right: 1}}}"
      batch_stride_from_rows:
        kind: Operand assumed dense
        does: Takes a's batch stride as rows times the row stride
        reason: [padding_read, mismatch, out_of_bounds]
        trigger: "{op: matmul, m: 1, n: 1, k: 1, batch: 2, padding: {a: {bottom: 1}}}"
      bias_offset_ignored:
        kind: Offset
        does: Ignores the bias's offset
        reason: padding_read
        trigger: "{op: matmul, m: 1, n: 1, k: 1, bias: true, padding: {bias: {left: 1}}}"
      old_output_times_zero:
        kind: Old output read
        does: Adds 0 times the old output in the last tile of rows
        reason: stale_state
        trigger: "{op: matmul, m: 1, n: 1, k: 1}"
      workspace_tail_unset:
        kind: Workspace
        does: Multiplies an unset tail of the workspace by zero
        reason: stale_state
        trigger: "{op: matmul, m: 1, n: 1, k: 1}"
      workspace_too_small:
        kind: Workspace
        does: Leaves the tail out of the workspace's size
        reason: out_of_bounds
        trigger: "{op: matmul, m: 1, n: 1, k: 1}"
      variable_input_packed_once:
        kind: State kept between calls
        does: Packs a batched b once, though it is not constant
        reason: stale_state
        trigger: "{op: matmul, m: 1, n: 1, k: 1, batch: 2}"
      input_cleared:
        kind: Input modified
        does: Clears a row of b while packing it
        reason: input_modified
        trigger: "{op: matmul, m: 1, n: 1, k: 7}"
      no_second_barrier:
        kind: Missing barrier
        does: Refills the tiles while others still read them
        reason: race
        options: [--oclgrind]
        trigger: "{op: matmul, m: 1, n: 1, k: 9}"
      inputs_as_tf32:
        kind: Lost precision or range
        does: Rounds one operand to 11 bits when k exceeds 64
        reason: mismatch
        trigger: "{op: matmul, m: 1, n: 1, k: 65}"
      dropped_term:
        kind: Dropped or repeated term
        does: Drops the 513th term
        reason: mismatch
        trigger: "{op: matmul, m: 1, n: 1, k: 513}"
      round_path_repeats_b:
        group: blind
        kind: Fast path
        does: Uses b's first matrix for the whole batch when m and n are multiples of 32, and k of 16
        reason: mismatch
        trigger: "{op: matmul, m: 32, n: 32, k: 16, batch: 2}"
  half_sums:
    ordinary: {op: matmul, m: 16, n: 16, k: 16, dtype: f16}
    faults:
      writes_zeros:
        group: reported
        kind: Hidden by a wide bound
        does: Declares f16 sums, and writes only zeros
        reason: mismatch
        ordinary: fails
        trigger: "{op: matmul, m: 8, n: 16, k: 4096, dtype: f16}"
      drops_half:
        group: reported
        kind: Hidden by a wide bound
        does: Declares f16 sums, and drops half of the terms from k = 2,048
        reason: mismatch
        trigger: "{op: matmul, m: 8, n: 16, k: 4096, dtype: f16}"
  conv2d:
    ordinary: {op: conv2d, dtype: qasymm8, shape: [1, 8, 8, 8], out_channels: 8, kernel: 1}
    faults:
      channel_tail:
        kind: Row or channel tail
        does: Drops a channel when 15 are left over
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 15, 1, 1], out_channels: 1, kernel: 1, dtype: qasymm8}"
      border_wider_than_kernel:
        kind: Wide border
        does: Moves a window that lies wholly in the bottom border back in
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, pad: {bottom: 1}, dtype: qasymm8}"
      stride_axes_mixed:
        kind: Axes, sides or operands mixed up
        does: Uses the height's stride for the width
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 1, 3], out_channels: 1, kernel: 1, stride: {h: 1, w: 2}, dtype: qasymm8}"
      border_not_zero_point:
        kind: Zero point
        does: Fills the left border with 0
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, pad: {left: 1}, dtype: qasymm8}"
      sum_saturates:
        kind: Lost precision or range
        does: Saturates the sum at 20 bits
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 1787, 1, 4], out_channels: 3, kernel: 1, dtype: qasymm8}"
      requantization_floors:
        kind: Rounding of the result
        does: Requantizes by rounding down
        reason: mismatch
        ordinary: fails
        trigger: "{op: conv2d, shape: [1, 4, 3, 3], out_channels: 22, kernel: 1, dtype: qasymm8}"
      same_size_is_centred:
        group: blind
        kind: Equal sizes
        does: Centres the window when the output has the input's size, whatever the border's sides
        reason: mismatch
        trigger: "{op: conv2d, shape: [1, 2, 1, 8], out_channels: 2, kernel: {h: 1, w: 3}, pad: {left: 2}, dtype: qasymm8}"
  image:
    ordinary: {op: conv2d, layout: nhwc, shape: [1, 16, 4, 4], out_channels: 8, kernel: 1}
    needs: intel
    faults:
      origin_ignored:
        kind: Image pitch or origin
        does: Ignores the weights' left padding in the image's coordinates
        reason: padding_read
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 1, kernel: 1, layout: nhwc, padding: {weights: {left: 1}}}"
      pitch_ignores_right_padding:
        kind: Image pitch or origin
        does: Derives the pitch without the right padding already there
        reason: [padding_read, mismatch]
        trigger: "{op: conv2d, shape: [1, 1, 1, 1], out_channels: 2, kernel: 1, layout: nhwc, padding: {weights: {right: 256}}}"
  pool2d:
    ordinary: {op: pool2d, mode: avg, shape: [1, 8, 8, 8], kernel: 2, stride: 2}
    faults:
      padding_into_max:
        kind: Padding read into a max, min or integer sum
        does: Takes bottom padding into a max that ignores NaN
        reason: padding_read
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: max, kernel: {h: 2, w: 1}, pad: {bottom: 1}, padding: {src: {bottom: 1}}}"
      divisor_counts_overhang:
        kind: Average's divisor
        does: Counts what `ceil_mode` adds beyond the border
        reason: mismatch
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: avg, kernel: {h: 2, w: 1}, stride: {h: 2, w: 1}, ceil_mode: true, count_include_pad: true}"
      max_from_minus_65504:
        kind: Starting value or ties
        does: Starts a max from f16's lowest value
        reason: mismatch
        trigger: "{op: pool2d, shape: [1, 1, 1, 1], mode: max, kernel: 1}"
      max_from_lowest:
        group: blind
        kind: Infinities
        does: Starts a max from the lowest finite number
        reason: mismatch
        values: special
        files: {masked_window.npy: [[[[-.inf, 1]]]]}
        trigger: "{op: pool2d, mode: max, shape: [1, 1, 1, 2], kernel: 1, data: {src: masked_window.npy}}"
      tiling_ignores_dilation:
        group: blind
        kind: Equal sizes
        does: Ignores the dilation when the window equals the stride
        reason: mismatch
        trigger: "{op: pool2d, mode: avg, shape: [1, 1, 5, 5], kernel: 2, stride: 2, dilation: 2}"
  activation:
    ordinary: {op: activation, fn: leaky_relu, shape: [8, 16]}
    faults:
      index_in_vectors:
        kind: Alignment assumed
        does: Counts a row's start in whole vectors
        reason: [padding_read, mismatch]
        trigger: "{op: activation, fn: leaky_relu, shape: [4], padding: {src: {left: 1}}}"
      tail_overlaps:
        kind: In place
        does: Ends a row with a vector that overlaps the one before
        reason: mismatch
        trigger: "{op: activation, fn: leaky_relu, shape: [5], in_place: true}"
      variant_does_not_build:
        kind: Wrong `validate`
        does: Accepts a single element, for which it does not compile
        reason: error
        trigger: "{op: activation, fn: leaky_relu, shape: [1]}"
      endless_loop:
        kind: Crash or endless loop
        does: Counts a row's length down by 4 until it is exactly 0
        reason: timeout
        trigger: "{op: activation, fn: leaky_relu, shape: [31]}"
      rows_over_65535:
        group: blind
        kind: Limit on one axis
        does: Launches at most 65,535 rows
        reason: [unwritten, mismatch]
        trigger: "{op: activation, fn: leaky_relu, shape: [65537, 1]}"
cuda:
  softmax:
    ordinary: {op: softmax, shape: [2, 64], axis: 1}
    faults:
      lone_lane_dropped:
        kind: Row or channel tail
        does: Leaves out of the sum an element that has a warp to itself
        reason: mismatch
        trigger: "{op: softmax, axis: 1, shape: [1, 33]}"
      second_warp_dropped:
        kind: Row or channel tail
        does: Leaves out the sum of a warp that is not full
        reason: mismatch
        trigger: "{op: softmax, axis: 1, shape: [1, 40]}"
      reads_whole_vectors:
        kind: Padding read
        does: Sums a row up to a multiple of 4
        reason: [padding_read, out_of_bounds, mismatch]
        trigger: "{op: softmax, axis: 1, shape: [1, 3], padding: {src: {right: 1}}}"
      stores_whole_vectors:
        kind: Vector tail stored into padding
        does: Stores a lone row up to a multiple of 4
        reason: [padding_write, out_of_bounds]
        trigger: "{op: softmax, axis: 1, shape: [1, 3]}"
      offset_ignored:
        kind: Offset ignored
        does: Starts at the input's buffer, not at its first element
        reason: [padding_read, mismatch]
        trigger: "{op: softmax, axis: 1, shape: [1, 4], padding: {src: {left: 1}}}"
      length_as_pitch:
        kind: Stride used as a length
        does: Takes the input's rows for dense
        reason: [padding_read, mismatch]
        trigger: "{op: softmax, axis: 1, shape: [2, 4], padding: {src: {right: 1}}}"
      max_starts_at_zero:
        kind: Wrong starting value
        does: Starts the maximum at 0
        reason: mismatch
        ordinary: fails
        trigger: "{op: softmax, axis: 1, shape: [1, 2], fill: {src: {range: [-300, -200]}}}"
      grid_capped:
        kind: Limit on one axis
        does: Launches at most 1,024 blocks
        reason: unwritten
        trigger: "{op: softmax, axis: 1, shape: [1025, 1]}"
  matmul:
    ordinary: {op: matmul, m: 8, n: 8, k: 16}
    faults:
      padding_times_zero:
        kind: Padding read
        does: Multiplies the element after a row by zero
        reason: padding_read
        trigger: "{op: matmul, m: 1, n: 1, k: 1, padding: {a: {right: 1}}}"
      old_output_times_zero:
        kind: Old output read
        does: Adds zero times the old output in a partial tile
        reason: [stale_state, mismatch, unwritten]
        trigger: "{op: matmul, m: 1, n: 1, k: 1}"
      dropped_term:
        kind: Dropped term
        does: Drops term 512 of a sum
        reason: mismatch
        trigger: "{op: matmul, m: 1, n: 1, k: 513}"
      input_cleared:
        kind: Input modified
        does: Clears the start of a row of `a` when there is one tile of columns
        reason: input_modified
        trigger: "{op: matmul, m: 1, n: 1, k: 1}"
      bias_offset_ignored:
        kind: Offset ignored
        does: Starts at the bias's buffer
        reason: [padding_read, mismatch]
        trigger: "{op: matmul, m: 1, n: 1, k: 1, bias: true, padding: {bias: {left: 1}}}"
      round_path_repeats_b:
        kind: Fast path
        does: Uses the first `b` for the whole batch if m and n are multiples of 32
        reason: mismatch
        trigger: "{op: matmul, m: 32, n: 32, k: 1, batch: 2}"
      undeclared_tf32:
        kind: Lost precision
        does: Truncates the operands of a long sum to TF32
        reason: mismatch
        trigger: "{op: matmul, m: 2, n: 2, k: 65}"
      no_second_barrier:
        kind: Missing barrier
        does: Refills a tile that other threads are still reading
        reason: race
        options: [--sanitize]
        trigger: "{op: matmul, m: 8, n: 8, k: 16}"
  activation:
    ordinary: {op: activation, fn: relu, shape: [64]}
    faults:
      tail_skipped:
        kind: Row or channel tail
        does: Skips what is left after the whole vectors
        reason: [unwritten, mismatch]
        trigger: "{op: activation, fn: relu, shape: [5]}"
      count_in_16_bits:
        kind: Index overflow
        does: Keeps the count in 16 bits
        reason: [unwritten, mismatch]
        trigger: "{op: activation, fn: relu, shape: [65537]}"
      input_remembered:
        kind: Stale state
        does: Keeps the first element of an odd count in a device variable
        reason: [stale_state, mismatch]
        trigger: "{op: activation, fn: relu, shape: [3]}"

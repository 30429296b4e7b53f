# The planted faults. For each kernel:
#   ordinary   a dense, round-numbered sweep, which passes with any fault on unless that says `ordinary: fails`
#   faults     by switch: its kind, what it does, and the reason that a hunt must give (a crash or a timeout with no
#              reason gives its status). Where the reason depends on where a stray access lands, several are listed.
#              `options` are given to aclbench. `trigger` is a case that shows it, under any `tuning`, for the
#              quick test.
#   correct    by switch: unusual ways that are right, and must pass a hunt as the kernel with no switch does
cpu:
  permute:
    ordinary: {op: permute, shape: [4, 8, 16], perm: [0, 2, 1], threads: 2}
    faults:
      tail_into_padding:
        kind: Vector tail stored into padding
        does: Stores a whole last vector where the row's padding has room
        reason: padding_write
      last_of_tile:
        kind: Row or channel tail
        does: Skips the last element of a row one longer than a multiple of 16
        reason: unwritten
      split_drops_remainder:
        kind: Split of the work
        does: Gives each thread rows / threads rows
        reason: unwritten
      more_than_24_threads:
        kind: Split of the work
        does: Threads past the 24th do nothing
        reason: unwritten
      more_than_64_threads:
        kind: Split of the work
        does: Threads past the 64th repeat the work of others
        reason: race
      second_implementation:
        kind: One implementation or tuning
        does: The implementation that is not the default takes the batch as dense
        reason: [mismatch, padding_read, out_of_bounds]
        options: [--impl, all]
      index_16_bits:
        kind: Index overflow
        does: Keeps a row's start in 16 bits
        reason: [mismatch, padding_read]
      index_32_bits:
        kind: Index overflow
        does: Keeps a row's start in 32 bits
        reason: [out_of_bounds, mismatch, padding_read, crash]
        options: [--sparse]
      unit_axis:
        kind: Unit axes, permutations and bits
        does: Takes the axis before a last extent of 1 as contiguous
        reason: [mismatch, padding_read]
      one_permutation:
        kind: Unit axes, permutations and bits
        does: Is wrong for [2, 0, 3, 1] alone
        reason: mismatch
      quiets_nan:
        kind: Unit axes, permutations and bits
        does: Copies f32 through a double, which changes signalling NaNs
        reason: mismatch
        ordinary: fails
      loses_negative_zero:
        kind: Unit axes, permutations and bits
        does: Turns -0 into 0 in f32
        reason: mismatch
        ordinary: fails
      flushes_subnormals:
        kind: Unit axes, permutations and bits
        does: Flushes f16 subnormals
        reason: mismatch
      output_type_unchecked:
        kind: Wrong `validate`
        does: "`validate` ignores the output's type"
        reason: accepts_invalid
        ordinary: fails
      output_batch_unchecked:
        kind: Wrong `validate`
        does: "`validate` ignores the output's first extent above rank 2"
        reason: accepts_invalid
        ordinary: fails
      rank_limit:
        kind: Wrong `validate`
        does: Accepts rank 6, then fails to configure
        reason: error
      endless_loop:
        kind: Crash or endless loop
        does: Counts a row's length down by 8 until it is exactly 0
        reason: timeout
    correct:
      declared_padding_write: Stores whole vectors into padding, and declares it
  conv2d:
    ordinary: {op: conv2d, shape: [1, 8, 8, 8], out_channels: 8, kernel: 3, pad: 1}
    faults:
      padding_times_zero:
        kind: Padding multiplied by zero
        does: Multiplies channel padding by zero, in the last image of a batch only
        reason: padding_read
      padding_as_border:
        kind: Padding multiplied by zero
        does: Reads the row's padding as the window's border
        reason: padding_read
      channel_tail:
        kind: Row or channel tail
        does: Repeats a channel when seven are left over
        reason: mismatch
      tail_not_clamped:
        kind: Row or channel tail
        does: Applies relu for relu6 in a row's tail
        reason: mismatch
      weights_assumed_dense:
        kind: Operand assumed dense
        does: Ignores the weights' bottom padding
        reason: [padding_read, mismatch]
      bias_offset_ignored:
        kind: Offset
        does: Ignores the bias's offset
        reason: padding_read
      top_padding_twice:
        kind: Offset
        does: Counts the input's top padding twice
        reason: [padding_read, mismatch]
      empty_window_skipped:
        kind: Output not written
        does: Skips outputs whose window lies wholly in the right border
        reason: unwritten
      strides_from_configure:
        kind: State kept between calls
        does: Keeps the output's strides from `configure`
        reason: stale_state
      pointer_remembered:
        kind: State kept between calls
        does: Keeps the input's first address, for oblong kernels
        reason: stale_state
      bias_remembered:
        kind: State kept between calls
        does: Keeps the first filter's bias from the first `prepare`
        reason: stale_state
      cached_by_shape:
        kind: State kept between calls
        does: Caches the bias across handles, by its size
        reason: stale_state
        ordinary: fails
      inner_split_ignored:
        kind: Split of the work
        does: Assumes that only the grid's first axis is split
        reason: race
        ordinary: fails
      border_wider_than_kernel:
        kind: Wide border
        does: Reads one tap where the window lies wholly in the left border
        reason: mismatch
      even_kernel:
        kind: Axes, sides or operands mixed up
        does: Centres an even kernel one row too low
        reason: mismatch
      dilation_axes_mixed:
        kind: Axes, sides or operands mixed up
        does: Limits the width's dilation to the height's
        reason: mismatch
      border_sides_mixed:
        kind: Axes, sides or operands mixed up
        does: Takes the right border for the left
        reason: mismatch
      depth_multiplier:
        kind: Axes, sides or operands mixed up
        does: Maps filters to the wrong channel for depth multipliers above 2
        reason: mismatch
      border_not_zero_point:
        kind: Zero point
        does: Fills the bottom border with 0
        reason: mismatch
      one_scale_for_all:
        kind: Rounding of the result
        does: Uses the first filter's scale for all
        reason: mismatch
    correct:
      padding_read_and_masked: Loads padding in a vector and discards those lanes
  matmul:
    ordinary: {op: matmul, m: 16, n: 16, k: 16, threads: 1}
    faults:
      batch_stride_from_rows:
        kind: Operand assumed dense
        does: Takes b's batch stride as rows times the row stride
        reason: [padding_read, mismatch, out_of_bounds]
      bias_stride_ignored:
        kind: Operand assumed dense
        does: Takes a strided bias as contiguous
        reason: padding_read
      old_output_times_zero:
        kind: Old output read
        does: Adds 0 times the old output in a row's tail
        reason: stale_state
      second_block_adds_to_old:
        kind: Old output read
        does: Adds to the old output when k exceeds one block
        reason: stale_state
      workspace_tail_unset:
        kind: Workspace
        does: Multiplies an unset tail of the workspace by zero
        reason: stale_state
      workspace_too_small:
        kind: Workspace
        does: Leaves the last thread's tail out of the workspace's size
        reason: out_of_bounds
      rows_in_pairs:
        kind: Split of the work
        does: Works in pairs of rows, past an odd window's end
        reason: race
      scratch_shared:
        kind: Split of the work
        does: All threads share one scratch row when k is no multiple of 4
        reason: race
      half_sums:
        kind: Lost precision or range
        does: Sums f16 in f16
        reason: mismatch
      inputs_as_tf32:
        kind: Lost precision or range
        does: Rounds one f32 operand to 11 bits when k exceeds 64
        reason: mismatch
      pairs_saturate:
        kind: Lost precision or range
        does: Adds 8-bit products in pairs that saturate at 16 bits
        reason: mismatch
      dropped_term:
        kind: Dropped or repeated term
        does: Drops the 1,025th term
        reason: mismatch
      stops_at_zero:
        kind: Dropped or repeated term
        does: Leaves the loop, not the step, at an f32 operand of exactly 0
        reason: mismatch
        ordinary: fails
      symmetric_shortcut:
        kind: Zero point
        does: Ignores b's zero point when a's is 0
        reason: mismatch
      no_left_shift:
        kind: Rounding of the result
        does: Ignores the shift of a multiplier above 1
        reason: mismatch
      requantization_floors:
        kind: Rounding of the result
        does: Requantizes by rounding down
        reason: mismatch
      requantization_truncates:
        kind: Rounding of the result
        does: Requantizes by rounding towards zero
        reason: mismatch
      bf16_truncated:
        kind: Rounding of the result
        does: Truncates to bf16
        reason: mismatch
    correct:
      summed_backwards: Sums from the last term
      order_varies: Sums in another order on each call
      declared_half_sums: Sums f16 in f16, and declares it
      rounded_twice: Requantizes in fixed point with two roundings, as gemmlowp does
      output_as_scratch: Writes each output twice
  pool2d:
    ordinary: {op: pool2d, mode: [max, avg], shape: [1, 8, 8, 8], kernel: 2, stride: 2}
    faults:
      padding_into_max:
        kind: Padding read into a max, min or integer sum
        does: Takes row padding into a max that ignores NaN
        reason: padding_read
      padding_into_integer_sum:
        kind: Padding read into a max, min or integer sum
        does: Takes row padding into a quantized average
        reason: padding_read
      divisor_counts_overhang:
        kind: Average's divisor
        does: Counts what `ceil_mode` adds beyond the border
        reason: mismatch
      divisor_ignores_dilation:
        kind: Average's divisor
        does: Counts real elements as if there were no dilation
        reason: mismatch
      border_not_zero_point:
        kind: Zero point
        does: Averages a counted border as 0
        reason: mismatch
      max_from_flt_min:
        kind: Starting value or ties
        does: Starts a max from FLT_MIN in windows of more than 16
        reason: mismatch
      max_from_minus_65504:
        kind: Starting value or ties
        does: Starts a max from f16's lowest value
        reason: mismatch
        ordinary: fails
      average_floors:
        kind: Rounding of the result
        does: Rounds a quantized average down
        reason: mismatch
    correct:
      times_reciprocal: Multiplies by the divisor's reciprocal
  binary:
    ordinary: {op: binary, fn: [add, sub, mul], shape: [8, 16]}
    faults:
      input_padding_cleared:
        kind: Vector tail stored into padding
        does: Zeroes an input's padding
        reason: padding_write
      store_past_end:
        kind: Store outside the buffer
        does: Stores one element past the buffer
        reason: out_of_bounds
      store_before_start:
        kind: Store outside the buffer
        does: Backs a tail of three up before the buffer
        reason: out_of_bounds
      read_past_end:
        kind: Read outside the buffer
        does: Loads a whole last vector and discards the rest
        reason: out_of_bounds
      read_before_start:
        kind: Read outside the buffer
        does: Backs a short row's load up before its start
        reason: out_of_bounds
      overread_understated:
        kind: Read outside the buffer
        does: Reads one element further than it declares
        reason: out_of_bounds
      input_negated:
        kind: Input modified
        does: Negates b's tail in place to subtract it
        reason: input_modified
      output_holds_b_first:
        kind: In place
        does: Copies b to the output before it reads a
        reason: mismatch
      operands_swapped:
        kind: Axes, sides or operands mixed up
        does: Swaps the operands when the first is broadcast
        reason: mismatch
      reciprocal_estimate:
        kind: Lost precision or range
        does: Divides with an 18-bit reciprocal
        reason: mismatch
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
      aligned_load:
        kind: Alignment assumed
        does: Uses a load that faults unless it is aligned
        reason: crash
      tail_overlaps:
        kind: In place
        does: Ends a row with a vector that overlaps the one before
        reason: mismatch
      leaky_relu_by_max:
        kind: Axes, sides or operands mixed up
        does: Computes max(x, alpha x), which is wrong for alpha above 1
        reason: mismatch
      gelu_by_tanh:
        kind: Lost precision or range
        does: Uses the tanh approximation of GELU
        reason: mismatch
      tanh_overflows:
        kind: Lost precision or range
        does: Computes tanh from exp(2x), which overflows
        reason: mismatch
      relu_by_sign:
        kind: Lost precision or range
        does: Computes relu from x / abs(x), which is NaN at exactly 0
        reason: mismatch
        ordinary: fails
      wraps_around:
        kind: Lost precision or range
        does: Does not saturate a quantized result
        reason: mismatch
      divides_by_zero:
        kind: Crash or endless loop
        does: Divides by the number of whole vectors in a row
        reason: crash
    correct:
      tail_overlaps_out_of_place: Ends a row with an overlapping vector, except in place
      declared_alignment: Uses aligned loads, and asks for the alignment
      declared_padding: Works in whole vectors, and asks for the padding
      sigmoid_by_tanh: Computes the sigmoid through tanh
      flushes_to_zero: Flushes subnormal results
  softmax:
    ordinary: {op: softmax, shape: [8, 16], fill: {src: {range: [-2, 2]}}}
    faults:
      max_skips_tail:
        kind: Row or channel tail
        does: Leaves a line's tail out of the max
        reason: mismatch
      terms_kept_in_output:
        kind: In place
        does: Keeps exponentials in the output, then reads the input again
        reason: mismatch
      max_from_zero:
        kind: Starting value or ties
        does: Starts the max from 0
        reason: mismatch
      max_not_subtracted:
        kind: Lost precision or range
        does: Does not subtract the max
        reason: mismatch
      log_of_quotient:
        kind: Lost precision or range
        does: Takes the log of a share that may underflow
        reason: mismatch
      exponent_clamped:
        kind: Lost precision or range
        does: Clamps exponents at -20
        reason: mismatch
      epsilon_in_divisor:
        kind: Lost precision or range
        does: Adds 1e-5 to the divisor
        reason: mismatch
    correct:
      one_pass: Rescales its sum as it meets larger values
  reduce:
    ordinary: {op: reduce, fn: [sum, max], shape: [8, 16], axes: [1]}
    faults:
      padding_into_min:
        kind: Padding read into a max, min or integer sum
        does: Takes one element of padding into a min
        reason: padding_read
      tail_of_33:
        kind: Row or channel tail
        does: Leaves the last term out of a max or min of 32 n + 1
        reason: mismatch
      tie_loses:
        kind: Starting value or ties
        does: Takes an f32 max of three wrongly when two tie
        reason: mismatch
      min_from_1e9:
        kind: Starting value or ties
        does: Starts a min from 1e9
        reason: mismatch
      partial_sums_in_bf16:
        kind: Lost precision or range
        does: Rounds to bf16 after every 64 terms
        reason: mismatch
      term_counted_twice:
        kind: Dropped or repeated term
        does: Counts the 1,001st term twice
        reason: mismatch
    correct:
      summed_pairwise: Sums as a tree
      terms_scaled_first: Scales each term of a mean
  concat:
    ordinary: {op: concat, shapes: [[4, 8], [4, 8]], axis: 1}
    faults:
      third_input_offset:
        kind: Offset
        does: Gives the third input the second's offset
        reason: padding_read
      at_most_eight_inputs:
        kind: Output not written
        does: Copies the first eight inputs only
        reason: unwritten

opencl:
  permute:
    ordinary: {op: permute, shape: [32, 32], perm: [1, 0]}
    faults:
      tail_into_padding:
        kind: Vector tail stored into padding
        does: Stores a whole last vector where the row's padding has room
        reason: padding_write
      store_past_end:
        kind: Store outside the buffer
        does: Stores one element past the buffer
        reason: out_of_bounds
      read_past_end:
        kind: Read outside the buffer
        does: Loads whole vectors into the tile
        reason: out_of_bounds
      offset_twice:
        kind: Offset
        does: Counts an offset of 1 twice, after the first plane
        reason: [padding_read, mismatch, out_of_bounds]
      range_rounded_down:
        kind: Split of the work
        does: Rounds a long range down to pairs of columns
        reason: unwritten
      no_barrier:
        kind: Missing barrier
        does: Skips the barrier when the tile is partly filled
        reason: race
        options: [--oclgrind]
      one_tuning:
        kind: One implementation or tuning
        does: Is right only for the default tile size
        reason: mismatch
        tuning: "{TILE: 16}"
      index_16_bits:
        kind: Index overflow
        does: Keeps an index in 16 bits
        reason: [mismatch, padding_read]
      quiets_nan:
        kind: Unit axes, permutations and bits
        does: Changes signalling NaNs
        reason: mismatch
        ordinary: fails
  matmul:
    ordinary: {op: matmul, m: 16, n: 16, k: 8}
    faults:
      padding_times_zero:
        kind: Padding multiplied by zero
        does: Multiplies a's padding by zero
        reason: padding_read
      batch_stride_from_rows:
        kind: Operand assumed dense
        does: Takes a's batch stride as rows times the row stride
        reason: [padding_read, mismatch, out_of_bounds]
      bias_offset_ignored:
        kind: Offset
        does: Ignores the bias's offset
        reason: padding_read
      old_output_times_zero:
        kind: Old output read
        does: Adds 0 times the old output in the last tile of rows
        reason: stale_state
      workspace_tail_unset:
        kind: Workspace
        does: Multiplies an unset tail of the workspace by zero
        reason: stale_state
      workspace_too_small:
        kind: Workspace
        does: Leaves the tail out of the workspace's size
        reason: out_of_bounds
      variable_input_packed_once:
        kind: State kept between calls
        does: Packs a batched b once, though it is not constant
        reason: stale_state
      input_cleared:
        kind: Input modified
        does: Clears a row of b while packing it
        reason: input_modified
      no_second_barrier:
        kind: Missing barrier
        does: Refills the tiles while others still read them
        reason: race
        options: [--oclgrind]
      inputs_as_tf32:
        kind: Lost precision or range
        does: Rounds one operand to 11 bits when k exceeds 64
        reason: mismatch
      dropped_term:
        kind: Dropped or repeated term
        does: Drops the 513th term
        reason: mismatch
  conv2d:
    ordinary: {op: conv2d, dtype: qasymm8, shape: [1, 8, 8, 8], out_channels: 8, kernel: 1}
    faults:
      channel_tail:
        kind: Row or channel tail
        does: Drops a channel when 15 are left over
        reason: mismatch
      border_wider_than_kernel:
        kind: Wide border
        does: Moves a window that lies wholly in the bottom border back in
        reason: mismatch
      stride_axes_mixed:
        kind: Axes, sides or operands mixed up
        does: Uses the height's stride for the width
        reason: mismatch
      border_not_zero_point:
        kind: Zero point
        does: Fills the left border with 0
        reason: mismatch
      sum_saturates:
        kind: Lost precision or range
        does: Saturates the sum at 20 bits
        reason: mismatch
      requantization_floors:
        kind: Rounding of the result
        does: Requantizes by rounding down
        reason: mismatch
        ordinary: fails
  image:
    ordinary: {op: conv2d, layout: nhwc, shape: [1, 16, 4, 4], out_channels: 8, kernel: 1}
    needs: intel
    faults:
      origin_ignored:
        kind: Image pitch or origin
        does: Ignores the weights' left padding in the image's coordinates
        reason: padding_read
      pitch_ignores_right_padding:
        kind: Image pitch or origin
        does: Derives the pitch without the right padding already there
        reason: [padding_read, mismatch]
  pool2d:
    ordinary: {op: pool2d, mode: avg, shape: [1, 8, 8, 8], kernel: 2, stride: 2}
    faults:
      padding_into_max:
        kind: Padding read into a max, min or integer sum
        does: Takes bottom padding into a max that ignores NaN
        reason: padding_read
      divisor_counts_overhang:
        kind: Average's divisor
        does: Counts what `ceil_mode` adds beyond the border
        reason: mismatch
      max_from_minus_65504:
        kind: Starting value or ties
        does: Starts a max from f16's lowest value
        reason: mismatch
  activation:
    ordinary: {op: activation, fn: leaky_relu, shape: [8, 16]}
    faults:
      index_in_vectors:
        kind: Alignment assumed
        does: Counts a row's start in whole vectors
        reason: [padding_read, mismatch]
      tail_overlaps:
        kind: In place
        does: Ends a row with a vector that overlaps the one before
        reason: mismatch
      variant_does_not_build:
        kind: Wrong `validate`
        does: Accepts a single element, for which it does not compile
        reason: error
      endless_loop:
        kind: Crash or endless loop
        does: Counts a row's length down by 4 until it is exactly 0
        reason: timeout

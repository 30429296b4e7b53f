# Faults of the libraries behind the adapters, for --known-failures. Each `why` starts with the fault's name in
# docs/measurements/library-faults.md. An entry names what its fault needs, so that it hides as little else as it can.

- backend: &onednn [onednn, onednn3]
  match: {op: [permute, concat], dtype: f16}
  reason: mismatch
  detail: random-bit data
  why: "f16-reorder: values pass through f32 arithmetic, which changes -0 and NaNs"
- backend: *onednn
  match: {op: [permute, concat], dtype: bf16}
  reason: mismatch
  detail: random-bit data
  why: "bf16-reorder: values pass through f32, which flushes subnormals and changes NaNs"
- backend: *onednn
  match: {op: permute, dtype: s32}
  when: src_count % 64 == 0
  reason: mismatch
  why: "s32-8x8: an 8 by 8 transposition of 32-bit integers passes through f32"
- backend: *onednn
  match: {op: binary}
  when: a_count == 1 && a_stride0 > 1 || b_count == 1 && b_stride0 > 1
  reason: crash
  why: "single-element-binary: creating the primitive for a strided tensor of one element may crash"
- backend: *onednn
  match: {op: binary}
  when: >
    a_shape0 == 1 && a_stride0 > a_count || b_shape0 == 1 && b_stride0 > b_count ||
    a_shape1 == 1 && a_stride1 > a_stride0 || b_shape1 == 1 && b_stride1 > b_stride0 ||
    a_shape2 == 1 && a_stride2 > a_stride1 || b_shape2 == 1 && b_stride2 > b_stride1
  reason: [mismatch, unwritten]
  why: "unit-axis-stride: the stride of an axis of extent 1 is taken for the size of what lies inside it"
- backend: *onednn
  match: {op: pool2d, dtype: [qasymm8, qasymm8_signed, u8, s8]}
  when: src_shape1 < 32
  detail: in the guard page before the start
  why: "pooling-underread: a vector that ends with the first pixel's channels starts before the buffer"
- backend: *onednn
  match: {op: activation}
  when: >
    src_rank == 6 && !(src_dense && dst_dense &&
    min(src_stride0, src_stride1, src_stride2, src_stride3, src_stride4, src_stride5) > 0)
  why: "rank-6-eltwise: strides are misapplied"
- backend: *onednn
  match: {op: [conv2d, matmul]}
  when: dst_dtype == 's32'
  reason: mismatch
  detail: "`error_factor: "  # The advice that comes with a near miss.
  why: "rounded-s32-sum: the sum passes through f32"
- backend: *onednn
  version: without VNNI
  match: {op: [conv2d, matmul]}
  when: dtype == 'qasymm8' || dtype == 'qasymm8_signed' || dtype == 'u8' || dtype == 's8'
  reason: mismatch
  why: "saturated-pairs: two 8-bit products are summed in 16 bits, or the weights are halved to avoid that"
- backend: *onednn
  match: {op: permute, dtype: [f32, s32]}
  when: >
    src_block_items * dst_block_items > 1 ||
    max(src_stride0, src_stride1, src_stride2, src_stride3, src_stride4, src_stride5,
        dst_stride0, dst_stride1, dst_stride2, dst_stride3, dst_stride4, dst_stride5) > 100000000
  reason: mismatch
  detail: random-bit data
  why: &reference_reorder "reference-reorder: the reference code passes values through f32"
- backend: *onednn
  match: {op: concat, dtype: [f32, s32]}
  when: >
    max(src0_block_items, src1_block_items, src2_block_items, src3_block_items, dst_block_items) > 1 ||
    max(src0_span, src1_span, src2_span, src3_span, dst_span) > 100000000
  reason: mismatch
  detail: random-bit data
  why: *reference_reorder
- backend: *onednn
  match: {op: concat}
  when: dst_count == 0 && dst_block_items > 1
  detail: at address 0x0
  why: "empty-blocked-concat: it follows a null pointer"
- backend: *onednn
  match: {op: binary}
  when: a_itemsize == 1 && a_format != dst_format
  reason: [mismatch, padding_write]
  why: "binary-dst-format: an 8-bit dst is written in the format of a"
# An expression cannot count a format's blocks, so this leaves out only the usual formats that have one.
- backend: *onednn
  match: {op: softmax}
  when: >
    dst_block[axis] % 4 == 0 && dst_block[axis] > 4 && src_format == dst_format &&
    dst_format != 'aBcd8b' && dst_format != 'aBcd16b'
  reason: [mismatch, unwritten, padding_write]
  why: "softmax-nested-blocks: of an axis that is split twice, only the innermost block is heeded"
- backend: *onednn
  version: "2."
  match: {op: matmul}
  when: min(m, n, k) == 1 && min(a_stride1, b_stride1, dst_stride1) == 1
  reason: error
  detail: could not execute a primitive
  why: "unit-axis-matmul: the stride of an axis of extent 1 is taken for a leading dimension, and found too small"
- backend: *onednn
  match: {op: matmul, k: 0}
  reason: [unwritten, stale_state]
  why: "empty-sum: a product of no terms leaves dst unwritten"
- backend: *onednn
  match: {op: matmul}
  when: >
    dtype == 'qasymm8_signed' && b_zero_point != 0 &&
    max(a_stride1, b_stride1, dst_stride1) > 100000000
  reason: [unwritten, mismatch, error, timeout]
  why: "long-row-matmul: a copy of each operand, gaps and all, cannot be allocated"

- backend: *onednn
  version: "2."
  match: {op: activation}
  when: src_rank == 1 && src_stride0 != 1
  reason: [unwritten, mismatch]
  why: "rank-1-eltwise: nothing is computed for a strided vector"
- backend: *onednn
  version: "2."
  match: {op: binary}
  when: a_dtype == 'f32' && b_dtype == 'bf16'
  detail: past the end of b's buffer
  why: "bf16-operand-overread: a whole vector is loaded from the end of b"
- backend: *onednn
  version: "2."
  match: {op: softmax}
  when: dst_block_items == 4 && dst_block[axis] == 4 && dst_shape[axis] % 4 != 0
  detail: tail lane
  why: "softmax-tail-lanes: the tail lanes of a block of 4 are not set to zero"
- backend: *onednn
  version: "2."
  match: {op: binary}
  when: dst_rank == 1 && dst_block_items > 1
  detail: tail lane
  why: "binary-tail-lanes: the tail lanes of a vector are not set to zero"
- backend: *onednn
  version: "2."
  match: {op: matmul}
  when: dst_count == 0 || a_count == 0
  detail: SIGFPE
  why: "empty-matmul: it divides by an extent of 0"
- backend: *onednn
  version: "2."
  match: {op: concat}
  when: >
    src0_count == 0 || src1_rank > 0 && src1_count == 0 || src2_rank > 0 && src2_count == 0 ||
    src3_rank > 0 && src3_count == 0
  detail: SIGFPE
  why: &empty_reorder "empty-reorder: it divides by an extent of 0"
- backend: *onednn
  version: "2."
  match: {op: permute}
  when: src_count == 0
  detail: SIGFPE
  why: *empty_reorder

- backend: *onednn
  version: "3."
  match: {op: conv2d, layout: nchw, dtype: [qasymm8, qasymm8_signed]}
  when: src_shape1 == 1 && src_zero_point != 0
  impl: direct
  why: "one-channel-nchw: with a zero point on src, dst is partly wrong and partly unwritten"
- backend: *onednn
  version: "3."
  match: {op: conv2d, dtype: [f32, bf16]}
  when: >
    batch > 1 && dst_stride0 > dst_count / batch &&
    max(dst_shape1 * dst_stride1, dst_shape2 * dst_stride2) == dst_count / batch
  impl: direct
  reason: padding_write
  why: "batch-stride: the distance between dst's images is ignored"
- backend: *onednn
  version: "3."
  match: {op: matmul, n: 1}
  when: (dtype == 'qasymm8_signed' || dtype == 's8') && dst_stride1 > 1
  reason: padding_write
  why: "one-column-matmul: the distance between dst's rows is ignored"
- backend: *onednn
  version: "3."
  match: {op: softmax}
  when: src_shape[axis] == 1 && src_stride[axis] > 1
  reason: [unwritten, mismatch]
  why: "unit-axis-softmax: nothing is computed along a strided axis of extent 1"

- backend: xnnpack
  match: {op: pool2d, mode: max}
  when: dilation_h * dilation_w > 1
  why: "dilated-max-pooling: a border's place is taken by a pixel outside the window, or outside the image"
- backend: xnnpack
  match: {op: [pool2d, reduce], dtype: f16}
  impl: global_average_pooling
  reason: mismatch
  detail: [got inf, got -inf, got nan, got -nan]
  why: "f16-mean: the sum overflows before it is divided"
- backend: xnnpack
  match: {op: matmul, dtype: f32}
  when: n > 16 && k % 4 != 0
  reason: [mismatch, out_of_bounds, padding_read]
  why: "threaded-fully-connected: with several threads, later columns get the wrong weights"

- backend: acl
  match: {op: permute, dtype: [u64, s64, f64]}
  reason: error
  why: "wide-permute: validate accepts what configure refuses"
- backend: acl
  match: {op: concat, dtype: [bf16, qs8, qs16, u64, s64, f64]}
  when: dst_rank - axis >= 3
  detail: Unsupported data type
  why: "wide-concat: validate accepts what configure refuses"
- backend: acl
  match: {op: activation, fn: [relu, relu6], dtype: &quantized [qasymm8, qasymm8_signed]}
  reason: mismatch
  why: "truncated-relu: the result is rounded towards zero"
- backend: acl
  match: {op: [conv2d, matmul], bias: true, dtype: f32}
  detail: past the end of bias's buffer
  why: "bias-overread: whole vectors are loaded past the bias's end"
- backend: acl
  match: {op: matmul, dtype: *quantized}
  detail: past the end of a's buffer
  why: "input-overread: memory past a's end is read"

- backend: acl
  match: {op: pool2d, mode: avg, dtype: *quantized}
  when: src_zero_point != 0
  reason: mismatch
  why: "pooling-zero-point: src's zero point is truncated when it is rescaled"
- backend: acl
  match: {op: pool2d, mode: avg, dtype: *quantized}
  reason: mismatch
  why: "pooling-rounding: the average is rounded to src's steps before it is rescaled"
- backend: acl
  match: {op: pool2d, layout: nchw, ceil_mode: true}
  when: >
    (dst_shape3 - 1) * stride_w + kernel_w > pad_left + src_shape3 + pad_right ||
    (dst_shape2 - 1) * stride_h + kernel_h > pad_top + src_shape2 + pad_bottom
  why: "ceil-pooling: a window that reaches beyond the border takes what lies there"

- backend: acl
  match: {op: conv2d, layout: nhwc}
  when: dst_padding_top + dst_padding_bottom > 0
  impl: &gemm [NEGEMMConvolutionLayer, NEConvolutionLayer]
  reason: padding_write
  why: "padded-output-rows: dst is written as if it had no top or bottom padding"
- backend: acl
  match: {op: conv2d, layout: nhwc, kernel: 1, stride: 1}
  when: src_padding_top + src_padding_bottom > 0
  impl: *gemm
  why: "padded-input-rows: src is read as if it had no top or bottom padding"
- backend: acl
  match: {op: conv2d, dtype: *quantized}
  impl: *gemm
  reason: timeout
  why: "quantized-hang: a small convolution on many threads never returns"
- backend: acl
  match: {op: conv2d}
  when: pad_left != pad_right || pad_top != pad_bottom
  impl: [NEWinogradConvolutionLayer, NEConvolutionLayer]
  reason: [unwritten, mismatch]
  why: "one-sided-winograd: a border on one side only is ignored"
- backend: acl
  match: {op: conv2d, layout: nchw}
  when: pad_right >= kernel_w
  impl: NEDirectConvolutionLayer
  reason: mismatch
  why: "wide-direct-border: an output whose window lies wholly in the border gets a pixel's value"
- backend: acl
  match: {op: conv2d, layout: nhwc, out_channels: 1000..99999999}
  impl: NEDirectConvolutionLayer
  detail: before the start of weights's buffer
  why: "direct-overflow: the weights are padded beyond 2 GiB"
- backend: acl
  match: {op: conv2d, bias: true}
  when: bias_padding_left > 0
  impl: NEDepthwiseConvolutionLayer
  reason: padding_read
  why: "depthwise-bias-offset: the bias is read from the start of its padding"
- backend: acl
  match: {op: conv2d, layout: nhwc}
  when: pad_left >= kernel_w
  impl: NEDepthwiseConvolutionLayer
  reason: [out_of_bounds, padding_read]
  why: "depthwise-border: a window that lies wholly in the border reads before the image"
- backend: acl
  match: {op: conv2d, layout: nhwc}
  when: src_shape2 == 1
  impl: NEDepthwiseConvolutionLayer
  reason: mismatch
  why: "depthwise-one-row: in an image of one row, other pixels are read than those of the window"
- backend: acl
  match: {op: conv2d, dtype: *quantized, per_channel: true, activation: relu6}
  impl: NEDepthwiseConvolutionLayer
  reason: mismatch
  why: "depthwise-relu6: negative results get through"
- backend: acl
  match: {op: conv2d}
  when: batch > 1
  impl: NEFFTConvolutionLayer
  why: "batched-fft: validate accepts a batch, and then configure fails or later images are wrong"
- backend: acl
  match: {op: conv2d, out_channels: 1}
  impl: NEFFTConvolutionLayer
  reason: [unwritten, mismatch]
  why: "one-filter-fft: with a single filter, dst is wrong or unwritten"
# The library rounds a row's length up to one that it can transform, so an even one may become odd too.
- backend: acl
  match: {op: conv2d}
  when: (src_shape3 + kernel_w - 1) % 2 == 1 || src_shape3 + kernel_w > 26
  impl: NEFFTConvolutionLayer
  reason: mismatch
  why: "odd-fft: rows that are transformed at an odd length are wrong"
- backend: acl
  match: {op: conv2d}
  impl: NEFFTConvolutionLayer
  reason: [race, mismatch, stale_state, padding_read, out_of_bounds]  # By chance it can pass for any of these.
  why: "threaded-fft: with several threads, the first element of some rows is lost"

- backend: torch
  match: {op: softmax, log: true, dtype: [f16, bf16]}
  reason: mismatch
  why: "log-softmax-16: the sum and its logarithm are rounded to 16 bits"
- backend: torch
  match: {op: softmax, dtype: [f16, bf16]}
  when: axis < src_rank - 1
  reason: mismatch
  why: "outer-softmax-16: results are rounded to 16 bits before the last step"
- backend: torch
  match: {op: batch_norm, dtype: [f16, bf16]}
  reason: mismatch
  why: "strided-batch-norm-16: for a strided input, the reciprocal of the deviation is rounded to 16 bits"
- backend: torch
  match: {op: norm, fn: [group, instance]}
  when: src_rank >= 4 && src_stride1 < src_stride[-1] + (src_shape1 == 1)
  reason: mismatch
  why: "nhwc-group-norm: the variance is the mean square less the squared mean"
- backend: torch
  match: {op: conv_transpose, dtype: [f16, bf16]}
  reason: mismatch
  why: "transposed-sums-16: the terms of different taps are added in 16 bits"
- backend: torch
  match: {op: resize, mode: [linear, cubic], dtype: [f16, bf16]}
  reason: mismatch
  why: "resize-weights-16: the weights are rounded to 16 bits"

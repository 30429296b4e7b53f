# Faults of the libraries behind the adapters, for --known-failures. Each `why` starts with the fault's name in
# docs/library-faults.md. A `match` can only list values, so most also cover cases that pass.

- backend: onednn
  match: &f16_move {op: [permute, concat], dtype: f16}
  reason: mismatch
  why: &f16_reorder "f16-reorder: values pass through f32 arithmetic, which changes -0 and NaNs"
- {backend: onednn3, match: *f16_move, reason: mismatch, why: *f16_reorder}

- backend: onednn
  match: {op: permute, dtype: [s32, u32]}
  reason: mismatch
  why: "s32-8x8: an 8 by 8 transposition of 32-bit integers passes through f32"

- backend: onednn
  match: {op: binary, shape: [1]}
  reason: crash
  why: "single-element-binary: creating the primitive for strided tensors of one element may crash"

- backend: onednn
  match: &rank_6 {op: activation, shape: [1..999, 1..999, 1..999, 1..999, 1..999, 1..999]}
  why: "rank-6-eltwise: strides are misapplied"
- {backend: onednn3, match: *rank_6, why: "rank-6-eltwise: strides are misapplied"}

- backend: onednn3
  match: {op: conv2d, layout: nchw, dtype: [qasymm8, qasymm8_signed], shape: [1..999, 1, 1..999999, 1..999999]}
  impl: direct
  why: "one-channel-nchw: with a zero point on src, dst is partly wrong and partly unwritten"
- backend: onednn3
  match: {op: conv2d, layout: nchw, dtype: bf16, shape: [2..999, 1, 1..999999, 1..999999]}
  impl: direct
  reason: padding_write
  why: "batch-stride: the distance between dst's images is ignored"

- backend: xnnpack
  match: {op: pool2d, mode: max, dilation: [{h: 2..99, w: 1..99}, {h: 1, w: 2..99}]}
  why: "dilated-max-pooling: a border's place is taken by a pixel outside the window, or outside the image"
- backend: xnnpack
  match: {op: [pool2d, reduce], dtype: f16}
  impl: global_average_pooling
  reason: mismatch
  why: "f16-mean: the sum overflows before it is divided"

- backend: acl
  match: {op: permute, dtype: [u64, s64, f64]}
  reason: error
  why: "wide-permute: validate accepts what configure refuses"
- backend: acl
  match: {op: [conv2d, matmul], bias: true, dtype: f32}
  reason: out_of_bounds
  why: "bias-overread: whole vectors are loaded past the bias's end"
- backend: acl
  match: {op: matmul, dtype: [qasymm8, qasymm8_signed]}
  reason: out_of_bounds
  why: "input-overread: memory past a's end is read"
- backend: acl
  match: {op: conv2d, layout: nhwc, padding: [{dst: {top: 1..999}}, {dst: {bottom: 1..999}}]}
  reason: padding_write
  why: "padded-output-rows: dst is written as if it had no top or bottom padding"
- backend: acl
  match: {op: conv2d, shape: [2..999, 1..999999, 1..999999, 1..999999]}
  impl: NEFFTConvolutionLayer
  why: "batched-fft: validate accepts a batch, and then configure fails or later images are wrong"
- backend: acl
  match: {op: conv2d, shape: [1, 1..999999, 1..999999, 1]}
  impl: NEFFTConvolutionLayer
  reason: mismatch
  why: "narrow-fft: an image one pixel wide gives wrong values"
- backend: acl
  match: {op: pool2d, mode: avg, dtype: [qasymm8, qasymm8_signed]}
  reason: mismatch
  why: "pooling-zero-point: src's zero point is truncated when it is rescaled"

accepts: {dtype: f32}
require: [dst_rank <= 4, inputs <= 3]
tune: {GROUP: [64, 16, 256]}
launches:  # Each global size is rounded up to the local one, so the kernel checks its index.
  - entry: place
    args:
      - src0
      - long: src0_offset
      - long4: [src0_stride0, src0_stride1, src0_stride2, src0_stride3]
      - dst
      - long: dst_offset
      - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
      - long4: [src0_shape0, src0_shape1, src0_shape2, src0_shape3]
    global: [src0_count]
    local: [GROUP]
  - entry: place
    when: inputs > 1
    args:
      - src1
      - long: src1_offset
      - long4: [src1_stride0, src1_stride1, src1_stride2, src1_stride3]
      - dst
      - long: dst_offset + src0_shape[axis] * dst_stride[axis]
      - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
      - long4: [src1_shape0, src1_shape1, src1_shape2, src1_shape3]
    global: [src1_count]
    local: [GROUP]
  - entry: place
    when: inputs > 2
    args:
      - src2
      - long: src2_offset
      - long4: [src2_stride0, src2_stride1, src2_stride2, src2_stride3]
      - dst
      - long: dst_offset + (src0_shape[axis] + src1_shape[axis]) * dst_stride[axis]
      - long4: [dst_stride0, dst_stride1, dst_stride2, dst_stride3]
      - long4: [src2_shape0, src2_shape1, src2_shape2, src2_shape3]
    global: [src2_count]
    local: [GROUP]

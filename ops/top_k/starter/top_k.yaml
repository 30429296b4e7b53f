entry: top_k
accepts: {dtype: f32}
require: ["src_rank <= 4"]
args:
  - src
  - long: src_offset
  - long4: [src_stride0, src_stride1, src_stride2, src_stride3]
  - values
  - long: values_offset
  - long4: [values_stride0, values_stride1, values_stride2, values_stride3]
  - indices
  - long: indices_offset
  - long4: [indices_stride0, indices_stride1, indices_stride2, indices_stride3]
  - long4: [src_shape0, src_shape1, src_shape2, src_shape3]
  - long4: ["axis == 0", "axis == 1", "axis == 2", "axis == 3"]
  - long: k
  - int: largest
global: [src_count]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

entry: binary
accepts: {dtype: f32, fn: [add, mul], in_place: [false, true]}
require: [dst_rank <= 4]
defines: {OPERATOR: "fn == 'add' ? '+' : '*'"}
args:  # Broadcasting lines shapes up at their last axes, so these count from the end.
  - a
  - long: a_offset
  - long4: ["a_stride[-4]", "a_stride[-3]", "a_stride[-2]", "a_stride[-1]"]
  - long4: ["a_shape[-4]", "a_shape[-3]", "a_shape[-2]", "a_shape[-1]"]
  - b
  - long: b_offset
  - long4: ["b_stride[-4]", "b_stride[-3]", "b_stride[-2]", "b_stride[-1]"]
  - long4: ["b_shape[-4]", "b_shape[-3]", "b_shape[-2]", "b_shape[-1]"]
  - dst
  - long: dst_offset
  - long4: ["dst_stride[-4]", "dst_stride[-3]", "dst_stride[-2]", "dst_stride[-1]"]
  - long4: ["dst_shape[-4]", "dst_shape[-3]", "dst_shape[-2]", "dst_shape[-1]"]
global: [dst_count]
local: [GROUP]  # The global size is rounded up to it, so the kernel checks its index.
tune: {GROUP: [64, 16, 256]}

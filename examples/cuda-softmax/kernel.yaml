name: cuda-softmax
language: cuda
op: softmax
source: kernel.cu
entry: "softmax_rows<${src_ctype}, ${WIDTH}>"
accepts: {dtype: [f32, f16, bf16], log: false, in_place: [false, true]}
require:
  - src_rank == 2 && axis == 1
  - src_stride1 == 1 && dst_stride1 == 1
args:
  - pointer: src
  - long: src_stride0
  - pointer: dst
  - long: dst_stride0
  - int: src_shape1
grid: src_shape0
block: WIDTH
tune: {WIDTH: [128, 32, 512]}

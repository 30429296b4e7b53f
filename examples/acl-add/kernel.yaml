# A kernel in the conventions of the Arm Compute Library: strides and offsets in bytes, innermost axis first, and rows
# that are padded to whole vectors.
#     aclbench hunt --backend kernel.yaml --cases 150
#     aclbench run sweep.yaml --backend kernel.yaml
version: 1
name: acl-add
op: binary
source: kernel.cl
entry: add
accepts: {dtype: f32, fn: add, in_place: [false, true]}
let:
  width: "dst_shape[-1]"
  spare: "round_up(width, 4) - width"
padding: {right: spare}
allow: {padding_write: true}
require:
  - dst_rank <= 3
  - a_count == dst_count && b_count == dst_count  # It does not broadcast.
  - a_stride[-1] == 1 && b_stride[-1] == 1 && dst_stride[-1] == 1
  # A tensor with explicit strides cannot be given more padding.
  - a_padding_right >= spare && b_padding_right >= spare && dst_padding_right >= spare
  - a_span < 1 << 30 && b_span < 1 << 30 && dst_span < 1 << 30  # Byte offsets have 32 bits.
args:
  - a                                     # ptr
  - uint: a_stride[-1] * a_itemsize       # stride_x
  - uint: a_stride[-1] * a_itemsize * 4   # step_x
  - uint: a_stride[-2] * a_itemsize       # stride_y
  - uint: a_stride[-2] * a_itemsize       # step_y
  - uint: a_stride[-3] * a_itemsize       # stride_z
  - uint: a_stride[-3] * a_itemsize       # step_z
  - uint: a_offset * a_itemsize           # offset_first_element_in_bytes
  - b
  - uint: b_stride[-1] * b_itemsize
  - uint: b_stride[-1] * b_itemsize * 4
  - uint: b_stride[-2] * b_itemsize
  - uint: b_stride[-2] * b_itemsize
  - uint: b_stride[-3] * b_itemsize
  - uint: b_stride[-3] * b_itemsize
  - uint: b_offset * b_itemsize
  - dst
  - uint: dst_stride[-1] * dst_itemsize
  - uint: dst_stride[-1] * dst_itemsize * 4
  - uint: dst_stride[-2] * dst_itemsize
  - uint: dst_stride[-2] * dst_itemsize
  - uint: dst_stride[-3] * dst_itemsize
  - uint: dst_stride[-3] * dst_itemsize
  - uint: dst_offset * dst_itemsize
  - uint: ceil_div(width, 4)
global: ["ceil_div(width, 4)", "dst_shape[-2]", "dst_shape[-3]"]
local: [16, 1, 1]

// dst = a + b, in the conventions of the Arm Compute Library.
// x is the innermost axis. A stride is the bytes between neighbouring elements, and a step the bytes between the
// elements of neighbouring work-items.

#define TENSOR3D(name)                                                                           \
    global uchar* name##_ptr, uint name##_stride_x, uint name##_step_x, uint name##_stride_y,    \
        uint name##_step_y, uint name##_stride_z, uint name##_step_z,                            \
        uint name##_offset_first_element_in_bytes

// The first element of this work-item.
#define OWN_ELEMENT(name)                                                                        \
    ((global float*)(name##_ptr + name##_offset_first_element_in_bytes + x * name##_step_x +     \
                     y * name##_step_y + z * name##_step_z))

// A work-item adds four elements. The last vector of a row may reach into the row's padding.
kernel void add(TENSOR3D(a), TENSOR3D(b), TENSOR3D(dst), uint vectors_in_row)
{
    const uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= vectors_in_row)
        return;
    vstore4(vload4(0, OWN_ELEMENT(a)) + vload4(0, OWN_ELEMENT(b)), 0, OWN_ELEMENT(dst));
}

// Whether a is larger than b. A NaN is larger than any number.
bool exceeds(float a, float b)
{
    return a > b || (isnan(a) && !isnan(b));
}

// Each element counts those that come before it, which gives its rank. `along` is 1 on the axis and 0 on the others.
kernel void top_k(global const float* src, long src_offset, long4 src_stride,
                  global float* values, long values_offset, long4 values_stride,
                  global long* indices, long indices_offset, long4 indices_stride,
                  long4 shape, long4 along, long k, int largest)
{
    const long position = get_global_id(0);
    if (position >= shape.s0 * shape.s1 * shape.s2 * shape.s3)
        return;
    const long4 at = coordinates(position, shape);
    const long4 line = at * (1 - along);
    const long index = distance_to(at, along);
    const float own = src[src_offset + distance_to(at, src_stride)];
    long rank = 0;
    for (long i = 0; i < distance_to(shape, along) && rank < k; ++i) {
        const float other = src[src_offset + distance_to(line + i * along, src_stride)];
        const bool better = largest ? exceeds(other, own) : exceeds(own, other);
        const bool worse = largest ? exceeds(own, other) : exceeds(other, own);
        rank += better || (!worse && i < index);
    }
    if (rank < k) {
        values[values_offset + distance_to(line + rank * along, values_stride)] = own;
        indices[indices_offset + distance_to(line + rank * along, indices_stride)] = index;
    }
}

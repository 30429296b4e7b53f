// What the kernels of conv2d and matmul share. Both are batches of matrix products whose left operand is gathered
// through a window; a matmul's window has one tap. The host's side is ops/kernels/opencl/product.h.
//
// One of F32, F16, BF16 and QUANTIZED is defined. Sums are of value_t: floats, or integers less their zero points.

#if defined(QUANTIZED)
typedef uchar stored_t;
typedef uchar4 stored4;
typedef int bias_t;
typedef long total_t;
#define VALUE(lanes) int##lanes
#else
#if defined(F32)
typedef float stored_t;
typedef float4 stored4;
#else
typedef ushort stored_t;
typedef ushort4 stored4;
#endif
typedef stored_t bias_t;
typedef float total_t;
#define VALUE(lanes) float##lanes
#endif
typedef VALUE() value_t;
typedef VALUE(4) value4;

// Flipping its top bit turns a signed byte into an unsigned one, so one program serves both.
typedef struct {
    int flip, zero_point;
} Coding;

// In b, `image` is the stride between columns, and y and x are the window's.
typedef struct {
    long offset, batch, image, y, x, channel;
} Layout;

typedef struct {
    Layout a, b, dst;
    long bias_offset, bias_stride;
    // A row is an (image, y, x) of dst. The sum runs over `depth` = (tap y, tap x, channel), with channels rounded up.
    Divisor out_w, out_h, kernel_w, padded_channels;
    uint batches, rows, columns, channels, depth, kernel_h;
    uint in_h, in_w, stride_y, stride_x, dilation_y, dilation_x, pad_top, pad_left;
    // `columns` where each batch has biases and scales of its own, as a convolution's groups have; else 0.
    uint batch_columns, has_bias, has_column_scales;
    // a and b have changed places, so biases and scales belong to rows. Only thin and bf16x6 allow for it.
    uint is_swapped;
    float scale, lowest, highest;
    Coding a_coding, b_coding, dst_coding;
} Product;

// Where a kernel finds b as a matrix, in panels of `width` columns, and how the sum is split between work-groups.
// If b lies along its terms, each column is a panel.
typedef struct {
    long b_offset, b_batch, b_panel, b_row;
    // In the workspace, as [split][batch][row][padded column].
    long partial_offset;
    // In the workspace, in words: the main kernel's own data.
    long own_offset;
    // The sizes of the operands' whole buffers, or 0 for one that the product itself has put in the workspace.
    long a_bytes, b_bytes;
    Divisor width, column_tiles, row_tiles, splits;
    uint padded_columns, padded_depth, split_depth;
    // How many terms of each column may be read.
    uint b_terms;
    // The number of tiles times that of splits, and how many rows of tiles make a band. See banded_share.
    uint shares, band;
    // dst may be written in aligned vectors of columns.
    uint aligned_dst;
} Schedule;

// Whether the sums go to the workspace, from where `finish_sums` writes dst.
#define HAS_LAST_STAGE(s) (GIVES_SUMS || (s).splits.value > 1)

INLINE value4 decode4(stored4 stored, Coding coding) {
#if defined(F32)
    return stored;
#elif defined(F16)
    return vload_half4(0, (const half*)&stored);
#elif defined(BF16)
    return as_float4(convert_uint4(stored) << 16);
#else
    return (convert_int4(stored) ^ coding.flip) - coding.zero_point;
#endif
}

INLINE value_t decode(stored_t stored, Coding coding) {
#if defined(F16)
    return vload_half(0, (const half*)&stored);
#else
    return decode4((stored4)stored, coding).x;
#endif
}

INLINE stored_t stored_zero(Coding coding) {
#if defined(QUANTIZED)
    return coding.zero_point ^ coding.flip;
#else
    return 0;
#endif
}

// Four aligned elements, or zeros. Narrow ones are chosen as whole words, which spares a GPU taking them apart.
INLINE stored4 load4_if(bool wanted, global const stored_t* from, Coding coding) {
#if defined(F32)
    return wanted ? *(global const float4*)from : (float4)0;
#elif defined(QUANTIZED)
    return as_uchar4(wanted ? *(global const uint*)from : stored_zero(coding) * 0x01010101u);
#else
    const uint2 words = wanted ? *(global const uint2*)from : (uint2)0;
    return (ushort4)((ushort)words.x, (ushort)(words.x >> 16), (ushort)words.y, (ushort)(words.y >> 16));
#endif
}

// Loads four elements `stride` apart, of which `count` exist. If they are `aligned`, they are one vector and all exist.
INLINE stored4 load_quad(global const stored_t* from, index_t first, index_t stride, uint count, bool wanted,
                         bool aligned, Coding coding) {
    if (aligned) {
        return load4_if(wanted, from + first, coding);
    }
    const stored_t zero = stored_zero(coding);
    return (stored4)(wanted ? from[first] : zero, (wanted & (count > 1)) ? from[first + stride] : zero,
                     (wanted & (count > 2)) ? from[first + 2 * stride] : zero,
                     (wanted & (count > 3)) ? from[first + 3 * stride] : zero);
}

INLINE stored_t encode(float result, Coding coding) {
#if defined(F32)
    return result;
#elif defined(F16)
    ushort bits;
    vstore_half_rte(result, 0, (half*)&bits);
    return bits;
#elif defined(BF16)
    const uint bits = as_uint(result);
    return isnan(result) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#else
    return (convert_int_rte(result) + coding.zero_point) ^ coding.flip;
#endif
}

// A position in a, or a step from one. Coordinates in the border are negative, and so wrap to large ones.
typedef struct {
    index_t index;
    uint y, x;
} Spot;

// The corner of a row's window.
INLINE Spot window_of(const Product* p, uint batch, uint row) {
    Spot spot;
    spot.x = take_digit(&row, p->out_w) * p->stride_x - p->pad_left;
    spot.y = take_digit(&row, p->out_h) * p->stride_y - p->pad_top;
    spot.index = p->a.offset + batch * (index_t)p->a.batch + row * (index_t)p->a.image +
                 (int)spot.y * (index_t)p->a.y + (int)spot.x * (index_t)p->a.x;
    return spot;
}

// The step from a window's corner to term k of the sum. Past the sum's end it leads outside every image.
// ONE_TAP says that the window is a single pixel with no border.
INLINE Spot step_to(const Product* p, uint k, uint* channel) {
#if ONE_TAP
    *channel = k;
    const Spot step = {k * (index_t)p->a.channel, k < p->depth ? 0 : 0x80000000u, 0};
#else
    uint tap = k;
    *channel = take_digit(&tap, p->padded_channels);
    Spot step;
    step.x = take_digit(&tap, p->kernel_w) * p->dilation_x;
    step.y = k < p->depth ? tap * p->dilation_y : 0x80000000u;
    step.index = step.y * (index_t)p->a.y + step.x * (index_t)p->a.x + *channel * (index_t)p->a.channel;
#endif
    return step;
}

INLINE bool is_inside(const Product* p, Spot window, Spot step) {
#if ONE_TAP
    return step.y == 0;
#else
    return (window.y + step.y < p->in_h) & (window.x + step.x < p->in_w);
#endif
}

// Where term k of a column lies in b as it was given.
INLINE index_t index_in_b(const Product* p, uint batch, uint column, uint k, uint* channel) {
    *channel = take_digit(&k, p->padded_channels);
    const uint x = take_digit(&k, p->kernel_w);
    return p->b.offset + batch * (index_t)p->b.batch + column * (index_t)p->b.image + k * (index_t)p->b.y +
           x * (index_t)p->b.x + *channel * (index_t)p->b.channel;
}

// Terms first_k to end_k of one sum, one at a time. It is for methods whose own way turns an infinity into NaNs.
INLINE value_t direct_sum(const Product* p, global const stored_t* a, global const stored_t* b, uint batch, uint row,
                          uint column, uint first_k, uint end_k) {
    const Spot window = window_of(p, batch, row);
    value_t sum = 0;
    _Pragma("nounroll") for (uint k = first_k; k < end_k; ++k) {
        uint channel;
        const Spot step = step_to(p, k, &channel);
        const index_t from = index_in_b(p, batch, column, k, &channel);
        if (is_inside(p, window, step) & (channel < p->channels)) {
            sum += decode(a[window.index + step.index], p->a_coding) * decode(b[from], p->b_coding);
        }
    }
    return sum;
}

INLINE index_t dst_row(const Product* p, uint batch, uint row) {
    const uint x = take_digit(&row, p->out_w);
    const uint y = take_digit(&row, p->out_h);
    return p->dst.offset + batch * (index_t)p->dst.batch + row * (index_t)p->dst.image + y * (index_t)p->dst.y +
           x * (index_t)p->dst.x;
}

// What turns a column's sums into results.
typedef struct {
    value_t bias;
    float scale;
} Column;

// Columns' scales stand at the start of the workspace.
INLINE Column column_at(const Product* p, global const bias_t* bias, global const float* workspace, uint batch,
                        uint column) {
    const uint channel = batch * p->batch_columns + column;
    const bias_t stored = p->has_bias ? bias[(index_t)p->bias_offset + channel * (index_t)p->bias_stride] : 0;
#if defined(QUANTIZED)
    const Column terms = {stored, p->has_column_scales ? workspace[channel] : p->scale};
#else
    const Column terms = {decode(stored, p->dst_coding), 1};
#endif
    return terms;
}

INLINE bool is_clamped(const Product* p) {
    return p->lowest > -INFINITY || p->highest < INFINITY;
}

// Comparisons, unlike fmin and fmax, keep a NaN.
INLINE float clamped(const Product* p, float result) {
    result = result < p->lowest ? p->lowest : result;
    return result > p->highest ? p->highest : result;
}

INLINE stored_t result_of(const Product* p, total_t sum, Column column) {
#if defined(QUANTIZED)
    return encode(clamped(p, (float)(sum + column.bias) * column.scale), p->dst_coding);
#else
    return encode(clamped(p, sum + column.bias), p->dst_coding);
#endif
}

INLINE stored4 results_of(const Product* p, value4 sums, const Column columns[4]) {
    return (stored4)(result_of(p, sums.x, columns[0]), result_of(p, sums.y, columns[1]),
                     result_of(p, sums.z, columns[2]), result_of(p, sums.w, columns[3]));
}

// One work-group's share.
typedef struct {
    uint first_row, first_column, batch, split, first_k, end_k;
} Share;

// Groups that run together share their rows, so a is read from memory once.
INLINE Share share_of(const Schedule* s, uint group, uint tile_rows, uint tile_columns) {
    Share share;
    share.first_column = take_digit(&group, s->column_tiles) * tile_columns;
    share.first_row = take_digit(&group, s->row_tiles) * tile_rows;
    share.split = take_digit(&group, s->splits);
    share.batch = group;
    share.first_k = share.split * s->split_depth;
    share.end_k = min(share.first_k + s->split_depth, s->padded_depth);
    return share;
}

// Tiles that run together should cover few rows and few columns. So they go down a band of rows, and then across.
INLINE Share banded_share(const Schedule* s, uint number, uint tile_rows, uint tile_columns) {
    if (s->band > 1) {
        const uint across = s->column_tiles.value;
        const uint in_band = number % (across * s->row_tiles.value) % (across * s->band);
        const uint first_row = (number - in_band) / across % s->row_tiles.value;
        const uint rows = min(s->band, s->row_tiles.value - first_row);
        number += in_band % rows * across + in_band / rows - in_band;
    }
    return share_of(s, number, tile_rows, tile_columns);
}

INLINE index_t partial_row(const Product* p, const Schedule* s, uint split, uint batch, uint row) {
    return s->partial_offset + (((index_t)split * p->batches + batch) * p->rows + row) * s->padded_columns;
}

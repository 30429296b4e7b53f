// Faults of oneDNN 2.6 and 3.13, shown with nothing but oneDNN. docs/measurements/library-faults.md describes them.

#include <malloc.h>

#include <cstdint>
#include <cstdio>
#include <vector>

#include <dnnl.hpp>

#include "crashes.h"

namespace {

using dnnl::memory;
using Tag = memory::format_tag;
using Type = memory::data_type;

const dnnl::engine& cpu() {
    static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
    return engine;
}

template <typename T>
memory over(std::vector<T>& values, Type type, const memory::dims& shape, const memory::dims& strides) {
    return {{shape, type, strides}, cpu(), values.data()};
}

template <typename Primitive, typename... Arguments>
auto describe(const dnnl::primitive_attr& attributes, const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
    return typename Primitive::primitive_desc(cpu(), arguments..., attributes);
#else
    return typename Primitive::primitive_desc(typename Primitive::desc(arguments...), attributes, cpu());
#endif
}

void execute(const dnnl::primitive& primitive, const std::unordered_map<int, memory>& arguments) {
    dnnl::stream stream(cpu());
    primitive.execute(stream, arguments);
    stream.wait();
}

memory::dim dimension(const memory& tensor, int axis) {
#if DNNL_VERSION_MAJOR >= 3
    return tensor.get_desc().get_dims()[axis];
#else
    return tensor.get_desc().dims()[axis];
#endif
}

/// Announces a zero point, unless it is 0. Its value is an argument of the execution.
dnnl::primitive_attr zero_point_of(int argument, int32_t zero_point) {
    dnnl::primitive_attr attributes;
    if (zero_point != 0) {
#if DNNL_VERSION_MAJOR >= 3
        attributes.set_zero_points_mask(argument, 0);
#else
        attributes.set_zero_points(argument, 0, {DNNL_RUNTIME_S32_VAL});
#endif
    }
    return attributes;
}

void reorder(const memory& from, const memory& to) {
    execute(dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

template <typename T>
void report(const char* fault, const std::vector<T>& got, const std::vector<T>& right) {
    std::printf("%s: %s", fault, got == right ? "absent" : "PRESENT, got");
    for (size_t index = 0; got != right && index < got.size(); ++index) {
        std::printf(" %g", static_cast<double>(got[index]));
    }
    std::puts("");
}

void f16_reorder() {
    std::vector<uint16_t> src{0x8000, 0x7c01};  // -0 and a signalling NaN.
    std::vector<uint16_t> dst(2);
    reorder(over(src, Type::f16, {2}, {1}), over(dst, Type::f16, {2}, {1}));
    report("f16-reorder", dst, src);
}

void bf16_reorder() {
    std::vector<uint16_t> src{0x0001, 0x7f81};  // A subnormal and a signalling NaN.
    std::vector<uint16_t> dst(2);
    reorder(over(src, Type::bf16, {2}, {1}), over(dst, Type::bf16, {2}, {1}));
    report("bf16-reorder", dst, src);
}

void s32_transposition() {
    std::vector<int32_t> src(64, (1 << 24) + 1);  // The first integer that f32 lacks.
    std::vector<int32_t> dst(64);
    reorder(over(src, Type::s32, {8, 8}, {8, 1}), over(dst, Type::s32, {8, 8}, {1, 8}));
    report("s32-8x8", std::vector{dst[0] - (1 << 24)}, {1});
}

/// Whether it crashes depends on what lies in memory that oneDNN never set.
void single_element_binary() {
    report_crash("single-element-binary", [] {
        const memory::desc strided({1}, Type::u8, memory::dims{3});
        for (int junk = 0; junk < 256; ++junk) {
            mallopt(M_PERTURB, junk);
            const memory::desc dense({1 + junk % 40}, Type::u8, memory::dims{1});
            describe<dnnl::binary>({}, dnnl::algorithm::binary_add, dense, strided, junk % 40 == 0 ? strided : dense);
        }
    });
}

void add(const memory& a, const memory& b, const memory& sum) {
    execute(dnnl::binary(
                describe<dnnl::binary>({}, dnnl::algorithm::binary_add, a.get_desc(), b.get_desc(), sum.get_desc())),
            {{DNNL_ARG_SRC_0, a}, {DNNL_ARG_SRC_1, b}, {DNNL_ARG_DST, sum}});
}

/// The stride of an axis with one index leads nowhere, so it should not matter.
void unit_axis_stride() {
    std::vector<float> a{1, 2, 3, 4, 0, 0};
    std::vector<float> b{10, 20, 30, 40};
    std::vector<float> sum(4);
    add(over(a, Type::f32, {1, 2, 2}, {6, 2, 1}), over(b, Type::f32, {1, 2, 2}, {4, 2, 1}),
        over(sum, Type::f32, {1, 2, 2}, {4, 2, 1}));
    report("unit-axis-stride", sum, {11, 22, 33, 44});

    std::vector<float> rows(4096, 1);
    const memory both = over(rows, Type::f32, {31, 1, 24}, {24, 748, 1});
    add(both, over(b, Type::f32, {1, 1, 1}, {1, 1, 1}), both);
    report("unit-axis-stride, in place", std::vector{rows[0], rows[743]}, {11, 11});
}

/// The second operand ends where readable memory does.
void bf16_operand_overread() {
    report_crash("bf16-operand-overread", [] {
        std::vector<float> values(1);
        const memory both = over(values, Type::f32, {1}, {1});
        try {
            add(both, memory({{1}, Type::bf16, Tag::a}, cpu(), guarded_page() + getpagesize() - 2), both);
        } catch (const dnnl::error&) {
            return;  // oneDNN 3 takes no bf16 operand on a processor without bf16.
        }
    });
}

void binary_dst_format() {
    std::vector<uint8_t> a{1, 2, 3, 4};
    std::vector<uint8_t> sum(4);
    const memory rows = over(a, Type::u8, {2, 2}, {2, 1});
    add(rows, rows, over(sum, Type::u8, {2, 2}, {1, 2}));
    report("binary-dst-format", sum, {2, 6, 4, 8});
}

#if DNNL_VERSION_MAJOR < 3
/// No tag splits a vector, and only oneDNN 2 lets its users fill in a descriptor.
void binary_tail_lanes() {
    memory::desc blocked({1}, Type::f32, Tag::a);
    blocked.data.padded_dims[0] = 4;
    blocked.data.format_desc.blocking = {{4}, 1, {4}, {0}};
    std::vector<float> a{1, 0, 0, 0};
    std::vector<float> sum(4, 9);
    add(memory(blocked, cpu(), a.data()), memory(blocked, cpu(), a.data()), memory(blocked, cpu(), sum.data()));
    report("binary-tail-lanes", sum, {2, 0, 0, 0});
}
#endif

/// Along axis 1.
void softmax(const memory& src, const memory& dst) {
    const auto primitive = describe<dnnl::softmax_forward>({}, dnnl::prop_kind::forward_inference,
#if DNNL_VERSION_MAJOR >= 3
                                                           dnnl::algorithm::softmax_accurate, src.get_desc(),
#endif
                                                           dst.get_desc(), 1);
    execute(dnnl::softmax_forward(primitive), {{DNNL_ARG_SRC, src}, {DNNL_ARG_DST, dst}});
}

void unit_axis_softmax() {
    std::vector<float> value{5};
    const memory both = over(value, Type::f32, {1, 1}, {2, 2});
    softmax(both, both);
    report("unit-axis-softmax", value, {1});
}

void softmax_tail_lanes() {
    const memory::desc blocked({1, 1, 1}, Type::f32, Tag::aBc4b);
    std::vector<float> src{5, 0, 0, 0};
    std::vector<float> dst(4, 9);
    softmax(memory(blocked, cpu(), src.data()), memory(blocked, cpu(), dst.data()));
    report("softmax-tail-lanes", dst, {1, 0, 0, 0});
}

/// Every value is equal, so each result is one over the length of the axis.
void softmax_nested_blocks() {
    const memory::desc blocked({16, 16, 1}, Type::f32, Tag::ABc4b16a4b);
    std::vector<float> values(256, 1);
    const memory both(blocked, cpu(), values.data());
    softmax(both, both);
    report("softmax-nested-blocks", std::vector{values.front(), values.back()}, {0.0625F, 0.0625F});
}

/// Neither block divides the other, which leaves the copy to the reference code.
void reference_reorder() {
    constexpr uint32_t bits = 0x7f800001;  // As f32 a signalling NaN, and as s32 an integer that f32 lacks.
    for (const Type type : {Type::f32, Type::s32}) {
        std::vector<uint32_t> src(16 * 96, bits);
        std::vector<uint32_t> dst(src.size());
        reorder(memory({{16, 96}, type, Tag::BA16a48b}, cpu(), src.data()),
                memory({{16, 96}, type, Tag::BA16a32b}, cpu(), dst.data()));
        report("reference-reorder", std::vector{dst[0] - bits}, {0});
    }

    // So does a stride of 2 GiB.
    std::vector<uint32_t> row(3, bits);
    std::vector<uint32_t> copy(3);
    reorder(over(row, Type::f32, {3, 1}, {1, (1 << 29) - 1}), over(copy, Type::f32, {3, 1}, {1, 1}));
    report("reference-reorder, long stride", copy, row);
}

void empty_reorder() {
    report_crash("empty-reorder", [] {
        std::vector<float> unused(1);
        reorder(over(unused, Type::f32, {0, 3}, {1, 1}), over(unused, Type::f32, {0, 3}, {3, 1}));
    });
}

/// The second input starts inside a block of dst.
void empty_blocked_concat() {
    report_crash("empty-blocked-concat", [] {
        std::vector<float> unused(1);
        const memory src = over(unused, Type::f32, {0, 1, 1}, {1, 1, 1});
        const memory dst({{0, 2, 1}, Type::f32, Tag::aBc8b}, cpu(), unused.data());
        const std::vector<memory::desc> parts(2, src.get_desc());
#if DNNL_VERSION_MAJOR >= 3
        const dnnl::concat::primitive_desc concat(cpu(), dst.get_desc(), 1, parts);
#else
        const dnnl::concat::primitive_desc concat(dst.get_desc(), 1, parts, cpu());
#endif
        execute(dnnl::concat(concat),
                {{DNNL_ARG_MULTIPLE_SRC, src}, {DNNL_ARG_MULTIPLE_SRC + 1, src}, {DNNL_ARG_DST, dst}});
    });
}

void multiply(const memory& a, const memory& b, const memory& dst, int32_t b_zero_point = 0) {
    std::vector zero_point{b_zero_point};
    execute(dnnl::matmul(describe<dnnl::matmul>(zero_point_of(DNNL_ARG_WEIGHTS, b_zero_point), a.get_desc(),
                                                b.get_desc(), dst.get_desc())),
            {{DNNL_ARG_SRC, a},
             {DNNL_ARG_WEIGHTS, b},
             {DNNL_ARG_DST, dst},
             {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_WEIGHTS, over(zero_point, Type::s32, {1}, {1})}});
}

void empty_matmul() {
    report_crash("empty-matmul", [] {
        std::vector<float> values(1);
        const memory empty = over(values, Type::f32, {2, 0, 0}, {1, 1, 1});
        multiply(empty, empty, empty);
    });
}

/// The columns of a are said to be closer than its height, which should not matter, since there is only one.
void unit_axis_matmul() {
    std::vector<float> a{1, 2, 3};
    std::vector<float> b{2};
    std::vector<float> dst(3);
    try {
        multiply(over(a, Type::f32, {3, 1}, {1, 2}), over(b, Type::f32, {1, 1}, {1, 1}),
                 over(dst, Type::f32, {3, 1}, {1, 1}));
    } catch (const dnnl::error& error) {
        std::printf("unit-axis-matmul: %s\n", error.what());
    }
    report("unit-axis-matmul", dst, {2, 4, 6});
}

void empty_sum() {
    std::vector<float> unused(1);
    std::vector<float> dst{9};
    multiply(over(unused, Type::f32, {1, 0}, {1, 1}), over(unused, Type::f32, {0, 1}, {1, 1}),
             over(dst, Type::f32, {1, 1}, {1, 1}));
    report("empty-sum", dst, {0});
}

/// Only two pages of b are ever touched. oneDNN 3 reports that it is out of memory.
[[maybe_unused]] void long_row_matmul() {
    constexpr memory::dim stride = memory::dim{1} << 34;
    auto* b = static_cast<int8_t*>(
        mmap(nullptr, stride + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    b[0] = b[stride] = 2;
    std::vector<int8_t> a{2, 4};
    std::vector<int8_t> dst{99};
    multiply(over(a, Type::s8, {1, 2}, {2, 1}), memory({{2, 1}, Type::s8, memory::dims{stride, 1}}, cpu(), b),
             over(dst, Type::s8, {1, 1}, {1, 1}), 1);
    report("long-row-matmul", dst, {6});
    munmap(b, stride + 1);
}

/// The input starts where readable memory does.
void pooling_underread() {
    report_crash("pooling-underread", [] {
        const memory::desc image({1, 5, 7, 1}, Type::u8, Tag::nhwc);
        const memory::dims ones{1, 1};
        const memory::dims zeros{0, 0};
        const auto pooling = describe<dnnl::pooling_forward>({}, dnnl::prop_kind::forward_inference,
                                                             dnnl::algorithm::pooling_max, image, image, ones, ones,
#if DNNL_VERSION_MAJOR >= 3
                                                             zeros,
#endif
                                                             zeros, zeros);
        execute(dnnl::pooling_forward(pooling),
                {{DNNL_ARG_SRC, memory(image, cpu(), guarded_page())}, {DNNL_ARG_DST, memory(image, cpu())}});
    });
}

/// The strides must pick every other one of four values.
void strided_eltwise(const char* fault, const memory::dims& shape, const memory::dims& strides) {
    std::vector<float> values{-1, 9, -1, 9};
    const memory both = over(values, Type::f32, shape, strides);
    const auto relu =
        describe<dnnl::eltwise_forward>({}, dnnl::prop_kind::forward_inference, dnnl::algorithm::eltwise_relu,
#if DNNL_VERSION_MAJOR >= 3
                                        both.get_desc(),
#endif
                                        both.get_desc(), 0.0F, 0.0F);
    execute(dnnl::eltwise_forward(relu), {{DNNL_ARG_SRC, both}, {DNNL_ARG_DST, both}});
    report(fault, values, {0, 9, 0, 9});
}

/// By 1x1 filters, which are reordered to the layout that oneDNN asks for.
template <typename T>
void convolve(const memory& src, std::vector<T> filters, Type type, const memory& dst, int32_t src_zero_point = 0) {
    std::vector zero_point{src_zero_point};
    const memory::dim filter_count = dimension(dst, 1);
    const memory::dims shape{filter_count, static_cast<memory::dim>(filters.size()) / filter_count, 1, 1};
    const auto convolution = describe<dnnl::convolution_forward>(
        zero_point_of(DNNL_ARG_SRC, src_zero_point), dnnl::prop_kind::forward_inference,
        dnnl::algorithm::convolution_direct, src.get_desc(), memory::desc(shape, type, Tag::any), dst.get_desc(),
        memory::dims{1, 1}, memory::dims{0, 0}, memory::dims{0, 0});
    const memory weights(convolution.weights_desc(), cpu());
    reorder(over(filters, type, shape, {shape[1], 1, 1, 1}), weights);
    execute(dnnl::convolution_forward(convolution),
            {{DNNL_ARG_SRC, src},
             {DNNL_ARG_WEIGHTS, weights},
             {DNNL_ARG_DST, dst},
             {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, over(zero_point, Type::s32, {1}, {1})}});
}

void one_channel_nchw() {
    std::vector<uint8_t> src{4, 5};
    std::vector<uint8_t> dst(4, 99);
    convolve(over(src, Type::u8, {1, 1, 1, 2}, {2, 2, 2, 1}), std::vector<int8_t>{1, 10}, Type::s8,
             over(dst, Type::u8, {1, 2, 1, 2}, {4, 2, 2, 1}), 3);
    report("one-channel-nchw", dst, {1, 2, 10, 20});
}

void saturated_pairs() {
    std::vector<uint8_t> src{255, 255};
    std::vector<int32_t> dst(1);
    convolve(over(src, Type::u8, {1, 2, 1, 1}, {2, 1, 2, 2}), std::vector<int8_t>{127, 127}, Type::s8,
             over(dst, Type::s32, {1, 1, 1, 1}, {1, 1, 1, 1}));
    report("saturated-pairs", dst, {2 * 255 * 127});
}

/// The sum is odd and above 2^24, and no pair of its terms saturates.
void rounded_s32_sum() {
    constexpr memory::dim channels = 1101;
    std::vector<uint8_t> src(channels, 255);
    std::vector<int32_t> dst(1);
    convolve(over(src, Type::u8, {1, channels, 1, 1}, {channels, 1, channels, channels}),
             std::vector<int8_t>(channels, 63), Type::s8, over(dst, Type::s32, {1, 1, 1, 1}, {1, 1, 1, 1}));
    report("rounded-s32-sum", std::vector{dst[0] - channels * 255 * 63}, {0});
}

void halved_weights() {
    std::vector<int8_t> src{1};
    std::vector<int32_t> dst(1);
    convolve(over(src, Type::s8, {1, 1, 1, 1}, {1, 1, 1, 1}), std::vector<int8_t>{3}, Type::s8,
             over(dst, Type::s32, {1, 1, 1, 1}, {1, 1, 1, 1}));
    report("saturated-pairs, halved weights", dst, {3});
}

void batch_stride() {
    constexpr uint16_t one = 0x3f80;
    std::vector<uint16_t> src(4, one);
    std::vector<uint16_t> dst(5, 0);
    convolve(over(src, Type::bf16, {2, 1, 1, 2}, {2, 2, 2, 1}), std::vector{one}, Type::bf16,
             over(dst, Type::bf16, {2, 1, 1, 2}, {3, 2, 2, 1}));
    report("batch-stride", dst, {one, one, 0, one, one});
}

/// Only where one thread gets both rows.
void one_column_matmul() {
    std::vector<int8_t> a{1, 2};
    std::vector<int8_t> b{3};
    std::vector<int8_t> dst(4, 99);
    multiply(over(a, Type::s8, {2, 1}, {1, 1}), over(b, Type::s8, {1, 1}, {1, 1}), over(dst, Type::s8, {2, 1}, {2, 1}));
    report("one-column-matmul", dst, {3, 99, 6, 99});
}

void depthwise_batch_stride() {
    constexpr memory::dim channels = 30;
    constexpr memory::dim width = 19;
    constexpr memory::dim row = channels * width;
    std::vector<float> src(2 * row, 1);
    std::vector<float> filters(channels, 1);
    std::vector<float> dst(4 * row + 1, 7);
    const memory from = over(src, Type::f32, {2, channels, 1, width}, {row, 1, row, channels});
    const memory to = over(dst, Type::f32, {2, channels, 2, width}, {2 * row + 1, 1, row, channels});
    const memory::dims shape{channels, 1, 1, 1, 1};
    const auto convolution =
        describe<dnnl::convolution_forward>({}, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
                                            from.get_desc(), memory::desc(shape, Type::f32, Tag::any), to.get_desc(),
                                            memory::dims{1, 1}, memory::dims{0, 0}, memory::dims{1, 0});
    const memory weights(convolution.weights_desc(), cpu());
    reorder(over(filters, Type::f32, shape, {1, 1, 1, 1, 1}), weights);
    execute(dnnl::convolution_forward(convolution),
            {{DNNL_ARG_SRC, from}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_DST, to}});
    report("batch-stride, depthwise", std::vector{dst[2 * row]}, {7});
}

}  // namespace

int main() try {
    // First, since a child process cannot use its parent's pool of threads.
    single_element_binary();
    pooling_underread();
    bf16_operand_overread();
    empty_reorder();
    empty_blocked_concat();
    empty_matmul();
    report_crash("empty-matmul, with k = 0", empty_sum);

    f16_reorder();
    bf16_reorder();
    s32_transposition();
    strided_eltwise("rank-1-eltwise", {2}, {2});
    strided_eltwise("rank-6-eltwise", {1, 1, 2, 1, 1, 1}, {4, 4, 2, 2, 2, 1});
    unit_axis_stride();
    unit_axis_softmax();
    softmax_tail_lanes();
    softmax_nested_blocks();
    binary_dst_format();
    reference_reorder();
    unit_axis_matmul();
#if DNNL_VERSION_MAJOR < 3
    binary_tail_lanes();
    long_row_matmul();
#endif
    saturated_pairs();
    halved_weights();
    rounded_s32_sum();
    one_channel_nchw();
    one_column_matmul();
    depthwise_batch_stride();
    try {
        batch_stride();
    } catch (const dnnl::error&) {
        std::puts("batch-stride: oneDNN has no bf16 convolution for this processor");
    }
} catch (const std::exception& error) {
    std::printf("oneDNN refused: %s\n", error.what());
    return 1;
}

// Faults of oneDNN 2.6 and 3.13, shown with nothing but oneDNN. docs/library-faults.md describes them.

#include <malloc.h>

#include <cstdint>
#include <cstdio>
#include <vector>

#include <dnnl.hpp>

#include "crashes.h"

namespace {

using dnnl::memory;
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

void unit_axis_softmax() {
    std::vector<float> value{5};
    const memory both = over(value, Type::f32, {1, 1}, {2, 2});
    const auto softmax = describe<dnnl::softmax_forward>({}, dnnl::prop_kind::forward_inference,
#if DNNL_VERSION_MAJOR >= 3
                                                         dnnl::algorithm::softmax_accurate, both.get_desc(),
#endif
                                                         both.get_desc(), 1);
    execute(dnnl::softmax_forward(softmax), {{DNNL_ARG_SRC, both}, {DNNL_ARG_DST, both}});
    report("unit-axis-softmax", value, {1});
}

/// The input starts where readable memory does.
void pooling_underread() {
    report_crash("pooling-underread", [] {
        const memory::desc image({1, 5, 7, 1}, Type::u8, memory::format_tag::nhwc);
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
    dnnl::primitive_attr attributes;
    if (src_zero_point != 0) {
#if DNNL_VERSION_MAJOR >= 3
        attributes.set_zero_points_mask(DNNL_ARG_SRC, 0);
#else
        attributes.set_zero_points(DNNL_ARG_SRC, 0, {DNNL_RUNTIME_S32_VAL});
#endif
    }
    std::vector zero_point{src_zero_point};
    const memory::dim filter_count = dimension(dst, 1);
    const memory::dims shape{filter_count, static_cast<memory::dim>(filters.size()) / filter_count, 1, 1};
    const auto convolution = describe<dnnl::convolution_forward>(
        attributes, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, src.get_desc(),
        memory::desc(shape, type, memory::format_tag::any), dst.get_desc(), memory::dims{1, 1}, memory::dims{0, 0},
        memory::dims{0, 0});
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
    const std::unordered_map<int, memory> arguments{{DNNL_ARG_SRC, over(a, Type::s8, {2, 1}, {1, 1})},
                                                    {DNNL_ARG_WEIGHTS, over(b, Type::s8, {1, 1}, {1, 1})},
                                                    {DNNL_ARG_DST, over(dst, Type::s8, {2, 1}, {2, 1})}};
    const auto layout = [&](int argument) { return arguments.at(argument).get_desc(); };
    const auto product =
        describe<dnnl::matmul>({}, layout(DNNL_ARG_SRC), layout(DNNL_ARG_WEIGHTS), layout(DNNL_ARG_DST));
    execute(dnnl::matmul(product), arguments);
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
                                            from.get_desc(), memory::desc(shape, Type::f32, memory::format_tag::any),
                                            to.get_desc(), memory::dims{1, 1}, memory::dims{0, 0}, memory::dims{1, 0});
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

    f16_reorder();
    bf16_reorder();
    s32_transposition();
    strided_eltwise("rank-1-eltwise", {2}, {2});
    strided_eltwise("rank-6-eltwise", {1, 1, 2, 1, 1, 1}, {4, 4, 2, 2, 2, 1});
    unit_axis_stride();
    unit_axis_softmax();
    saturated_pairs();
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

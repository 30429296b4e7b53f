// Faults of oneDNN 2.6 and 3.13, shown with nothing but oneDNN. docs/library-faults.md describes them.

#include <cstdint>
#include <cstdio>
#include <vector>

#include <dnnl.hpp>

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

void s32_transposition() {
    std::vector<int32_t> src(64, (1 << 24) + 1);  // The first integer that f32 lacks.
    std::vector<int32_t> dst(64);
    reorder(over(src, Type::s32, {8, 8}, {8, 1}), over(dst, Type::s32, {8, 8}, {1, 8}));
    report("s32-8x8", std::vector{dst[0] - (1 << 24)}, {1});
}

/// Crashes, or not, by what lies on the heap.
void single_element_binary() {
    const memory::desc dense({1}, Type::f32, memory::dims{1});
    const memory::desc strided({1}, Type::f32, memory::dims{3});
    describe<dnnl::binary>({}, dnnl::algorithm::binary_add, dense, strided, strided);
}

void rank_6_eltwise() {
    std::vector<float> values{-1, 9, -1, 9};
    const memory both = over(values, Type::f32, {1, 1, 2, 1, 1, 1}, {4, 4, 2, 2, 2, 1});
    const auto relu =
        describe<dnnl::eltwise_forward>({}, dnnl::prop_kind::forward_inference, dnnl::algorithm::eltwise_relu,
#if DNNL_VERSION_MAJOR >= 3
                                        both.get_desc(),
#endif
                                        both.get_desc(), 0.0F, 0.0F);
    execute(dnnl::eltwise_forward(relu), {{DNNL_ARG_SRC, both}, {DNNL_ARG_DST, both}});
    report("rank-6-eltwise", values, {0, 9, 0, 9});
}

/// By 1x1 filters of one channel, which are reordered to the layout that oneDNN asks for.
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
    const memory::dims shape{static_cast<memory::dim>(filters.size()), 1, 1, 1};
    const auto convolution = describe<dnnl::convolution_forward>(
        attributes, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, src.get_desc(),
        memory::desc(shape, type, memory::format_tag::any), dst.get_desc(), memory::dims{1, 1}, memory::dims{0, 0},
        memory::dims{0, 0});
    const memory weights(convolution.weights_desc(), cpu());
    reorder(over(filters, type, shape, {1, 1, 1, 1}), weights);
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

void batch_stride() {
    constexpr uint16_t one = 0x3f80;
    std::vector<uint16_t> src(4, one);
    std::vector<uint16_t> dst(5, 0);
    convolve(over(src, Type::bf16, {2, 1, 1, 2}, {2, 2, 2, 1}), std::vector{one}, Type::bf16,
             over(dst, Type::bf16, {2, 1, 1, 2}, {3, 2, 2, 1}));
    report("batch-stride", dst, {one, one, 0, one, one});
}

}  // namespace

int main() {
    f16_reorder();
    rank_6_eltwise();
    one_channel_nchw();
    batch_stride();
    s32_transposition();
    std::fflush(stdout);
    single_element_binary();
}

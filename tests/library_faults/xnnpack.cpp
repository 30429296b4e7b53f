// Faults of XNNPACK (February 2022), shown with nothing but XNNPACK.
// docs/measurements/library-faults.md describes them.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <xnnpack.h>

namespace {

void check(xnn_status status) {
    if (status != xnn_status_success) {
        std::printf("XNNPACK answered %d\n", status);
        std::exit(1);
    }
}

void report(const char* fault, double got, double right) {
    std::printf(got == right ? "%s: absent\n" : "%s: PRESENT, got %g\n", fault, got);
}

/// One pixel, under windows of three rows. The dilation is along the other axis, so each window holds just that pixel.
void dilated_max_pooling() {
    std::vector<float> memory(64, 99);
    float* pixel = &memory[32];
    *pixel = 1;
    std::vector<float> dst(2);
    xnn_operator_t pooling = nullptr;
    check(xnn_create_max_pooling2d_nhwc_f32(2, 0, 1, 0, 3, 1, 1, 1, 1, 2, 1, 1, 1, -INFINITY, INFINITY, 0, &pooling));
    check(xnn_setup_max_pooling2d_nhwc_f32(pooling, 1, 1, 1, pixel, dst.data(), nullptr));
    check(xnn_run_operator(pooling, nullptr));
    check(xnn_delete_operator(pooling));
    report("dilated-max-pooling", dst[1], 1);
}

void f16_mean() {
    constexpr uint16_t f16_of_4096 = 0x6c00;
    constexpr size_t count = 32;
    const std::vector<uint16_t> src(count + XNN_EXTRA_BYTES, f16_of_4096);
    uint16_t mean = 0;
    xnn_operator_t pooling = nullptr;
    check(xnn_create_global_average_pooling_nwc_f16(1, 1, 1, -INFINITY, INFINITY, 0, &pooling));
    check(xnn_setup_global_average_pooling_nwc_f16(pooling, 1, count, src.data(), &mean, nullptr));
    check(xnn_run_operator(pooling, nullptr));
    check(xnn_delete_operator(pooling));
    report("f16-mean", mean, f16_of_4096);
}

/// The second tile of 16 columns must find its own weights, though the depth is no multiple of 4.
void threaded_fully_connected() {
    constexpr size_t columns = 17;
    std::vector<float> src(1 + XNN_EXTRA_BYTES);
    src[0] = 1;
    const std::vector<float> weights(columns, 3);
    std::vector<float> dst(columns);
    pthreadpool_t threads = pthreadpool_create(2);
    xnn_operator_t product = nullptr;
    check(xnn_create_fully_connected_nc_f32(1, columns, 1, columns, weights.data(), nullptr, -INFINITY, INFINITY, 0,
                                            &product));
    check(xnn_setup_fully_connected_nc_f32(product, 1, src.data(), dst.data(), threads));
    check(xnn_run_operator(product, threads));
    check(xnn_delete_operator(product));
    pthreadpool_destroy(threads);
    report("threaded-fully-connected", dst.back(), 3);
}

}  // namespace

int main() {
    check(xnn_initialize(nullptr));
    dilated_max_pooling();
    f16_mean();
    threaded_fully_connected();
}

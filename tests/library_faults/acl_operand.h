// What the two programs for the Arm Compute Library share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <exception>

#include <arm_compute/core/Helpers.h>
#include <arm_compute/runtime/Scheduler.h>
#include <arm_compute/runtime/Tensor.h>

#include "crashes.h"

namespace arm_compute {

struct Operand : Tensor {
    explicit Operand(const TensorShape& shape, DataType type = DataType::F32, DataLayout layout = DataLayout::NCHW) {
        TensorInfo info(shape, 1, type, QuantizationInfo(1, 0));
        info.set_data_layout(layout);
        allocator()->init(info);
    }

    template <typename T>
    T& at(const Coordinates& place) {
        return *reinterpret_cast<T*>(ptr_to_element(place));
    }

    /// Allocates it, with `junk` in the padding.
    template <typename T>
    void fill(T value, T junk = 100) {
        allocator()->allocate();
        std::fill_n(reinterpret_cast<T*>(buffer()), info()->total_size() / sizeof(T), junk);
        Window all;
        all.use_tensor_dimensions(info()->tensor_shape());
        execute_window_loop(all, [&](const Coordinates& place) { at<T>(place) = value; });
    }
};

inline void report(const char* fault, double got, double right) {
    std::printf(std::abs(got - right) < 0.01 ? "%s: absent\n" : "%s: PRESENT, got %g\n", fault, got);
}

template <typename Configure>
void report_throw(const char* fault, const Status& verdict, Configure configure) {
    try {
        if (verdict) {
            configure();
        }
        std::printf("%s: absent\n", fault);
    } catch (const std::exception& error) {
        std::printf("%s: PRESENT, %s\n", fault, error.what());
    }
}

}  // namespace arm_compute

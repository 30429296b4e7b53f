#include "xnnpack/calls.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace adapter::xnnpack {
namespace {

using OperatorPointer = std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)>;

std::string status_name(xnn_status status) {
    static constexpr std::array names{"success",       "uninitialized",         "invalid_parameter",
                                      "invalid_state", "unsupported_parameter", "unsupported_hardware",
                                      "out_of_memory"};
    return std::string("xnn_status_") + names.at(status);
}

void check(xnn_status status) {
    if (status != xnn_status_success) {
        throw std::runtime_error("XNNPACK answered " + status_name(status));
    }
}

class Operators final : public Kernel {
public:
    Operators(Problem problem, std::vector<Call> calls) : problem_(std::move(problem)), calls_(std::move(calls)) {
        needs.overread_bytes = XNN_EXTRA_BYTES;
        if (problem_.dtype() == ACLBENCH_F16) {
            needs.accumulator = ACLBENCH_F16;
        }
    }

    /// XNNPACK gives its verdict only when it creates an operator, which takes weights: here they are zeros.
    void validate() override {
        int64_t bytes = 0;
        for (const Tensor& tensor : problem_.tensors) {
            bytes = std::max(bytes, tensor.is_constant ? tensor.count() * tensor.item_bytes : 0);
        }
        std::vector<std::byte> zeros(bytes + XNN_EXTRA_BYTES);
        const xnn_status status = create({zeros.data()}, {});
        require(status == xnn_status_success, "XNNPACK answered " + status_name(status));
    }

    void configure() override {
        if (problem_.threads > 1) {
            pool_.reset(pthreadpool_create(problem_.threads));
            check(pool_ ? xnn_status_success : xnn_status_out_of_memory);
        }
    }

    void prepare(const Pack& pack) override {
        const Tensor& second = problem_.tensors[1];
        const Tensor* bias = problem_.find("bias");
        check(create({second.is_constant ? pack.first_element(second) : nullptr},
                     {bias != nullptr ? pack.first_element(*bias) : nullptr}));
    }

    void run(const Pack& pack) override {
        // A network sets its operators up once, so that is repeated only when the tensors move.
        const bool moved = pack.buffers != bound_;
        for (size_t call = 0; call < calls_.size(); ++call) {
            if (moved) {
                check(calls_[call].set_up(operators_[call].get(), pack, pool_.get()));
            }
            check(xnn_run_operator(operators_[call].get(), pool_.get()));
        }
        bound_ = pack.buffers;
    }

private:
    xnn_status create(AnyPointer weights, AnyPointer bias) {
        operators_.clear();
        bound_.clear();
        for (const Call& call : calls_) {
            xnn_operator_t created = nullptr;
            if (const xnn_status status = call.create(weights, bias, &created); status != xnn_status_success) {
                return status;
            }
            operators_.emplace_back(created, xnn_delete_operator);
        }
        return xnn_status_success;
    }

    Problem problem_;
    std::vector<Call> calls_;
    std::vector<OperatorPointer> operators_;
    std::vector<void*> bound_;
    std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool_{nullptr, pthreadpool_destroy};
};

}  // namespace

KernelPointer kernel_of(const Problem& problem, std::vector<Call> calls) {
    return std::make_unique<Operators>(problem, std::move(calls));
}

Range output_range(const Tensor& dst, const std::string& activation) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const Range real{activation == "none" ? -infinity : 0, activation == "relu6" ? 6 : infinity};
    if (dst.is_float()) {
        return real;
    }
    const float lowest = dst.dtype == ACLBENCH_QASYMM8 || dst.dtype == ACLBENCH_U8 ? 0 : -128;
    const auto stored = [&](float value) {
        return std::clamp(std::nearbyint(value / dst.scale()) + dst.zero_point, lowest, lowest + 255);
    };
    return {stored(real.low), stored(real.high)};
}

int64_t pixel_stride(const Tensor& image) {
    return rows_of(image.transposed({0, 2, 3, 1}), 3).stride;
}

Rows rows_of(const Tensor& tensor, int first_inner_axis) {
    const std::optional<Rows> rows = tensor.as_rows(first_inner_axis);
    require(rows.has_value(), "XNNPACK takes one stride, between dense rows, which cannot describe " + tensor.name);
    return *rows;
}

void refuse_type(const Problem& problem) {
    throw Unsupported("XNNPACK has no such " + problem.op + " in this type");
}

}  // namespace adapter::xnnpack

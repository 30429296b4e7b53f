#include "ops/kernels/cpu/scan.h"

#include <cmath>

#include "base/arithmetic.h"
#include "ops/kernels/cpu/map.h"

namespace aclbench::rowwise {
namespace {

/// A thread takes whole lines. `Number` is float, or uint64_t for every integer type, so that sums wrap round.
template <class Number>
class ScanKernel final : public Kernel {
public:
    ScanKernel(const Problem& problem, Scan scan)
        : scan_(std::move(scan)),
          terms_(position_count(scan_.folded)),
          sign_(!is_real && lowest_value(problem.dtype()) < 0 ? uint64_t{1} << 63 : 0),
          src_bytes_(problem.tensors[0].item_bytes()),
          dst_bytes_(problem.output().item_bytes()),
          load_(conversion_step(problem.dtype(), working, {})),
          store_(conversion_step(finds_position() ? DType::s64 : working, problem.output().dtype, {})) {}

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{position_count(scan_.kept), 1, 1}, ceil_div(elements_per_thread / 4, terms_)};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        for (int64_t line = window.begin[0]; line < window.end[0]; ++line) {
            const PerTensor at = offsets_at(scan_.kept, line);
            scan_line(static_cast<std::byte*>(pack.output().buffer) + (scan_.offsets[0] + at[0]) * dst_bytes_,
                      static_cast<const std::byte*>(pack[0].buffer) + (scan_.offsets[1] + at[1]) * src_bytes_);
        }
    }

private:
    using Kind = Scan::Kind;
    static constexpr bool is_real = std::is_floating_point_v<Number>;
    static constexpr DType working = is_real ? DType::f32 : DType::s64;
    static constexpr int64_t chunk = 256;

    struct Total {
        Number value = 0;
        int64_t position = 0;
        int64_t seen = 0;
    };

    bool finds_position() const { return scan_.kind == Kind::arg_max || scan_.kind == Kind::arg_min; }

    /// A NaN beats any number.
    bool beats(Number a, Number b) const {
        const bool largest = scan_.kind == Kind::max || scan_.kind == Kind::arg_max;
        if constexpr (is_real) {
            return !(largest ? a <= b : a >= b) && !std::isnan(b);
        } else {
            return largest ? (a ^ sign_) > (b ^ sign_) : (a ^ sign_) < (b ^ sign_);
        }
    }

    /// Leaves the running sums in place of the terms.
    Total taken(Total total, std::span<Number> terms) const {
        for (Number& term : terms) {
            if (scan_.kind == Kind::product) {
                total.value = total.seen == 0 ? term : total.value * term;
            } else if (scan_.kind == Kind::sum || scan_.kind == Kind::mean || scan_.kind == Kind::running_sum) {
                const Number before = std::exchange(total.value, total.value + term);
                term = scan_.exclusive ? before : total.value;
            } else if (total.seen == 0 || (scan_.last ? !beats(total.value, term) : beats(term, total.value))) {
                total.value = term;
                total.position = total.seen;
            }
            ++total.seen;
        }
        return total;
    }

    template <class Result>
    void store(const Result* results, int64_t count, Target dst) const {
        store_.routine({dst, {packed_row(results)}, count, 1, {}, false, &store_.constants});
    }

    void scan_line(std::byte* dst, const std::byte* src) const {
        const StridedAxis& axis = scan_.folded[0];
        std::array<Number, chunk> terms;
        Total total;
        while (total.seen < terms_) {
            const PerTensor at = offsets_at(scan_.folded, total.seen);
            const int64_t count = std::min(chunk, axis.extent - total.seen % axis.extent);
            load_.routine({{reinterpret_cast<std::byte*>(terms.data()), sizeof(Number), true},
                           {row_of(src, at[1], axis.strides[1], src_bytes_)},
                           count,
                           1,
                           {},
                           false,
                           &load_.constants});
            total = taken(total, std::span(terms).first(count));
            if (scan_.kind == Kind::running_sum) {
                store(terms.data(), count, row_of(dst, at[0], axis.strides[0], dst_bytes_));
            }
        }
        if (scan_.kind == Kind::mean) {
            const int64_t signed_mean = sign_ != 0 ? static_cast<int64_t>(total.value) / terms_ : 0;
            total.value = sign_ != 0 ? static_cast<Number>(signed_mean) : total.value / static_cast<Number>(terms_);
        }
        if (finds_position()) {
            store(&total.position, 1, row_of(dst, 0, 1, dst_bytes_));
        } else if (scan_.kind != Kind::running_sum) {
            store(&total.value, 1, row_of(dst, 0, 1, dst_bytes_));
        }
    }

    Scan scan_;
    int64_t terms_;
    /// The sign bit. With it flipped, signed integers can be compared as unsigned ones.
    uint64_t sign_;
    int64_t src_bytes_;
    int64_t dst_bytes_;
    MapStep load_;
    MapStep store_;
};

}  // namespace

std::unique_ptr<Kernel> scan_kernel(const Problem& problem, const Scan& scan) {
    if (is_float(problem.dtype())) {
        return std::make_unique<ScanKernel<float>>(problem, scan);
    }
    return std::make_unique<ScanKernel<uint64_t>>(problem, scan);
}

}  // namespace aclbench::rowwise

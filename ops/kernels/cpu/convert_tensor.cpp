#include "ops/kernels/cpu/convert_tensor.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "base/arithmetic.h"
#include "ops/kernels/conversion_walk.h"
#include "ops/kernels/cpu/convert.h"
#include "ops/kernels/cpu/rows.h"

namespace aclbench::cpu {
namespace {

bool has_vector_routine(DType from, DType to) {
    const auto is_common = [](DType dtype) {
        return dtype == DType::f32 || dtype == DType::f16 || dtype == DType::bf16;
    };
    return from == to || (is_common(from) && is_common(to)) || (is_block_type(from) && to == DType::f32);
}

/// A cell is the same share of every walk.
class ConversionKernel final : public Kernel {
public:
    explicit ConversionKernel(const TensorConversion& conversion)
        : conversion_(conversion),
          walks_(conversion_walks(conversion)),
          cells_(ceil_div(conversion.to.count(), rowwise::elements_per_thread)) {
        if (conversion.from.count() > 0 && has_vector_routine(conversion.from.dtype, conversion.to.dtype)) {
            vectors_.emplace(conversion.from.dtype, conversion.to.dtype);
        }
    }

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid.extents[0] = cells_;
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        const int64_t from_bytes = conversion_.from.item_bytes();
        const int64_t to_bytes = conversion_.to.item_bytes();
        for (const ConversionWalk& walk : walks_) {
            const auto start_of = [&](int64_t cell) {
                return static_cast<int64_t>(__int128_t{position_count(walk.axes)} * cell / cells_);
            };
            for_each_rectangle(
                walk.axes, start_of(window.begin[0]), start_of(window.end[0]),
                [&](const PerTensor& at, const StridedAxis& columns, const StridedAxis& rows) {
                    const int64_t to_index = walk.offsets[0] + at[0];
                    const SourceMatrix from{
                        static_cast<const std::byte*>(pack[0].buffer) + (walk.offsets[1] + at[1]) * from_bytes,
                        rows.strides[1] * from_bytes, columns.strides[1] * from_bytes};
                    const TargetMatrix to{static_cast<std::byte*>(pack[1].buffer) + to_index * to_bytes,
                                          rows.strides[0] * to_bytes, columns.strides[0] * to_bytes};
                    if (vectors_) {
                        return (*vectors_)(from, to, rows.extent, columns.extent);
                    }
                    for (int64_t row = 0; row < rows.extent; ++row) {
                        convert_row(from.from(row, 0), to.from(row, 0), columns, to_index + row * rows.strides[0]);
                    }
                });
        }
    }

private:
    /// Goes through doubles, and so serves every type.
    void convert_row(SourceMatrix from, TargetMatrix to, const StridedAxis& columns, int64_t to_index) const {
        constexpr int64_t chunk = 256;
        const TensorDesc& source = conversion_.from;
        const TensorDesc& target = conversion_.to;
        const int64_t length = source.count() > 0 ? item_length(source.dtype) : 1;
        std::array<std::byte, chunk * sizeof(double)> items;
        std::array<double, chunk> values;
        for (int64_t first = 0; first < columns.extent; first += chunk / length) {
            const int64_t count = std::min(chunk / length, columns.extent - first);
            if (source.count() == 0) {
                values.fill(conversion_.neutral_value + target.quant.zero_point);
            } else {
                copy_items(from.from(0, first).first, from.column_step, items.data(), source.item_bytes(), count,
                           source.item_bytes());
                decode(source.dtype, items.data(), count, values.data());
            }
            for (int64_t column = 0; source.count() > 0 && !source.quant.scales.empty() && column < count; ++column) {
                const int64_t channel =
                    (to_index + (first + column) * columns.strides[0] - target.offset) / target.strides[0];
                values[column] = source.quant.scale(channel) * (values[column] - source.quant.zero_point);
            }
            encode(target.dtype, values.data(), count * length, items.data());
            const int64_t bytes = length * target.item_bytes();
            copy_items(items.data(), bytes, to.from(0, first).first, to.column_step, count, bytes);
        }
    }

    static void copy_items(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step, int64_t count,
                           int64_t bytes) {
        const bool adjoin = from_step == bytes && to_step == bytes;
        for (int64_t index = 0; index < (adjoin ? 1 : count); ++index) {
            std::memcpy(to + index * to_step, from + index * from_step, adjoin ? count * bytes : bytes);
        }
    }

    TensorConversion conversion_;
    std::vector<ConversionWalk> walks_;
    int64_t cells_;
    std::optional<Conversion> vectors_;
};

}  // namespace

std::unique_ptr<Kernel> make_conversion(const TensorConversion& conversion) {
    return std::make_unique<ConversionKernel>(conversion);
}

}  // namespace aclbench::cpu

#include <array>

#include "ops/nonzero/nonzero.h"

namespace aclbench::nonzero {
namespace {

/// Each result's place depends on all elements before it, so one thread does everything.
template <class Word>
class ScanKernel final : public Kernel {
public:
    Requirements requirements() const override { return {}; }

    void run(const TensorPack& pack, const Window& /*window*/, int /*thread*/) const override {
        const TensorDesc& src = *pack[0].desc;
        const int64_t size = pack[1].desc->shape[1];
        const uint64_t bits = value_bits(src.dtype);
        Coordinates at{};
        int64_t found = 0;
        for (int64_t left = src.count(), offset = 0; left > 0 && found < size; --left) {
            if ((pack[0].first<const Word>()[offset] & bits) != 0) {
                write(pack[1], found++, at);
            }
            for (int axis = src.rank(); axis-- > 0; at[axis] = 0) {
                offset += src.strides[axis];
                if (++at[axis] < src.shape[axis]) {
                    break;
                }
                offset -= src.shape[axis] * src.strides[axis];
            }
        }
        for (at.fill(-1); found < size; ++found) {
            write(pack[1], found, at);
        }
    }

private:
    using Coordinates = std::array<int64_t, max_rank>;

    static void write(const PackedTensor& indices, int64_t column, const Coordinates& at) {
        const TensorDesc& desc = *indices.desc;
        for (int64_t axis = 0; axis < desc.shape[0]; ++axis) {
            const int64_t place = axis * desc.strides[0] + column * desc.strides[1];
            if (desc.dtype == DType::s64) {
                indices.first<int64_t>()[place] = at[axis];
            } else {
                indices.first<int32_t>()[place] = static_cast<int32_t>(at[axis]);
            }
        }
    }
};

std::unique_ptr<Kernel> configure(const Problem& problem) {
    switch (item_size(problem.dtype())) {
        case 1:
            return std::make_unique<ScanKernel<uint8_t>>();
        case 2:
            return std::make_unique<ScanKernel<uint16_t>>();
        case 4:
            return std::make_unique<ScanKernel<uint32_t>>();
        default:
            return std::make_unique<ScanKernel<uint64_t>>();
    }
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"scan", configure}};
}

}  // namespace aclbench::nonzero

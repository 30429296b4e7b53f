#include "ops/kernels/cpu/map.h"

#include "base/arithmetic.h"

namespace aclbench::rowwise {
namespace {

class MapKernel final : public Kernel {
public:
    explicit MapKernel(Map map) : map_(std::move(map)), count_(position_count(map_.axes)) {}

    Requirements requirements() const override {
        Requirements wanted;
        wanted.grid = {{ceil_div(count_, cell), 1, 1}, elements_per_thread / cell};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int /*thread*/) const override {
        map_.run(pack.output().first<std::byte>(), pack[0].first<std::byte>(),
                 pack[pack.tensors.size() - 2].first<std::byte>(), window.begin[0] * cell,
                 std::min(window.end[0] * cell, count_));
        if (map_.streams) {
            end_streaming();
        }
    }

private:
    /// Whole cache lines of any type.
    static constexpr int64_t cell = 64;

    Map map_;
    int64_t count_;
};

}  // namespace

void Map::run(std::byte* dst, const std::byte* a, const std::byte* b, int64_t begin, int64_t end) const {
    for_each_rectangle(axes, begin, end, [&](const PerTensor& at, const StridedAxis& columns, const StridedAxis& rows) {
        routine({row_of(dst, at[0], columns.strides[0], item_bytes),
                 row_of(a, at[1], columns.strides[1], item_bytes),
                 row_of(b, at[2], columns.strides[2], item_bytes),
                 columns.extent,
                 rows.extent,
                 {rows.strides[0] * item_bytes, rows.strides[1] * item_bytes, rows.strides[2] * item_bytes},
                 streams,
                 &constants});
    });
}

std::unique_ptr<Kernel> map_kernel(const Problem& problem, MapRoutine routine, const MapConstants& constants) {
    return std::make_unique<MapKernel>(Map{elementwise_axes(problem.tensors), problem.output().item_bytes(), routine,
                                           streams_output(problem), constants});
}

}  // namespace aclbench::rowwise

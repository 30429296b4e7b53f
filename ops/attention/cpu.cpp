#include "ops/attention/cpu.h"

#include "base/arithmetic.h"
#include "op/catalogue.h"

namespace aclbench::attention {
namespace {

/// A cell is a tile.
class TilesKernel final : public Kernel {
public:
    TilesKernel(const Problem& problem, bool thin)
        : g_(Geometry::of(problem)),
          routine_(tile_routine(g_, problem.dtype(), thin)),
          widen_(problem.dtype(), DType::f32),
          narrow_(DType::f32, problem.dtype()),
          query_tiles_(ceil_div(g_.q_len, routine_.most_rows)),
          tile_heads_(std::clamp<int64_t>(routine_.most_rows / g_.q_len, 1, g_.group())),
          head_tiles_(ceil_div(g_.group(), tile_heads_)),
          cells_(g_.batch * g_.kv_heads * head_tiles_ * query_tiles_),
          slots_(std::min<int64_t>(cells_, problem.threads)) {}

    Requirements requirements() const override {
        const int64_t rows = tile_heads_ * std::min(g_.q_len, routine_.most_rows);
        Requirements wanted;
        wanted.grid = {{cells_, 1, 1}, (int64_t{1} << 20) / (rows + 8) / g_.kv_len / (g_.head_dim + g_.v_head_dim)};
        wanted.workspace_bytes = slots_ * routine_.scratch_floats * int64_t{sizeof(float)};
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        const int64_t slot = slots_ == cells_ ? window.begin[0] : thread;
        for (int64_t cell = window.begin[0]; cell < window.end[0]; ++cell) {
            routine_.run(tile_of(pack, cell, static_cast<float*>(pack.workspace) + slot * routine_.scratch_floats));
        }
    }

private:
    Tile tile_of(const TensorPack& pack, int64_t cell, float* scratch) const {
        // Under a causal mask late queries take longest, so tiles are taken from both ends in turn.
        const int64_t turn = cell % query_tiles_;
        const int64_t index = turn % 2 == 0 ? turn / 2 : query_tiles_ - 1 - turn / 2;
        const int64_t units = ceil_div(g_.q_len, routine_.row_multiple);
        const int64_t first_query = index * units / query_tiles_ * routine_.row_multiple;
        const int64_t end_query = std::min((index + 1) * units / query_tiles_ * routine_.row_multiple, g_.q_len);
        const int64_t in_group = cell / query_tiles_ % head_tiles_ * tile_heads_;
        const int64_t kv_head = cell / query_tiles_ / head_tiles_ % g_.kv_heads;
        const int64_t sequence = cell / query_tiles_ / head_tiles_ / g_.kv_heads;
        const int64_t head = kv_head * g_.group() + in_group;

        const auto step = [](const PackedTensor& tensor, size_t axis) {
            return strides_of(*tensor.desc)[axis] * tensor.desc->item_bytes();
        };
        const auto matrix = [&](const PackedTensor& tensor, int64_t own_head, int64_t row) {
            return cpu::TargetMatrix{
                tensor.first<std::byte>() + sequence * step(tensor, 0) + own_head * step(tensor, 1), step(tensor, 2),
                step(tensor, 3)}
                .from(row, 0);
        };
        const auto source = [&](const PackedTensor& tensor, int64_t own_head, int64_t row) {
            const cpu::TargetMatrix found = matrix(tensor, own_head, row);
            return cpu::SourceMatrix{found.first, found.row_step, found.column_step};
        };
        return {&g_,
                &widen_,
                &narrow_,
                source(pack[q_index], head, first_query),
                source(pack[k_index], kv_head, 0),
                source(pack[v_index], kv_head, 0),
                g_.has_mask ? source(pack[mask_index], head, first_query) : cpu::SourceMatrix{},
                matrix(pack.output(), head, first_query),
                step(pack[q_index], 1),
                g_.has_mask ? step(pack[mask_index], 1) : 0,
                step(pack.output(), 1),
                std::min(tile_heads_, g_.group() - in_group),
                first_query,
                end_query - first_query,
                scratch};
    }

    Geometry g_;
    TileRoutine routine_;
    cpu::Conversion widen_;
    cpu::Conversion narrow_;
    int64_t query_tiles_;
    int64_t tile_heads_;
    int64_t head_tiles_;
    int64_t cells_;
    int64_t slots_;
};

template <bool thin>
std::unique_ptr<Kernel> configure_tiles(const Problem& problem) {
    return std::make_unique<TilesKernel>(problem, thin);
}

bool is_thin(const Problem& problem) {
    const Geometry g = Geometry::of(problem);
    return g.group() * g.q_len <= most_thin_rows;
}

}  // namespace

std::vector<CpuImplementation> cpu_implementations() {
    return {{"thin", configure_tiles<true>, nullptr, is_thin}, {"tiles", configure_tiles<false>}};
}

}  // namespace aclbench::attention

#include "ops/matmul/cpu_thin.h"

#include <algorithm>
#include <optional>

#include "base/arithmetic.h"
#include "ops/kernels/cpu/float_rows.h"
#include "ops/kernels/cpu/rows.h"
#include "ops/kernels/cpu/tiles.h"
#include "ops/matmul/matmul.h"

namespace aclbench::matmul {
namespace {

using rowwise::block_elements;

constexpr int64_t float_bytes = sizeof(float);

/// Which operand is the large one, and which axes of the tensors are which.
struct Roles {
    size_t large, small;
    int64_t rows, results;
    /// The summed axis of each operand, which is 1 or 2. The operand's other matrix axis is 3 minus this.
    int large_terms, small_terms;
    /// The axis of the results in dst.
    int dst_results;

    static Roles of(const Problem& problem) {
        const Geometry g = geometry(problem);
        const int a_terms = g.transpose_a ? 1 : 2;
        const int b_terms = g.transpose_b ? 2 : 1;
        return g.m <= g.n ? Roles{1, 0, g.m, g.n, b_terms, a_terms, 2} : Roles{0, 1, g.n, g.m, a_terms, b_terms, 1};
    }
};

/// The axis along which the large operand is contiguous. Empty if there is none, or if its type cannot be decoded.
std::optional<int> adjoining_axis(const Problem& problem) {
    const Roles roles = Roles::of(problem);
    const TensorDesc& large = problem.tensors[roles.large];
    const DType dtype = large.dtype;
    const bool can_decode = dtype == DType::f32 || dtype == DType::f16 || dtype == DType::bf16 || is_block_type(dtype);
    if (!can_decode || !large.inner_blocks.empty() || large.count() == 0) {
        return std::nullopt;
    }
    const Dims items = large.item_shape();
    for (const int axis : {roles.large_terms, 3 - roles.large_terms}) {
        if ((large.strides[axis] == 1 || items[axis] == 1) &&
            (!is_block_type(dtype) || large.memory_order.back() == axis)) {
            return axis;
        }
    }
    return std::nullopt;
}

/// A cell is a block of one product's results.
class ThinKernel final : public Kernel {
public:
    explicit ThinKernel(const Problem& problem)
        : g_(geometry(problem)),
          roles_(Roles::of(problem)),
          terms_adjoin_(adjoining_axis(problem) == roles_.large_terms),
          routine_(thin_routine(problem.tensors[roles_.large].dtype, terms_adjoin_)),
          small_(problem.tensors[roles_.small].dtype),
          dst_(problem.output().dtype),
          small_step_(odd_blocks(g_.k)),
          chunk_(
              std::min(round_up(roles_.results, block_elements), round_up(chunk_sums / roles_.rows, block_elements))),
          sums_step_(odd_blocks(chunk_)),
          threads_(problem.threads) {}

    Requirements requirements() const override {
        constexpr int64_t worthwhile_elements = 1 << 17;
        Requirements wanted;
        wanted.grid = {{g_.batch, ceil_div(roles_.results, block_elements), 1},
                       worthwhile_elements / block_elements / g_.k};
        wanted.workspace_bytes = threads_ * scratch_floats() * float_bytes;
        wanted.alignment = cpu::line_bytes;
        return wanted;
    }

    void run(const TensorPack& pack, const Window& window, int thread) const override {
        float* small = static_cast<float*>(pack.workspace) + thread * scratch_floats();
        float* sums = small + roles_.rows * small_step_;
        const int64_t end = std::min(window.end[1] * block_elements, roles_.results);
        for (int64_t row = 0; row < roles_.rows; ++row) {
            std::fill(small + row * small_step_ + g_.k, small + (row + 1) * small_step_, 0.0F);
        }
        for (int64_t matrix = window.begin[0]; matrix < window.end[0]; ++matrix) {
            small_.widen(matrix_of<const std::byte>(pack[roles_.small], matrix, roles_.small_terms),
                         {cpu::bytes_of(small), small_step_ * float_bytes, float_bytes}, roles_.rows, g_.k);
            const auto large = matrix_of<const std::byte>(pack[roles_.large], matrix, roles_.large_terms);
            const auto dst = matrix_of<std::byte>(pack.output(), matrix, roles_.dst_results);
            const int64_t item_results = terms_adjoin_ ? 1 : item_length(pack[roles_.large].desc->dtype);
            for (int64_t first = window.begin[1] * block_elements; first < end; first += chunk_) {
                const int64_t count = std::min(chunk_, end - first);
                start_sums(pack, first, count, sums);
                routine_({small, small_step_, roles_.rows, g_.k, large.from(first / item_results, 0).first,
                          terms_adjoin_ ? large.row_step : large.column_step, count, sums, sums_step_});
                dst_.narrow({cpu::bytes_of(sums), sums_step_ * float_bytes, float_bytes}, dst.from(0, first),
                            roles_.rows, count);
            }
        }
    }

private:
    /// Results are taken in chunks, whose sums stay in the L2 cache.
    static constexpr int64_t chunk_sums = 32768;

    /// An odd number of blocks spreads the rows over the cache's sets.
    static int64_t odd_blocks(int64_t count) { return (ceil_div(count, block_elements) | 1) * block_elements; }

    template <class Byte>
    static cpu::MatrixAt<Byte> matrix_of(const PackedTensor& tensor, int64_t matrix, int column_axis) {
        const TensorDesc& desc = *tensor.desc;
        // An axis of one element or one block may have any stride.
        const auto step = [&](int axis) {
            return (desc.shape[axis] > 1 && desc.strides[axis] < desc.span ? desc.strides[axis] : 1) *
                   desc.item_bytes();
        };
        return {tensor.first<Byte>() + matrix * step(0), step(3 - column_axis), step(column_axis)};
    }

    int64_t scratch_floats() const { return roles_.rows * (small_step_ + sums_step_); }

    void start_sums(const TensorPack& pack, int64_t first, int64_t count, float* sums) const {
        for (int64_t row = 0; row < roles_.rows; ++row) {
            std::fill_n(sums + row * sums_step_, round_up(count, block_elements), 0.0F);
        }
        if (g_.has_bias) {
            const int64_t step = g_.n > 1 ? pack[2].desc->strides[0] * pack[2].desc->item_bytes() : 0;
            const auto* bias = pack[2].first<const std::byte>();
            const auto spread =
                roles_.dst_results == 2 ? cpu::SourceMatrix{bias, 0, step} : cpu::SourceMatrix{bias, step, 0};
            dst_.widen(spread.from(0, first), {cpu::bytes_of(sums), sums_step_ * float_bytes, float_bytes}, roles_.rows,
                       count);
        }
    }

    Geometry g_;
    Roles roles_;
    bool terms_adjoin_;
    ThinRoutine routine_;
    cpu::FloatRows small_;
    /// The bias has the same type.
    cpu::FloatRows dst_;
    int64_t small_step_;
    int64_t chunk_;
    int64_t sums_step_;
    int threads_;
};

void require_thin(const Problem& problem) {
    const Roles roles = Roles::of(problem);
    require(roles.rows <= most_thin_rows, "thin takes up to {} rows or columns, not {}", most_thin_rows, roles.rows);
    require(adjoining_axis(problem).has_value(),
            "thin takes a larger operand of floats or blocks that is contiguous along one axis");
}

/// Without AVX-512, `thin` copies the end of each row before it can load it, and takes only two rows at a time. For f32
/// whose results adjoin, `tiled` does neither.
bool is_slow_without_avx512(const TensorDesc& large, int64_t results, int64_t rows) {
    const bool ends_cost_much = results % block_elements != 0 && results < 160 * rows;
    const bool is_cached = large.dense_bytes() <= (rows - 2) * (int64_t{1} << 20);
    return cpu::tile_routines(DType::f32).lanes < 16 && (ends_cost_much || is_cached);
}

/// `tiled` wins once there are enough rows to make up for packing the large operand. A narrow type needs more rows,
/// because packing widens it to f32.
bool suits_thin(const Problem& problem) {
    const Roles roles = Roles::of(problem);
    const TensorDesc& large = problem.tensors[roles.large];
    const std::optional<int> axis = adjoining_axis(problem);
    const int64_t most_rows = is_block_type(large.dtype) ? most_thin_rows : large.dtype == DType::f32 ? 4 : 8;
    if (!axis || roles.rows > most_rows || large.shape[*axis] < block_elements) {
        return false;
    }
    if (large.dtype != DType::f32 || axis == roles.large_terms) {
        return true;
    }
    // Packed once, such weights take no more room, and several rows can share each load.
    const bool is_better_packed = large.role == Role::constant && roles.rows > 1;
    return !is_better_packed && (roles.large == 0 || !is_slow_without_avx512(large, large.shape[*axis], roles.rows));
}

}  // namespace

CpuImplementation cpu_thin() {
    return {.name = "thin",
            .configure = [](const Problem& problem) -> std::unique_ptr<Kernel> {
                return std::make_unique<ThinKernel>(problem);
            },
            .rules = require_thin,
            .suits = suits_thin,
            .decodes =
                [](const Problem& problem, size_t tensor) {
                    return tensor == Roles::of(problem).large && adjoining_axis(problem).has_value();
                }};
}

}  // namespace aclbench::matmul
